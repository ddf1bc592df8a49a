// sycl_ext_oneapi_dot_accumulate: the dot product of two sets of four bytes, added to a sum.
#pragma once

#include <sycl/detail/values/vec.hpp>

#include <cstdint>

namespace sycl::ext::oneapi {

/// Each of the two has four bytes, which are signed if it is. The sum wraps around.
template <class A, class B>
  requires(std::is_integral_v<A> && std::is_integral_v<B> && sizeof(A) == 4 && sizeof(B) == 4)
std::int32_t dot_acc(A a, B b, std::int32_t sum) noexcept {
#if defined(__SYCL_DEVICE_ONLY__) && !defined(__SPIRV__)
#define QUIESCE_DP4A(kinds) asm("dp4a." kinds " %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b))
  // NOLINTBEGIN(bugprone-branch-clone): it takes all asm statements for the same.
  if constexpr (std::is_signed_v<A> && std::is_signed_v<B>) {
    QUIESCE_DP4A("s32.s32");
  } else if constexpr (std::is_signed_v<A>) {
    QUIESCE_DP4A("s32.u32");
  } else if constexpr (std::is_signed_v<B>) {
    QUIESCE_DP4A("u32.s32");
  } else {
    QUIESCE_DP4A("u32.u32");
  }
  // NOLINTEND(bugprone-branch-clone)
#undef QUIESCE_DP4A
  return sum;
#else
  const auto byte_of = []<class Word>(Word word, int shift) -> int {
    using byte = std::conditional_t<std::is_signed_v<Word>, std::int8_t, std::uint8_t>;
    return static_cast<byte>(word >> shift);
  };
  auto total = static_cast<std::uint32_t>(sum);
  for (int shift = 0; shift < 32; shift += 8)
    total += static_cast<std::uint32_t>(byte_of(a, shift) * byte_of(b, shift));
  return static_cast<std::int32_t>(total);
#endif
}

template <class A, class B>
  requires(std::is_integral_v<A> && std::is_integral_v<B> && sizeof(A) == 1 && sizeof(B) == 1)
std::int32_t dot_acc(const vec<A, 4>& a, const vec<B, 4>& b, std::int32_t sum) noexcept {
  const auto word_of = []<class Byte>(const vec<Byte, 4>& bytes) {
    using word = std::conditional_t<std::is_signed_v<Byte>, std::int32_t, std::uint32_t>;
    return __builtin_bit_cast(word, bytes);
  };
  return oneapi::dot_acc(word_of(a), word_of(b), sum);
}

} // namespace sycl::ext::oneapi
