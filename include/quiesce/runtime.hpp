// The runtime: it owns the threads and devices, makes data and takes tasks.
#pragma once

#include <quiesce/host_view.hpp>
#include <quiesce/options.hpp>
#include <quiesce/task.hpp>

#include <chrono>
#include <optional>
#include <span>
#include <string>

namespace quiesce {

/// Keeps a range of host memory page-locked, so that GPUs copy it at full speed. From
/// `runtime::pin`. End the loans of that memory first: unlocking waits for copies under way.
class QUIESCE_API pinned_memory {
public:
  pinned_memory() = default;
  pinned_memory(pinned_memory&& other) noexcept = default;
  pinned_memory& operator=(pinned_memory&& other) noexcept;
  ~pinned_memory();

private:
  friend class runtime;

  detail::handle<detail::core> owner_;
  const void* first_ = nullptr;
};

/// Every member may be called from any thread, and from tasks.
class QUIESCE_API runtime {
public:
  /// A bad setting throws `usage_error`, which names it.
  explicit runtime(const options& settings = {}, location where = location::current());
  runtime(const runtime&) = delete;
  runtime& operator=(const runtime&) = delete;
  /// Finishes the pending work, and reports the errors that nobody looked at.
  ~runtime();

  /// Data of `size` elements. It has no storage, and cannot be read, until a task writes it.
  template <class T> data<T> make(std::size_t size, location where = location::current()) {
    return detail::internals::make<data<T>>(make_datum(shape_for<T>(size, 1), where));
  }
  template <class T>
  data<T, 2> make(std::size_t rows, std::size_t columns, location where = location::current()) {
    return detail::internals::make<data<T, 2>>(make_datum(shape_for<T>(rows, columns), where));
  }

  /// Data in the program's memory. A loan of const elements can only be read. Loans may overlap
  /// only if all of them are of const elements.
  template <class T, std::size_t Extent>
  loan<std::remove_const_t<T>> borrow(std::span<T, Extent> memory,
                                      location where = location::current()) {
    return lend<1>(matrix_view<T>(memory.data(), memory.size(), 1), where);
  }
  template <class T>
  loan<std::remove_const_t<T>, 2> borrow(matrix_view<T> memory,
                                         location where = location::current()) {
    return lend<2>(memory, where);
  }

  /// Page-locks `memory` while the result lives. It does nothing without a GPU, or if the memory
  /// cannot be locked: copies then go through the runtime's own pinned buffers.
  template <class T, std::size_t Extent>
  [[nodiscard]] pinned_memory pin(std::span<T, Extent> memory) {
    return pin_bytes(memory.data(), memory.size_bytes());
  }

  /// Starts a task on the given `read`, `write`, `update` and `scratch` accesses.
  template <class... Accesses> auto task(Accesses... accesses) {
    using builder =
        task_builder<detail::no_bodies,
                     std::remove_reference_t<decltype(resolve(std::move(accesses)))>...>;
    return detail::internals::make<builder>(state_.get(), resolve(std::move(accesses))...);
  }

  /// Waits for the earlier tasks that conflict with `what`, then gives its data in host memory.
  /// Reading or updating poisoned data rethrows the error that poisoned it.
  template <class T, int Rank, detail::mode Mode>
  [[nodiscard]] auto acquire(const detail::access<T, Rank, Mode>& what,
                             location where = location::current()) {
    return view_of(what, acquire_node(what.describe(), where));
  }

  /// As `acquire`, but gives nothing if that would have to wait. If the data is only on a device it
  /// starts the copy, so that a later call succeeds.
  template <class T, int Rank, detail::mode Mode>
  [[nodiscard]] auto try_acquire(const detail::access<T, Rank, Mode>& what,
                                 location where = location::current()) {
    std::optional<decltype(acquire(what))> view;
    if (auto granted = try_acquire_node(what.describe(), where)) {
      view.emplace(view_of(what, std::move(granted)));
    }
    return view;
  }

  /// Waits for all tasks submitted so far, and their descendants. Then rethrows the oldest error
  /// that has not been delivered; the errors of a live group's tasks are left to that group.
  void wait(location where = location::current());
  /// As `wait`, but returns false if tasks are still pending after `limit`.
  bool wait_for(std::chrono::duration<double> limit, location where = location::current());

  /// What is running and for how long, and what each blocked wait hangs on: a stall report's text.
  std::string report() const;

  /// The CPU cores in use.
  int threads() const noexcept;
  /// The CPU first, then the others in the order of `QUIESCE_DEVICES`.
  std::span<const device> devices() const noexcept;
  device_usage usage(const device& place) const;

private:
  friend struct detail::internals;

  template <class T> static detail::shape shape_for(std::size_t rows, std::size_t columns) {
    return {rows, columns, sizeof(T), alignof(T)};
  }
  template <int Rank, class T> auto lend(matrix_view<T> memory, location where) {
    return detail::internals::make<loan<std::remove_const_t<T>, Rank>>(
        borrow_datum(shape_for<T>(memory.rows(), memory.columns()), memory.data(), memory.ld(),
                     !std::is_const_v<T>, where));
  }
  template <class T, int Rank, detail::mode Mode>
  static detail::access<T, Rank, Mode>&& resolve(detail::access<T, Rank, Mode>&& access) noexcept {
    return std::move(access);
  }
  template <class T> auto resolve(detail::scratch_request<T> request) {
    return write(make<T>(request.size, location{}));
  }
  template <class Access> static auto view_of(const Access&, detail::handle<detail::node> state) {
    using view = typename Access::on_host;
    detail::grant granted(std::move(state));
    const view contents = Access::template view<view>(granted.storage());
    return detail::internals::make<host_view<view>>(contents, std::move(granted));
  }

  detail::handle<detail::datum> make_datum(const detail::shape& shape, location where);
  detail::handle<detail::datum> borrow_datum(const detail::shape& shape, const void* first,
                                             std::size_t ld, bool writable, location where);
  detail::handle<detail::node> acquire_node(detail::use what, location where);
  detail::handle<detail::node> try_acquire_node(detail::use what, location where);
  pinned_memory pin_bytes(const void* first, std::size_t bytes);

  detail::handle<detail::core> state_;
};

/// The runtime that libraries share. It starts on first use, with the environment's settings, and
/// finishes its work at exit.
QUIESCE_API runtime& default_runtime();

} // namespace quiesce
