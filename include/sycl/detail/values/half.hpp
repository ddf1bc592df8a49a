// sycl::half, the IEEE 754 binary16 number.
#pragma once

#include <sycl/detail/values/narrow_float.hpp>

namespace sycl {
namespace detail::narrow {

// The conversions choose with masks, not branches, so that loops over halves vectorise. No result
// rests on a subnormal float, which -ffast-math makes the processor flush to zero.
struct half_format : float_format<5, 10> {
  static constexpr bool is_ieee = true;
  /// Arithmetic with a float or a double has that type.
  static constexpr bool yields_to_float = true;

  static constexpr float to_float(std::uint16_t bits) noexcept {
#if defined(__SYCL_DEVICE_ONLY__) && !defined(__SPIRV__)
    if (!std::is_constant_evaluated()) return std::bit_cast<_Float16>(bits);
#endif
    const std::int32_t size = bits & magnitude;
    const std::int32_t normal = (size << extra_bits) + rebias;
    // A subnormal is read with a leading one, which is then taken off again.
    const auto subnormal = std::bit_cast<std::int32_t>(
        std::bit_cast<float>(normal + (least_normal << extra_bits)) - 0x1p-14F);
    const std::int32_t result =
        choose(size < least_normal, subnormal, normal) + choose(size >= infinity, rebias, 0);
    return std::bit_cast<float>(result | ((bits & sign) << 16));
  }

  static constexpr std::uint16_t from_float(float x) noexcept {
#if defined(__SYCL_DEVICE_ONLY__) && !defined(__SPIRV__)
    // With these two, the compiler folds arithmetic into half's own instructions.
    if (!std::is_constant_evaluated()) return bits_of(static_cast<_Float16>(x));
#endif
    const auto bits = std::bit_cast<std::int32_t>(x);
    const std::int32_t size = bits & 0x7fffffff;
    constexpr std::int32_t too_large = (infinity << extra_bits) + rebias;
    const std::int32_t bounded = choose(size < too_large, size, too_large);

    const std::int32_t odd = (bounded >> extra_bits) & 1;
    const std::int32_t normal =
        (bounded - rebias + (1 << (extra_bits - 1)) - 1 + odd) >> extra_bits;
    // Floats just above 0.5 lie as far apart as subnormal halves, so the sum does the rounding.
    const std::int32_t subnormal =
        std::bit_cast<std::int32_t>(std::bit_cast<float>(bounded) + 0.5F) -
        std::bit_cast<std::int32_t>(0.5F);
    const std::int32_t result =
        choose(size < (least_normal << extra_bits) + rebias, subnormal, normal) |
        choose(size > 0x7f800000, quiet_nan, 0);
    return static_cast<std::uint16_t>(result | ((bits >> 16) & sign));
  }

private:
  static constexpr int extra_bits = format_of<float>::fraction_bits - fraction_bits;
  static constexpr std::int32_t rebias = (format_of<float>::bias - bias)
                                         << format_of<float>::fraction_bits;

  static constexpr std::int32_t choose(bool first, std::int32_t a, std::int32_t b) noexcept {
    const std::int32_t mask = -static_cast<std::int32_t>(first);
    return (a & mask) | (b & ~mask);
  }
};

} // namespace detail::narrow

using half = detail::narrow::number<detail::narrow::half_format>;

} // namespace sycl
