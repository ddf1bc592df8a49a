// How a task says what it does to its data.
#pragma once

#include <quiesce/data.hpp>
#include <quiesce/views.hpp>

#include <cstdint>
#include <span>

namespace quiesce {

namespace detail {

/// Bit 0: the old contents are needed. Bit 1: the contents change.
enum class mode : std::uint8_t { read = 1, write = 2, update = 3 };

struct use {
  datum* target = nullptr;
  mode how = mode::read;
};

/// A datum's storage in the memory where a body runs.
struct buffer {
  void* data;
  std::size_t rows;
  std::size_t columns;
  std::size_t ld;
};

template <class T, int Rank, mode Mode> class access {
public:
  using element = std::conditional_t<Mode == mode::read, const T, T>;
  using on_host = std::conditional_t<Rank == 1, std::span<element>, matrix_view<element>>;
  using on_device = std::conditional_t<Rank == 1, device_span<element>, matrix_view<element>>;

  // A named handle is only pointed at, which saves counting; a temporary one is kept alive.
  explicit access(const data<T, Rank>& x) noexcept : target_(internals::state(x).get()) {}
  explicit access(data<T, Rank>&& x) noexcept
      : target_(internals::state(x).get()), kept_(handle<datum>::share(target_)) {}

  use describe() const noexcept { return {target_, Mode}; }

  template <class View> static View view(const buffer& storage) noexcept {
    auto* const first = static_cast<element*>(storage.data);
    if constexpr (Rank == 1) {
      return View(first, storage.rows);
    } else {
      return View(first, storage.rows, storage.columns, storage.ld);
    }
  }

private:
  datum* target_;
  handle<datum> kept_;
};

template <class T> struct scratch_request {
  std::size_t size;
};

} // namespace detail

/// The task needs the contents and leaves them as they are. Readers run in parallel.
template <class T, int Rank> auto read(const data<T, Rank>& x) noexcept {
  return detail::access<T, Rank, detail::mode::read>(x);
}
template <class T, int Rank> auto read(data<T, Rank>&& x) noexcept {
  return detail::access<T, Rank, detail::mode::read>(std::move(x));
}

/// The task sets every element and does not need the old contents. This heals poisoned data.
template <class T, int Rank> auto write(const data<T, Rank>& x) noexcept {
  return detail::access<T, Rank, detail::mode::write>(x);
}
template <class T, int Rank> auto write(data<T, Rank>&& x) noexcept {
  return detail::access<T, Rank, detail::mode::write>(std::move(x));
}

/// The task needs the contents and may change them.
template <class T, int Rank> auto update(const data<T, Rank>& x) noexcept {
  return detail::access<T, Rank, detail::mode::update>(x);
}
template <class T, int Rank> auto update(data<T, Rank>&& x) noexcept {
  return detail::access<T, Rank, detail::mode::update>(std::move(x));
}

/// Uninitialised memory for one task, reserved together with its data wherever it runs.
template <class T> auto scratch(std::size_t size) noexcept {
  return detail::scratch_request<T>{size};
}

} // namespace quiesce
