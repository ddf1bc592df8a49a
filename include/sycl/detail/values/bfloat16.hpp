// sycl::ext::oneapi::bfloat16, the upper 16 bits of a float.
#pragma once

#include <sycl/detail/values/narrow_float.hpp>

namespace sycl {
namespace detail::narrow {

struct bfloat16_format : float_format<8, 7> {
  static constexpr bool is_ieee = false;
  /// As under DPC++, arithmetic with any built-in type gives a bfloat16.
  static constexpr bool yields_to_float = false;

  static constexpr float to_float(std::uint16_t bits) noexcept {
    return std::bit_cast<float>(std::uint32_t{bits} << 16);
  }

  static constexpr std::uint16_t from_float(float x) noexcept {
#if defined(__SYCL_DEVICE_ONLY__) && !defined(__SPIRV__)
    if (!std::is_constant_evaluated()) return bits_of(static_cast<__bf16>(x));
#endif
    const std::uint32_t bits = bits_of(x);
    const std::uint32_t upper = bits >> 16;
    // Rounding could turn a NaN into an infinity, or carry into its sign.
    const bool is_nan = (bits & format_of<float>::magnitude) > format_of<float>::infinity;
    return static_cast<std::uint16_t>(is_nan ? upper | quiet_nan
                                             : (bits + 0x7fff + (upper & 1)) >> 16);
  }
};

} // namespace detail::narrow

namespace ext::oneapi {

using bfloat16 = detail::narrow::number<detail::narrow::bfloat16_format>;

namespace experimental {
using bfloat16 = oneapi::bfloat16;
} // namespace experimental

} // namespace ext::oneapi
} // namespace sycl
