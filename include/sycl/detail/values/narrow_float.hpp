// A 16-bit floating-point number that computes in float: what half and bfloat16 have in common.
#pragma once

#include <sycl/detail/values/float_format.hpp>

#include <iosfwd>
#include <limits>
#include <typeindex> // The lightest header that declares std::hash.

namespace sycl::detail {

// A namespace of its own keeps the built-ins out of argument-dependent lookup: as under DPC++, an
// unqualified exp(h) is the C library's and has its range.
namespace narrow {
template <class Format> class number;
} // namespace narrow

template <class T> inline constexpr bool is_narrow = false;
template <class Format> inline constexpr bool is_narrow<narrow::number<Format>> = true;
template <class Format> struct format_of<narrow::number<Format>> : Format {};

template <class T>
concept arithmetic = std::is_arithmetic_v<T> || is_narrow<T>;
template <class T>
concept floating = std::is_floating_point_v<T> || is_narrow<T>;

/// `x` in the type that arithmetic on it is done in.
template <class T> constexpr std::conditional_t<is_narrow<T>, float, T> widen(T x) noexcept {
  return x;
}

namespace narrow {

/// `Format` is a float_format with conversions from and to float. Comparisons are those of float.
template <class Format> class number {
public:
  number() = default;
  constexpr number(float x) noexcept : bits_(Format::from_float(x)) {}
  template <arithmetic T> constexpr number(T x) noexcept : bits_(nearest(x)) {}

  constexpr operator float() const noexcept { return Format::to_float(bits_); }

  constexpr number operator+() const noexcept { return *this; }
  constexpr number operator-() const noexcept {
    return std::bit_cast<number>(static_cast<std::uint16_t>(bits_ ^ Format::sign));
  }

  constexpr number& operator++() noexcept { return *this += 1; }
  constexpr number& operator--() noexcept { return *this -= 1; }
  constexpr number operator++(int) noexcept { return replace(*this + 1); }
  constexpr number operator--(int) noexcept { return replace(*this - 1); }

  template <class T> constexpr auto operator+=(T x) noexcept -> decltype(*this = *this + x) {
    return *this = *this + x;
  }
  template <class T> constexpr auto operator-=(T x) noexcept -> decltype(*this = *this - x) {
    return *this = *this - x;
  }
  template <class T> constexpr auto operator*=(T x) noexcept -> decltype(*this = *this * x) {
    return *this = *this * x;
  }
  template <class T> constexpr auto operator/=(T x) noexcept -> decltype(*this = *this / x) {
    return *this = *this / x;
  }

  template <class Char, class Traits>
  friend std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                                      number x) {
    return out << static_cast<float>(x);
  }
  template <class Char, class Traits>
  friend std::basic_istream<Char, Traits>& operator>>(std::basic_istream<Char, Traits>& in,
                                                      number& x) {
    double read = x;
    in >> read;
    x = read;
    return in;
  }

private:
  // Going through float would round twice, unless float holds every value in our range.
  template <class T> static constexpr std::uint16_t nearest(T x) noexcept {
    if constexpr (sizeof(T) <= 2 || (std::is_integral_v<T> && Format::bias < 24))
      return Format::from_float(static_cast<float>(x));
    else if constexpr (std::is_integral_v<T>)
      return encode<Format>(x, rounding_mode::rte);
    else
      return encode<Format>(static_cast<double>(x), rounding_mode::rte);
  }

  constexpr number replace(number with) noexcept {
    const number old = *this;
    *this = with;
    return old;
  }

  std::uint16_t bits_;
};

/// The type of arithmetic between a narrow number and another number.
template <class A, class B> struct mixed {};
template <class Format, class B>
  requires std::is_arithmetic_v<B>
struct mixed<number<Format>, B> {
  using type =
      std::conditional_t<std::is_floating_point_v<B> && Format::yields_to_float, B, number<Format>>;
};
template <class A, class Format>
  requires std::is_arithmetic_v<A>
struct mixed<A, number<Format>> : mixed<number<Format>, A> {};
template <class A, class B> struct mixed<number<A>, number<B>> {
  using type = std::conditional_t<std::is_same_v<A, B>, number<A>, float>;
};

/// Integers become float here, so that the mixed expression has no implicit conversion to warn of.
template <class T> constexpr auto operand(T x) noexcept {
  return static_cast<std::conditional_t<std::is_floating_point_v<T>, T, float>>(x);
}

template <class A, class B> constexpr typename mixed<A, B>::type operator+(A a, B b) noexcept {
  return operand(a) + operand(b);
}
template <class A, class B> constexpr typename mixed<A, B>::type operator-(A a, B b) noexcept {
  return operand(a) - operand(b);
}
template <class A, class B> constexpr typename mixed<A, B>::type operator*(A a, B b) noexcept {
  return operand(a) * operand(b);
}
template <class A, class B> constexpr typename mixed<A, B>::type operator/(A a, B b) noexcept {
  return operand(a) / operand(b);
}

} // namespace narrow
} // namespace sycl::detail

// NOLINTBEGIN(bugprone-std-namespace-modification): specializations for a type of ours.
template <class Format> struct std::hash<sycl::detail::narrow::number<Format>> {
  std::size_t operator()(sycl::detail::narrow::number<Format> x) const noexcept {
    const auto bits = sycl::detail::bits_of(x);
    return bits == Format::sign ? 0 : bits; // The two zeros are equal.
  }
};

template <class Format>
class std::numeric_limits<sycl::detail::narrow::number<Format>>
    : public std::numeric_limits<float> {
  using number = sycl::detail::narrow::number<Format>;
  static constexpr number pattern(int bits) noexcept {
    return std::bit_cast<number>(static_cast<std::uint16_t>(bits));
  }
  /// Multiplies by log10(2) and rounds toward zero.
  static constexpr int decimal(int binary) noexcept { return binary * 30103 / 100000; }

public:
  static constexpr bool is_iec559 = Format::is_ieee;
  static constexpr int digits = Format::fraction_bits + 1;
  static constexpr int digits10 = decimal(digits - 1);
  static constexpr int max_digits10 = decimal(digits) + 2;
  static constexpr int min_exponent = 2 - Format::bias;
  static constexpr int max_exponent = Format::bias + 1;
  static constexpr int min_exponent10 = decimal(min_exponent - 1);
  static constexpr int max_exponent10 = decimal(max_exponent);

  static constexpr number min() noexcept { return pattern(Format::least_normal); }
  static constexpr number max() noexcept { return pattern(Format::infinity - 1); }
  static constexpr number lowest() noexcept { return -max(); }
  static constexpr number epsilon() noexcept { return pattern(Format::one + 1) - 1; }
  static constexpr number round_error() noexcept { return 0.5F; }
  static constexpr number infinity() noexcept { return pattern(Format::infinity); }
  static constexpr number denorm_min() noexcept { return pattern(1); }
  // NOLINTBEGIN(readability-identifier-naming): the standard's names.
  static constexpr number quiet_NaN() noexcept { return pattern(Format::quiet_nan); }
  static constexpr number signaling_NaN() noexcept { return pattern(Format::infinity + 1); }
  // NOLINTEND(readability-identifier-naming)
};
// NOLINTEND(bugprone-std-namespace-modification)
