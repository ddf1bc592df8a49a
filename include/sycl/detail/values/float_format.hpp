// The layout of binary floating-point numbers, and rounding into one in any direction.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace sycl {

enum class rounding_mode { automatic, rte, rtz, rtp, rtn };

namespace detail {

template <std::size_t Bytes>
using unsigned_of_size = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t,
                       std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>>;

template <class T> constexpr auto bits_of(T x) noexcept {
  return std::bit_cast<unsigned_of_size<sizeof(T)>>(x);
}

template <int ExponentBits, int FractionBits> struct float_format {
  using bits = unsigned_of_size<(1 + ExponentBits + FractionBits) / 8>;
  static constexpr int fraction_bits = FractionBits;
  static constexpr int bias = (1 << (ExponentBits - 1)) - 1;

  // Bit patterns.
  static constexpr bits sign = bits{1} << (ExponentBits + FractionBits);
  static constexpr bits magnitude = sign - 1;
  static constexpr bits least_normal = bits{1} << FractionBits;
  static constexpr bits one = least_normal * bias;
  static constexpr bits infinity = sign - least_normal;
  static constexpr bits quiet_nan = infinity | (least_normal >> 1);

  /// The pattern of `significand * 2^exponent`, rounded once. Integer arithmetic only, so neither
  /// the processor's rounding state nor the compiler's flags have a say.
  static constexpr bits round(bool negative, std::uint64_t significand, int exponent,
                              rounding_mode mode) noexcept {
    const bits signed_zero = negative ? sign : 0;
    if (significand == 0) return signed_zero;
    const int shift = std::countl_zero(significand);
    significand <<= shift;
    const int field = exponent + 63 - shift + bias;
    const int dropped = 63 - FractionBits + (field < 1 ? 1 - field : 0);

    // What is dropped, as a fraction of the last place; 1 stands for any tiny amount.
    const std::uint64_t rest = dropped > 64 ? 1 : significand << (64 - dropped);
    // The leading one adds itself to the exponent field, as does a carry out of the fraction.
    std::uint64_t kept = dropped >= 64 ? 0 : significand >> dropped;
    if (field > 1) kept += static_cast<std::uint64_t>(field - 1) << FractionBits;

    const bool nearest = mode == rounding_mode::automatic || mode == rounding_mode::rte;
    const bool outward = mode == (negative ? rounding_mode::rtn : rounding_mode::rtp);
    constexpr std::uint64_t tie = std::uint64_t{1} << 63;
    if (nearest ? rest > tie - (kept & 1) : outward && rest != 0) ++kept;
    if (kept >= infinity) kept = nearest || outward ? infinity : infinity - 1;
    return static_cast<bits>(signed_zero | kept);
  }
};

/// Specialized for each floating-point type.
template <class T> struct format_of;
template <> struct format_of<float> : float_format<8, 23> {};
template <> struct format_of<double> : float_format<11, 52> {};

/// The pattern in `Format` of an integer or a floating-point number.
template <class Format, class From>
constexpr typename Format::bits encode(From x, rounding_mode mode) noexcept {
  if constexpr (std::is_integral_v<From>) {
    const bool negative = std::is_signed_v<From> && static_cast<std::int64_t>(x) < 0;
    const auto wide = static_cast<std::uint64_t>(+x);
    return Format::round(negative, negative ? 0 - wide : wide, 0, mode);
  } else {
    using from = format_of<From>;
    const bool negative = (bits_of(x) & from::sign) != 0;
    const std::uint64_t magnitude = bits_of(x) & from::magnitude;
    if (magnitude >= from::infinity) {
      const auto special = magnitude == from::infinity ? Format::infinity : Format::quiet_nan;
      return negative ? special | Format::sign : special;
    }
    const auto field = static_cast<int>(magnitude >> from::fraction_bits);
    const std::uint64_t fraction = magnitude & (from::least_normal - 1);
    return Format::round(negative, field == 0 ? fraction : fraction | from::least_normal,
                         (field == 0 ? 1 : field) - from::bias - from::fraction_bits, mode);
  }
}

} // namespace detail
} // namespace sycl
