// The runtime: it owns the threads and devices, makes data and takes tasks.
#pragma once

#include <quiesce/allocation.hpp>
#include <quiesce/graph.hpp>
#include <quiesce/host_view.hpp>
#include <quiesce/options.hpp>
#include <quiesce/packing.hpp>
#include <quiesce/plugin.hpp>
#include <quiesce/task.hpp>

#include <chrono>
#include <optional>
#include <span>
#include <string>

namespace quiesce {

namespace detail {

/// For a stream of the program's own on one of the runtime's devices.
QUIESCE_API handle<node> follow_stream(context& owner, const device& place, void* stream,
                                       location where);
QUIESCE_API void wait_for_launch(const handle<node>& task, location where);
QUIESCE_API handle<node> acquire_on(context& owner, use what, const device& place, void* stream,
                                    location where);

template <class T>
inline constexpr bool is_task_argument = access_type<T> || std::is_same_v<T, access_list>;
template <> inline constexpr bool is_task_argument<access_span> = true;
template <class T> inline constexpr bool is_task_argument<scratch_request<T>> = true;

template <class... Accesses> constexpr bool list_is_last() noexcept {
  [[maybe_unused]] bool seen = false;
  return (!std::exchange(seen, std::is_same_v<Accesses, access_list>) && ...);
}

} // namespace detail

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

  detail::handle<detail::context> owner_;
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

  /// An object of any movable type. It is destroyed when its last handle and its
  /// last task have gone.
  template <class T> object<T> make_object(location where = location::current()) {
    return make_object<T>(T(), where);
  }
  template <class T> object<T> make_object(T value, location where = location::current()) {
    const auto move = [](void* from, void* to) { ::new (to) T(std::move(*static_cast<T*>(from))); };
    return detail::internals::make<object<T>>(object_datum(
        shape_for<T>(1, 1), detail::object_type_of<T>, move, std::addressof(value), where));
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

  template <class T>
  loan<std::remove_const_t<T>, 0> borrow_object(T& value, location where = location::current()) {
    return lend<0>(matrix_view<T>(std::addressof(value), 1, 1), where);
  }
  /// Data in the program's memory on one of `devices()`. It is never evicted, and holds the result
  /// when the loan ends. Work of the program's own that still uses it has to be ordered by `after`.
  template <class T>
  loan<std::remove_const_t<T>> borrow(device_span<T> memory, const device& home,
                                      location where = location::current()) {
    if (home.kind == device_kind::cpu)
      detail::refuse("a loan of a device_span names the CPU; name its GPU, or borrow a std::span");
    return lend<1>(matrix_view<T>(memory.data(), memory.size(), 1), where, &home);
  }
  template <class T>
  loan<std::remove_const_t<T>, 2> borrow(matrix_view<T> memory, const device& home,
                                         location where = location::current()) {
    return lend<2>(memory, where, &home);
  }

  /// The same with an owner. The other ranks have no storage for it, and ignore the value or the
  /// memory that they give; they may call `make` where the owner calls `borrow`.
  template <class T>
  data<T> make(std::size_t size, const owner& keeper, location where = location::current()) {
    return owned(make<T>(size, where), keeper, where);
  }
  template <class T>
  data<T, 2> make(std::size_t rows, std::size_t columns, const owner& keeper,
                  location where = location::current()) {
    return owned(make<T>(rows, columns, where), keeper, where);
  }
  template <class T>
  object<T> make_object(T value, const owner& keeper, location where = location::current()) {
    static_assert(
        packable<T> && std::is_default_constructible_v<T>,
        "to travel between ranks, an object needs a default constructor and quiesce::packing");
    return owned(make_object<T>(std::move(value), where), keeper, where);
  }
  template <class T>
  object<T> make_object(const owner& keeper, location where = location::current()) {
    return make_object<T>(T(), keeper, where);
  }
  template <class T, std::size_t Extent>
  auto borrow(std::span<T, Extent> memory, const owner& keeper,
              location where = location::current()) {
    return owned(lend<1>(matrix_view<T>(memory.data(), memory.size(), 1), where, nullptr,
                         keeper.rank != rank()),
                 keeper, where);
  }
  template <class T>
  auto borrow(matrix_view<T> memory, const owner& keeper, location where = location::current()) {
    return owned(lend<2>(memory, where, nullptr, keeper.rank != rank()), keeper, where);
  }
  /// The first of `count` numbers for `owner`. Every rank calls it at the same point; nothing is
  /// sent.
  std::uint64_t reserve_ids(std::uint64_t count) noexcept;

  /// Page-locks `memory` while the result lives. It does nothing without a GPU, or if the memory
  /// cannot be locked: copies then go through the runtime's own pinned buffers.
  template <class T, std::size_t Extent>
  [[nodiscard]] pinned_memory pin(std::span<T, Extent> memory) {
    return pin_bytes(memory.data(), memory.size_bytes());
  }

  /// Starts a task on the given accesses, of which the last may be an `access_list`.
  template <class... Accesses> auto task(Accesses... accesses) {
    static_assert((detail::is_task_argument<Accesses> && ...),
                  "a task takes accesses, such as read(x) or update(x), and not bare handles; for "
                  "a number of them that is known only at run time, use an access_list");
    static_assert(detail::list_is_last<Accesses...>(), "an access_list goes last, and only one");
    using builder =
        task_builder<detail::no_bodies,
                     std::remove_reference_t<decltype(resolve(std::move(accesses)))>...>;
    return detail::internals::make<builder>(state_.get(), resolve(std::move(accesses))...);
  }

  /// Calls `submit_tasks`, and keeps the tasks that it submits on this thread instead of running
  /// them. In there, waits and views throw `usage_error`, and a task's event is only for `after`.
  template <class Function>
  [[nodiscard]] graph record(Function&& submit_tasks, location where = location::current()) {
    return record_tasks([&submit_tasks] { std::forward<Function>(submit_tasks)(); }, where);
  }
  /// Whether the calling thread is inside `record`.
  bool is_recording() const noexcept;

  /// Waits for the earlier tasks that conflict with `what`, then gives its data in host memory.
  /// Reading or updating poisoned data rethrows the error that poisoned it. For owned data the call
  /// is collective: every rank gets the owner's contents, and the owner's changes are kept. If
  /// another rank writes other values, the next collective call throws `usage_error`.
  template <class T, int Rank, detail::mode Mode>
  [[nodiscard]] auto acquire(const detail::access<T, Rank, Mode>& what,
                             location where = location::current()) {
    return detail::view_of<detail::cpu_context>(what, acquire_node(what.describe(), {}, where));
  }
  /// For owned data, the call is collective and only `viewer` gets the view.
  template <class T, int Rank, detail::mode Mode>
  [[nodiscard]] auto acquire(const detail::access<T, Rank, Mode>& what, quiesce::rank viewer,
                             location where = location::current()) {
    return view_if(what, acquire_node(what.describe(), viewer.value, where));
  }

  /// As `acquire`, but gives nothing if that would have to wait. If the data is only on a device it
  /// starts the copy, and after reductions their merge, so that a later call succeeds. It is not
  /// collective, and is only for the owner.
  template <class T, int Rank, detail::mode Mode>
  [[nodiscard]] auto try_acquire(const detail::access<T, Rank, Mode>& what,
                                 location where = location::current()) {
    return view_if(what, try_acquire_node(what.describe(), where));
  }

  /// For a front end whose smallest operations cost less than a task or a view. The address of the
  /// data on the host, if `try_acquire` would give a view and not throw; and else nothing. The
  /// program may use it as `what` says until it next names that data to the runtime.
  template <class T, int Rank, detail::mode Mode>
  [[nodiscard]] std::optional<T*> idle_address(const detail::access<T, Rank, Mode>& what,
                                               location where = location::current()) {
    const std::optional<void*> found = find_idle(what.describe(), where);
    return found ? std::optional(static_cast<T*>(*found)) : std::nullopt;
  }
  /// False if there never is one: under a trace, a check or a test schedule, which have to see all
  /// work, and under a cap on host memory, which moves data.
  bool has_idle_addresses() const noexcept;

  /// Hints, which return at once and change no result. `prefetch` copies the data to `place` once
  /// the tasks so far have produced it. `evict` says that later tasks will not need it there: it is
  /// copied back, and its memory there is freed after its last use so far. Nobody has to wait for
  /// the event.
  template <class T, int Rank>
  event prefetch(const data<T, Rank>& x, const device& place,
                 location where = location::current()) {
    return hint(read(x).describe(), place, true, where);
  }
  template <class T, int Rank>
  event evict(const data<T, Rank>& x, const device& place, location where = location::current()) {
    return hint(read(x).describe(), place, false, where);
  }
  /// From its next use on `place`, the copy of `x` there is never evicted, so its address can be
  /// given to other code. It stays until `x` goes or is written elsewhere. On a device, `x` must
  /// have no parts. On the CPU it keeps `x` from being spilled.
  template <class T, int Rank>
  void anchor(const data<T, Rank>& x, const device& place, location where = location::current()) {
    anchor_datum(read(x).describe(), place, where);
  }
  /// Undoes one `anchor` on the CPU. Any thread may call it, also once the runtime has ended.
  template <class T, int Rank> static void release_anchor(const data<T, Rank>& x) noexcept {
    release_host_anchor(detail::internals::state(x).get());
  }
  /// Gives the memory that the runtime holds on `place` back to its driver, having copied back the
  /// data that is only there. The event ends when that is done; the device starts no task
  /// meanwhile.
  event trim(const device& place, location where = location::current());

  /// These three are for code that allocates temporaries itself, such as a front end.
  /// `retire` says that the program has finished with `x`, and that so many bytes are freed when
  /// `x` goes. If too many such bytes are pending, the program `is_far_ahead`, and `catch_up`
  /// delays the calling thread until they drain: for 30 seconds at most, and not at all if they are
  /// stuck.
  template <class T, int Rank> void retire(const data<T, Rank>& x, std::size_t bytes) noexcept {
    retire_datum(detail::internals::state(x).get(), bytes);
  }
  bool is_far_ahead() const noexcept;
  void catch_up() noexcept;
  /// The cap on the host memory of the runtime's data, if it has one.
  std::optional<std::size_t> host_memory() const noexcept;

  /// Memory on a CUDA device, whose address the program may keep and pass on. It counts against the
  /// same budget as the data of tasks. If there is no room, the runtime empties its caches; then it
  /// waits for the work that the device has started, and evicts data; then it throws
  /// `out_of_memory`. `limit` bounds that wait. With a limit of zero nothing is evicted.
  [[nodiscard]] allocation allocate(std::size_t bytes, const device& place,
                                    allocation_kind kind = allocation_kind::device,
                                    std::optional<std::chrono::duration<double>> limit = {},
                                    location where = location::current());
  /// Gives back to the driver the freed allocations that are too large, or too many, to keep for
  /// reuse. If there are any, the driver waits for the work on the device.
  void trim_cache(const device& place);
  /// Copies between any two of host memory and the memory of CUDA devices, through `place`. It runs
  /// on the calling thread, is ordered with no task or stream, and returns when the copy is done.
  void copy(const void* from, void* to, std::size_t bytes, const device& place) {
    copy_bytes({static_cast<const std::byte*>(from), bytes, 1},
               {static_cast<std::byte*>(to), bytes, 1}, place);
  }
  /// The same for two views of one shape.
  template <class T>
  void copy(std::type_identity_t<matrix_view<const T>> from, matrix_view<T> to,
            const device& place) {
    static_assert(std::is_trivially_copyable_v<T>,
                  "only trivially copyable elements can be copied as bytes");
    copy_bytes({reinterpret_cast<const std::byte*>(from.data()), from.rows() * sizeof(T),
                from.columns(), from.ld() * sizeof(T)},
               {reinterpret_cast<std::byte*>(to.data()), to.rows() * sizeof(T), to.columns(),
                to.ld() * sizeof(T)},
               place);
  }

  /// Waits for all tasks submitted so far, and their descendants. Then takes all their errors that
  /// have not been delivered, and rethrows that of the task which was submitted first; the errors
  /// of a live group's tasks are left to that group. On a cluster it is collective, and every rank
  /// gets the same outcome: it also throws what only some ranks have caught.
  void wait(location where = location::current());
  /// As `wait`, but returns false if tasks are still pending after `limit`, and is only for this
  /// rank.
  bool wait_for(std::chrono::duration<double> limit, location where = location::current());
  /// The errors that the last `wait` or `wait_for` took and did not throw, in order.
  std::vector<std::exception_ptr> other_errors();

  /// What is running and for how long, and what each blocked wait hangs on: a stall report's text.
  std::string report() const;

  /// Without a cluster, 0 and 1.
  int rank() const noexcept;
  int ranks() const noexcept;
  cluster_usage traffic() const;

  /// The CPU cores in use.
  int threads() const noexcept;
  /// The CPU first, then the others in the order of `QUIESCE_DEVICES`. Looking for them starts
  /// their drivers.
  std::span<const device> devices() const;
  /// The first of those. It starts no driver.
  const device& cpu() const noexcept;
  device_usage usage(const device& place) const;

private:
  friend struct detail::internals;

  struct lent_memory {
    const void* first;
    std::size_t ld;
    bool writable;
    /// Null for host memory.
    const device* home;
    const detail::object_type* type;
    /// The memory is another rank's.
    bool elsewhere;
  };

  template <class T> static detail::shape shape_for(std::size_t rows, std::size_t columns) {
    return {rows, columns, sizeof(T), alignof(T), detail::element_type_of<T>()};
  }
  template <int Rank, class T>
  auto lend(matrix_view<T> memory, location where, const device* home = nullptr,
            bool elsewhere = false) {
    using element = std::remove_const_t<T>;
    lent_memory lent{memory.data(), memory.ld(), !std::is_const_v<T>, home, nullptr, elsewhere};
    if constexpr (Rank == 0) lent.type = &detail::object_type_of<element>;
    return detail::internals::make<loan<element, Rank>>(
        borrow_datum(shape_for<T>(memory.rows(), memory.columns()), lent, where));
  }
  template <class Data> Data owned(Data made, const owner& keeper, location where) {
    using element = typename Data::value_type;
    set_owner(*detail::internals::state<data<element, Data::rank>>(made), keeper,
              &detail::clear_padding<element>, where);
    return made;
  }
  template <class Access>
  static auto view_if(const Access& what, detail::handle<detail::node> granted) {
    std::optional<decltype(detail::view_of<detail::cpu_context>(what, {}))> view;
    if (granted) view.emplace(detail::view_of<detail::cpu_context>(what, std::move(granted)));
    return view;
  }
  template <class Access> static Access&& resolve(Access&& access) noexcept {
    return std::forward<Access>(access);
  }
  template <class T> auto resolve(detail::scratch_request<T>&& request) {
    return write(make<T>(request.size, location{}));
  }
  detail::handle<detail::datum> make_datum(const detail::shape& shape, location where);
  detail::handle<detail::datum> object_datum(const detail::shape& shape,
                                             const detail::object_type& type,
                                             void (*move)(void* from, void* to), void* value,
                                             location where);
  detail::handle<detail::datum> borrow_datum(const detail::shape& shape, const lent_memory& memory,
                                             location where);
  graph record_tasks(const std::function<void()>& submit_tasks, location where);
  event hint(detail::use what, const device& place, bool wanted, location where);
  static void release_host_anchor(detail::datum* subject) noexcept;
  void retire_datum(detail::datum* subject, std::size_t bytes) noexcept;
  void anchor_datum(detail::use what, const device& place, location where);
  void set_owner(detail::datum& made, const owner& keeper, detail::padding_clearer clear_padding,
                 location where);
  detail::handle<detail::node> acquire_node(detail::use what, std::optional<int> viewer,
                                            location where);
  detail::handle<detail::node> try_acquire_node(detail::use what, location where);
  std::optional<void*> find_idle(detail::use what, location where);
  void copy_bytes(matrix_view<const std::byte> from, matrix_view<std::byte> to,
                  const device& place);
  pinned_memory pin_bytes(const void* first, std::size_t bytes);

  detail::handle<detail::context> state_;
};

/// The runtime that libraries share. It starts on first use, with the environment's settings, and
/// finishes its work at exit.
QUIESCE_API runtime& default_runtime();

} // namespace quiesce
