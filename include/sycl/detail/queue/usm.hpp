// Unified shared memory. On the CPU its three kinds are all host memory.
#pragma once

#include <sycl/detail/queue/queue.hpp>

namespace sycl {

namespace usm {

enum class alloc { host, device, shared, unknown };

} // namespace usm

namespace detail {

/// Null if the size is zero or more than there is room for, or the alignment is neither zero nor a
/// power of two.
QUIESCE_API void* allocate_usm(std::size_t alignment, std::size_t count, std::size_t unit,
                               std::size_t unit_alignment, const device& on, const context& in,
                               usm::alloc kind);

template <class T>
inline constexpr std::size_t unit_size = sizeof(T); // NOLINT(bugprone-sizeof-expression)
template <> inline constexpr std::size_t unit_size<void> = 1;
template <class T> inline constexpr std::size_t unit_alignment = alignof(T);
template <> inline constexpr std::size_t unit_alignment<void> = 1;

} // namespace detail

// Without a type, the count is in bytes.
template <class T = void>
T* aligned_alloc(std::size_t alignment, std::size_t count, const device& on, const context& in,
                 usm::alloc kind, const property_list& /*given*/ = {}) {
  return static_cast<T*>(detail::allocate_usm(alignment, count, detail::unit_size<T>,
                                              detail::unit_alignment<T>, on, in, kind));
}
template <class T = void>
T* aligned_alloc(std::size_t alignment, std::size_t count, const queue& on, usm::alloc kind,
                 const property_list& given = {}) {
  return sycl::aligned_alloc<T>(alignment, count, on.get_device(), on.get_context(), kind, given);
}
template <class T = void>
T* malloc(std::size_t count, const device& on, const context& in, usm::alloc kind,
          const property_list& given = {}) {
  return sycl::aligned_alloc<T>(0, count, on, in, kind, given);
}
template <class T = void>
T* malloc(std::size_t count, const queue& on, usm::alloc kind, const property_list& given = {}) {
  return sycl::aligned_alloc<T>(0, count, on, kind, given);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `T*` is a type.
#define QUIESCE_FOR_A_QUEUE(kind)                                                                  \
  template <class T = void>                                                                        \
  T* aligned_alloc_##kind(std::size_t alignment, std::size_t count, const queue& on,               \
                          const property_list& given = {}) {                                       \
    return sycl::aligned_alloc<T>(alignment, count, on, usm::alloc::kind, given);                  \
  }                                                                                                \
  template <class T = void>                                                                        \
  T* malloc_##kind(std::size_t count, const queue& on, const property_list& given = {}) {          \
    return sycl::aligned_alloc<T>(0, count, on, usm::alloc::kind, given);                          \
  }
#define QUIESCE_FOR_A_DEVICE(kind)                                                                 \
  template <class T = void>                                                                        \
  T* aligned_alloc_##kind(std::size_t alignment, std::size_t count, const device& on,              \
                          const context& in, const property_list& given = {}) {                    \
    return sycl::aligned_alloc<T>(alignment, count, on, in, usm::alloc::kind, given);              \
  }                                                                                                \
  template <class T = void>                                                                        \
  T* malloc_##kind(std::size_t count, const device& on, const context& in,                         \
                   const property_list& given = {}) {                                              \
    return sycl::aligned_alloc<T>(0, count, on, in, usm::alloc::kind, given);                      \
  }
// NOLINTEND(bugprone-macro-parentheses)
QUIESCE_FOR_A_QUEUE(host)
QUIESCE_FOR_A_QUEUE(device)
QUIESCE_FOR_A_QUEUE(shared)
QUIESCE_FOR_A_DEVICE(device)
QUIESCE_FOR_A_DEVICE(shared)
#undef QUIESCE_FOR_A_DEVICE
#undef QUIESCE_FOR_A_QUEUE

template <class T = void>
T* aligned_alloc_host(std::size_t alignment, std::size_t count, const context& in,
                      const property_list& given = {}) {
  return sycl::aligned_alloc<T>(alignment, count, in.get_devices().front(), in, usm::alloc::host,
                                given);
}
template <class T = void>
T* malloc_host(std::size_t count, const context& in, const property_list& given = {}) {
  return sycl::aligned_alloc_host<T>(0, count, in, given);
}

/// Returns at once. The memory goes when the commands submitted so far, to any queue, have ended.
QUIESCE_API void free(void* first, const context& in,
                      detail::location where = detail::location::current());
inline void free(void* first, const queue& on,
                 detail::location where = detail::location::current()) {
  sycl::free(first, on.get_context(), where);
}

QUIESCE_API usm::alloc get_pointer_type(const void* address, const context& in);
QUIESCE_API device get_pointer_device(const void* address, const context& in);

template <class T, usm::alloc Kind, std::size_t Alignment = 0> class usm_allocator {
  static_assert(Kind == usm::alloc::host || Kind == usm::alloc::shared,
                "a container cannot reach device memory: use host or shared");

public:
  using value_type = T;
  using propagate_on_container_copy_assignment = std::true_type;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;
  template <class U> struct rebind {
    using other = usm_allocator<U, Kind, Alignment>;
  };

  usm_allocator(context in, const device& on, const property_list& /*given*/ = {}) noexcept
      : state_{std::move(in), on} {}
  usm_allocator(const queue& on, const property_list& given = {})
      : usm_allocator(on.get_context(), on.get_device(), given) {}
  // Declaring these keeps an allocator usable after a move, as containers require.
  usm_allocator(const usm_allocator&) noexcept = default;
  usm_allocator& operator=(const usm_allocator&) noexcept = default;
  template <class U>
  usm_allocator(const usm_allocator<U, Kind, Alignment>& other) noexcept
      : state_(detail::internals::state(other)) {}

  T* allocate(std::size_t count) {
    T* const first = sycl::aligned_alloc<T>(Alignment, count, state_.second, state_.first, Kind);
    if (!first && count > 0)
      detail::fail(errc::memory_allocation, "the system refused a usm_allocator its memory");
    return first;
  }
  void deallocate(T* first, std::size_t /*count*/) {
    sycl::free(static_cast<void*>(first), state_.first);
  }

  template <class U, usm::alloc OtherKind, std::size_t OtherAlignment>
  bool operator==(const usm_allocator<U, OtherKind, OtherAlignment>& other) const noexcept {
    return Kind == OtherKind && Alignment == OtherAlignment &&
           state_ == detail::internals::state(other);
  }

private:
  friend struct detail::internals;

  std::pair<context, device> state_;
};

} // namespace sycl
