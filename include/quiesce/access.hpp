// How a task says what it does to its data.
#pragma once

#include <quiesce/data.hpp>
#include <quiesce/detail/arguments.hpp>

namespace quiesce {

namespace detail {

template <class T, int Rank, mode Mode> class access;

QUIESCE_API buffer resize_storage(datum* object, std::size_t size);

} // namespace detail

/// What a body gets for `resize`. The data starts out empty, and keeps the size that it is left at.
template <class T> class resizable {
public:
  using value_type = T;

  /// Keeps the first elements, as a vector does, but leaves new ones uninitialised. Spans from
  /// earlier calls are no longer valid.
  std::span<T> resize(std::size_t size) const {
    return {static_cast<T*>(detail::resize_storage(target_, size).data), size};
  }
  void push_back(const T& value) const {
    const T copy = value;
    resize(size() + 1).back() = copy;
  }
  std::size_t size() const noexcept { return detail::shape_of(target_).rows; }
  /// Pointers and references are valid until the size next changes.
  T* begin() const { return resize(size()).data(); }
  T* end() const { return begin() + size(); }
  T& operator[](std::size_t index) const { return begin()[index]; }

private:
  friend struct detail::internals;
  explicit resizable(const detail::buffer& storage) noexcept
      : target_(static_cast<detail::datum*>(storage.data)) {}

  detail::datum* target_;
};

namespace detail {

template <class T, int Rank, mode Mode> class access {
public:
  using element = std::conditional_t<Mode == mode::read, const T, T>;

  // A named handle is only pointed at, which saves counting; a temporary one is kept alive.
  explicit access(const data<T, Rank>& x) noexcept : target_(internals::state(x).get()) {}
  explicit access(data<T, Rank>&& x) noexcept
      : target_(internals::state(x).get()), kept_(handle<datum>::share(target_)) {}

  use describe() const noexcept { return {target_, Mode}; }

  template <class Context>
  static decltype(auto) view(Context* context, std::span<const buffer> buffers, std::size_t index) {
    if constexpr (Mode == mode::resize) {
      static_assert(Context::kind == device_kind::cpu, "only a CPU body can set the size of data");
      return internals::make<resizable<T>>(buffers[index]);
    } else {
      return views_for<Context>::template make<element, Rank>(context, buffers[index]);
    }
  }

private:
  datum* target_;
  handle<datum> kept_;
};

/// What a body that takes `Context` gets for an access.
template <class Access, class Context>
using argument_of = decltype(Access::view(static_cast<Context*>(nullptr), {}, 0));

template <mode Mode, class T, int Rank> auto access_to(const data<T, Rank>& x) noexcept {
  return access<T, Rank, Mode>(x);
}
template <mode Mode, class T, int Rank> auto access_to(data<T, Rank>&& x) noexcept {
  return access<T, Rank, Mode>(std::move(x));
}

/// A `data`, a `loan` or an `object`.
template <class Data>
concept handle_type = requires(Data&& x) { detail::access_to<mode::read>(std::forward<Data>(x)); };

template <class T> struct scratch_request {
  std::size_t size;
};

/// What `read`, `reduce` and their like return.
template <class Access>
concept access_type = requires(const Access& what) { use{what.describe()}; };

} // namespace detail

/// The task needs the contents and leaves them as they are. Readers run in parallel.
template <detail::handle_type Data> auto read(Data&& x) noexcept {
  return detail::access_to<detail::mode::read>(std::forward<Data>(x));
}

/// The task sets every element and does not need the old contents. This heals poisoned data.
template <detail::handle_type Data> auto write(Data&& x) noexcept {
  return detail::access_to<detail::mode::write>(std::forward<Data>(x));
}

/// The task needs the contents and may change them.
template <detail::handle_type Data> auto update(Data&& x) noexcept {
  return detail::access_to<detail::mode::update>(std::forward<Data>(x));
}

/// As `update`, but tasks that commute on the data one after another run in any order, one at a
/// time.
template <detail::handle_type Data> auto commute(Data&& x) noexcept {
  return detail::access_to<detail::mode::commute>(std::forward<Data>(x));
}

/// As `write`, but the body, which runs on the CPU, also sets the size.
template <detail::handle_type Data> auto resize(Data&& x) noexcept {
  static_assert(std::remove_cvref_t<Data>::rank == 1, "only one-dimensional data can be resized");
  return detail::access_to<detail::mode::resize>(std::forward<Data>(x));
}

/// Uninitialised memory for one task, reserved together with its data wherever it runs.
template <class T> auto scratch(std::size_t size) noexcept {
  return detail::scratch_request<T>{size};
}

} // namespace quiesce
