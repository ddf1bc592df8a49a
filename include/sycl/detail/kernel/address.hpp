// What a `multi_ptr` holds: on a GPU an address in its own space, and otherwise a plain pointer.
// Kernels capture it, and quiesce-c++ compares the members' names between the passes.
#pragma once

#include <sycl/detail/common/access.hpp>

#ifdef __SPIRV__
#include <sycl/detail/spirv/grid.hpp>
#endif

#include <cstddef>
#include <cstdint>

namespace sycl::detail {

template <addrspace Space, class T> class address_in {
public:
  address_in() = default;
  explicit address_in(T* plain) noexcept : pointer_(plain) {}
  /// For a pointer that is not null.
  static address_in of_object(T* plain) noexcept { return address_in(plain); }

  T* get() const noexcept { return pointer_; }
  /// To be dereferenced.
  T* element(std::ptrdiff_t index) const noexcept { return pointer_ + index; }
  address_in moved(std::ptrdiff_t count) const noexcept { return address_in(pointer_ + count); }

private:
  T* pointer_ = nullptr;
};

#ifdef __SPIRV__

template <addrspace Space> bool may_be_in(const volatile void* plain) noexcept {
  void* const address = const_cast<void*>(plain);
  return Space == addrspace_local    ? spirv::to_local(address) != nullptr
         : Space == addrspace_global ? spirv::to_global(address) != nullptr
                                     : true;
}

#elif !defined(__SYCL_DEVICE_ONLY__)

template <addrspace Space> bool may_be_in(const volatile void* /*plain*/) noexcept { return true; }

#else

template <addrspace Space>
__attribute__((host, device)) bool may_be_in(const volatile void* plain) noexcept {
  const void* const address = const_cast<const void*>(plain);
  return Space == addrspace_local    ? __nvvm_isspacep_shared(address)
         : Space == addrspace_global ? __nvvm_isspacep_global(address)
                                     : true;
}

// Only a cast in C's style changes the address space. The numbers are NVPTX's.
// NOLINTBEGIN(performance-no-int-to-ptr, modernize-avoid-c-style-cast)
template <class T> class address_in<addrspace_global, T> {
  using pointer = __attribute__((address_space(1))) T*;

public:
  address_in() = default;
  /// The number is the same. A cast of a `constexpr` variable's address would be undefined, since
  /// clang has that in the constant bank until the link.
  explicit address_in(T* plain) noexcept
      : pointer_((pointer) reinterpret_cast<std::uintptr_t>(plain)) {}

  T* get() const noexcept { return (T*)pointer_; }
  T* element(std::ptrdiff_t index) const noexcept { return (T*)(pointer_ + index); }
  address_in moved(std::ptrdiff_t count) const noexcept {
    address_in result;
    result.pointer_ = pointer_ + count;
    return result;
  }

private:
  pointer pointer_ = nullptr;
};

#if __SYCL_CUDA_ARCH__ >= 900

/// An offset in shared memory. From sm_90 on its first KiB is CUDA's own, so 0 can stand for null.
template <class T> class address_in<addrspace_local, T> {
  using pointer = __attribute__((address_space(3))) T*;

public:
  address_in() noexcept : pointer_(null()) {}
  explicit address_in(T* plain) noexcept : pointer_(plain ? (pointer)plain : null()) {}
  static address_in of_object(T* plain) noexcept {
    address_in result;
    const pointer offset = result.pointer_ = (pointer)plain;
    const bool is_null = offset == null();
    __builtin_assume(!is_null);
    return result;
  }

  T* get() const noexcept { return pointer_ == null() ? nullptr : (T*)pointer_; }
  T* element(std::ptrdiff_t index) const noexcept { return (T*)(pointer_ + index); }
  address_in moved(std::ptrdiff_t count) const noexcept {
    address_in result;
    result.pointer_ = pointer_ + count;
    return result;
  }

private:
  /// A `nullptr` would be the generic one, converted.
  static pointer null() noexcept { return __builtin_bit_cast(pointer, std::uintptr_t{0}); }

  pointer pointer_;
};

#endif
// NOLINTEND(performance-no-int-to-ptr, modernize-avoid-c-style-cast)

#endif

} // namespace sycl::detail
