// The default allocator of buffers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>

namespace sycl {

template <class T> class buffer_allocator {
public:
  using value_type = T;

  buffer_allocator() = default;
  template <class U> buffer_allocator(const buffer_allocator<U>& /*other*/) noexcept {}

  T* allocate(std::size_t count) {
    if (count > PTRDIFF_MAX / sizeof(T)) throw std::bad_array_new_length();
    return static_cast<T*>(::operator new(count * sizeof(T), alignment));
  }
  void deallocate(T* first, std::size_t /*count*/) noexcept { ::operator delete(first, alignment); }

  friend bool operator==(const buffer_allocator&, const buffer_allocator&) = default;

private:
  static constexpr std::align_val_t alignment{std::max<std::size_t>(alignof(T), 64)};
};

} // namespace sycl
