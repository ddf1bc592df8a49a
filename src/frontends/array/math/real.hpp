// The elementwise functions on integers and real numbers, for the CPU and the GPU alike. NVRTC
// compiles this too, and has no standard library.
#pragma once

#ifndef __CUDACC_RTC__
#include <math.h> // NOLINT(modernize-deprecated-headers): NVRTC has these as global names.
#endif

namespace quiesce::arrays::math {

using truth = unsigned char;
using word = unsigned long long;

template <class T> inline constexpr bool is_real = false;
template <> inline constexpr bool is_real<float> = true;
template <> inline constexpr bool is_real<double> = true;
template <class T> inline constexpr bool is_signed = T(-1) < T(0);

/// An integer in a type whose arithmetic wraps around; a real number as it is.
template <class T> constexpr auto wrapping(T x) {
  if constexpr (is_real<T>) {
    return x;
  } else if constexpr (sizeof(T) == 8) {
    return static_cast<word>(x);
  } else {
    return static_cast<unsigned>(x); // NOLINT(bugprone-signed-char-misuse): it is a number.
  }
}

template <class T> T infinity() { return T(__builtin_bit_cast(double, word{0x7ff} << 52)); }
template <class T> T not_a_number() { return T(__builtin_bit_cast(double, word{0xfff} << 51)); }

template <class T> truth signbit(T x) {
  if constexpr (sizeof(T) == 4) {
    return __builtin_bit_cast(int, x) < 0;
  } else {
    return __builtin_bit_cast(long long, x) < 0;
  }
}
// NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself.
template <class T> truth isnan(T x) { return x != x; }
template <class T> truth isinf(T x) { return ::fabs(x) == infinity<T>(); }
template <class T> truth isfinite(T x) { return ::fabs(x) < infinity<T>(); }

template <class T> T add(T a, T b) { return T(wrapping(a) + wrapping(b)); }
template <class T> T subtract(T a, T b) { return T(wrapping(a) - wrapping(b)); }
template <class T> T multiply(T a, T b) { return T(wrapping(a) * wrapping(b)); }
template <class T> T divide(T a, T b) { return a / b; }
template <class T> T negative(T x) { return T(-wrapping(x)); }
template <class T> T abs(T x) {
  if constexpr (is_real<T>) {
    return ::fabs(x);
  } else if constexpr (is_signed<T>) {
    return x < 0 ? negative(x) : x;
  } else {
    return x;
  }
}
template <class T> T sign(T x) { return x > 0 ? T(1) : x == 0 ? T(0) : isnan(x) ? x : T(-1); }
template <class T> T maximum(T a, T b) { return (a > b) | isnan(a) ? a : b; }
template <class T> T minimum(T a, T b) { return (a < b) | isnan(a) ? a : b; }
template <class T> T fmax(T a, T b) { return (a > b) | isnan(b) ? a : b; }
template <class T> T fmin(T a, T b) { return (a < b) | isnan(b) ? a : b; }

template <class T> truth equal(T a, T b) { return a == b; }
template <class T> truth not_equal(T a, T b) { return a != b; }
template <class T> truth less(T a, T b) { return a < b; }
template <class T> truth less_equal(T a, T b) { return a <= b; }

template <class T> T bitwise_and(T a, T b) { return T(a & b); }
template <class T> T bitwise_or(T a, T b) { return T(a | b); }
template <class T> T bitwise_xor(T a, T b) { return T(a ^ b); }
template <class T> T bitwise_invert(T x) { return T(~x); }
/// A count that is negative or not below the width shifts every bit out.
template <class T> T bitwise_left_shift(T a, T count) {
  constexpr unsigned last = (8 * sizeof(T)) - 1;
  const T shifted = T(wrapping(a) << (wrapping(count) & last));
  return wrapping(count) <= last ? shifted : T(0);
}
template <class T> T bitwise_right_shift(T a, T count) {
  constexpr unsigned last = (8 * sizeof(T)) - 1;
  const T shifted = T(a >> (wrapping(count) <= last ? wrapping(count) : last));
  return is_signed<T> || wrapping(count) <= last ? shifted : T(0);
}

/// Whether `whole`, the floor of the rounded quotient by `b`, is within one of the true floor. One
/// multiply-add then stands in for `fmod`, which takes a step for each bit of the quotient.
template <class T> bool is_modest_quotient(T whole, T b) {
  return ::fabs(whole) < T(word{1} << (sizeof(T) == 4 ? 21 : 50)) && isfinite(b);
}
template <class T> T true_floor(T whole, T a, T b) {
  const T rest = ::fma(-whole, b, a);
  return rest != 0 && (rest < 0) != (b < 0) ? whole - 1 : whole;
}

/// Integers give 0 for a divisor of 0.
template <class T> T floor_divide(T a, T b) {
  if constexpr (is_real<T>) {
    if (const T rough = ::floor(a / b); is_modest_quotient(rough, b))
      return true_floor(rough, a, b);
    if (b == 0 || !isfinite(a) || !isfinite(b)) return a / b;
    const T rest = ::fmod(a, b);
    const T whole = ((a - rest) / b) - T(rest != 0 && (rest < 0) != (b < 0));
    return whole == 0 ? ::copysign(T(0), a / b) : ::floor(whole + T(whole - ::floor(whole) > 0.5));
  } else if constexpr (sizeof(T) <= 2) {
    // It is exact, and unlike the division of integers it has vector instructions.
    return multiply(T(static_cast<int>(::floorf(float(a) / float(b | T(b == 0))))), T(b != 0));
  } else if constexpr (sizeof(T) == 4 && is_signed<T>) {
    const bool special = b == 0 || b == -1;
    const T quotient = T(::floor(double(a) / double(special ? 1 : b)));
    return special ? multiply(a, b) : quotient;
  } else if constexpr (is_signed<T>) {
    if (b == 0 || b == -1) return multiply(a, b);
    // Doubles divide several times as fast, and cannot round so small a quotient up to a whole one.
    if ((word(abs(a)) | word(abs(b))) >> 52 == 0) return T(::floor(double(a) / double(b)));
    return (a / b) - T(a % b != 0 && (a ^ b) < 0);
  } else {
    return b == 0 ? 0 : a / b;
  }
}

/// It has the sign of `b`.
template <class T> T remainder(T a, T b) {
  if constexpr (is_real<T>) {
    const T rough = ::floor(a / b);
    const T rest =
        is_modest_quotient(rough, b) ? ::fma(-true_floor(rough, a, b), b, a) : ::fmod(a, b);
    return rest == 0 ? ::copysign(T(0), b) : (rest < 0) != (b < 0) ? rest + b : rest;
  } else {
    return multiply(subtract(a, multiply(floor_divide(a, b), b)), T(b != 0));
  }
}

/// It has the sign of `a`.
template <class T> T fmod(T a, T b) {
  if constexpr (is_real<T>) {
    return ::fmod(a, b);
  } else {
    return b == 0 || (is_signed<T> && b == T(-1)) ? T(0) : T(a % b);
  }
}

/// The absolute value of an integer, which the least one has too.
template <class T> auto magnitude(T x) {
  return is_signed<T> && x <= 0 ? 0 - wrapping(x) : wrapping(x);
}

template <class T> T gcd(T a, T b) {
  auto larger = magnitude(a);
  for (auto smaller = magnitude(b); smaller != 0;) {
    const auto rest = larger % smaller;
    larger = smaller;
    smaller = rest;
  }
  return T(larger);
}

template <class T> unsigned char bitwise_count(T x) {
#ifdef __CUDACC_RTC__
  return __popcll(magnitude(x));
#else
  return static_cast<unsigned char>(__builtin_popcountll(magnitude(x)));
#endif
}

/// Threefry-2x32 with 20 rounds, of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as
/// easy as 1, 2, 3" (2011). The low half of each number is its first word.
template <class T> inline T random_bits(T counter, T key) {
  const auto low = static_cast<unsigned>(key);
  const auto high = static_cast<unsigned>(key >> 32);
  const unsigned parity = low ^ high ^ 0x1bd11bdaU;
  unsigned x = static_cast<unsigned>(counter) + low;
  unsigned y = static_cast<unsigned>(counter >> 32) + high;
  const auto mix = [&](int turn) {
    x += y;
    y = ((y << turn) | (y >> (32 - turn))) ^ x;
  };
  const auto four_rounds = [&](unsigned number, unsigned first, unsigned second) {
    const bool is_odd = number % 2 == 1;
    mix(is_odd ? 13 : 17);
    mix(is_odd ? 15 : 29);
    mix(is_odd ? 26 : 16);
    mix(is_odd ? 6 : 24);
    x += first;
    y += second + number;
  };
  four_rounds(1, high, parity);
  four_rounds(2, parity, low);
  four_rounds(3, low, high);
  four_rounds(4, high, parity);
  four_rounds(5, parity, low);
  return (T(y) << 32) | x;
}

template <class T> T cube(T x) { return x * x * x; }
template <class T> T fourth_power(T x) { return (x * x) * (x * x); }

/// A negative integer exponent gives 1, in a kernel that `op::exponent` has failed.
template <class T> T pow(T base, T exponent) {
  if constexpr (is_real<T>) {
    return ::pow(base, exponent);
  } else {
    T result = 1;
    for (; exponent > 0; exponent >>= 1, base = multiply(base, base))
      result = multiply(result, (exponent & 1) != 0 ? base : T(1));
    return result;
  }
}

#define QUIESCE_AS_IN_C(name)                                                                      \
  template <class T> T name(T x) { return ::name(x); }
QUIESCE_AS_IN_C(acos)
QUIESCE_AS_IN_C(acosh)
QUIESCE_AS_IN_C(asin)
QUIESCE_AS_IN_C(asinh)
QUIESCE_AS_IN_C(atan)
QUIESCE_AS_IN_C(atanh)
QUIESCE_AS_IN_C(cbrt)
QUIESCE_AS_IN_C(ceil)
QUIESCE_AS_IN_C(cos)
QUIESCE_AS_IN_C(cosh)
QUIESCE_AS_IN_C(exp)
QUIESCE_AS_IN_C(exp2)
QUIESCE_AS_IN_C(expm1)
QUIESCE_AS_IN_C(floor)
QUIESCE_AS_IN_C(log)
QUIESCE_AS_IN_C(log10)
QUIESCE_AS_IN_C(log1p)
QUIESCE_AS_IN_C(log2)
QUIESCE_AS_IN_C(sin)
QUIESCE_AS_IN_C(sinh)
QUIESCE_AS_IN_C(sqrt)
QUIESCE_AS_IN_C(tan)
QUIESCE_AS_IN_C(tanh)
QUIESCE_AS_IN_C(trunc)
#undef QUIESCE_AS_IN_C

template <class T> T round(T x) { return ::nearbyint(x); }
template <class T> T atan2(T y, T x) { return ::atan2(y, x); }
template <class T> T copysign(T a, T b) { return ::copysign(a, b); }
template <class T> T hypot(T a, T b) { return ::hypot(a, b); }
template <class T> T nextafter(T a, T b) { return ::nextafter(a, b); }
/// `exponent` is a whole number.
/// The fields of a real type, for loops that vectorise where the C library's calls would not.
template <class T> struct fields;
template <> struct fields<float> {
  using bits = unsigned;
  static constexpr int fraction = 23;
  static constexpr int bias = 127;
};
template <> struct fields<double> {
  using bits = word;
  static constexpr int fraction = 52;
  static constexpr int bias = 1023;
};

/// For a whole exponent of a normal number. The sum has its field in the lowest bits.
template <class T> T power_of_two(T exponent) {
  using bits = typename fields<T>::bits;
  const T sum = exponent + T((bits{1} << fields<T>::fraction) + fields<T>::bias);
  return __builtin_bit_cast(T, __builtin_bit_cast(bits, sum) << fields<T>::fraction);
}

/// In three factors. Going down, the first two stop a whole fraction short of the least exponent,
/// so that only the last one rounds a result that is not zero.
template <class T> T ldexp(T x, T exponent) {
  constexpr T most = fields<T>::bias;
  constexpr T least = 1 - most;
  for (int round = 0; round < 2; ++round) {
    const T step = exponent > most    ? most
                   : exponent < least ? least + T(fields<T>::fraction + 1)
                                      : T(0);
    x *= power_of_two(step);
    exponent -= step;
  }
  return x * power_of_two(exponent > most ? most : exponent < least ? least : exponent);
}
/// The bits of `x`, or if it is below 1 those of a multiple that is not subnormal.
template <class T> typename fields<T>::bits normal_bits(T x) {
  using bits = typename fields<T>::bits;
  return __builtin_bit_cast(bits,
                            x * (::fabs(x) < T(1) ? T(bits{1} << fields<T>::fraction) : T(1)));
}
/// The exponent that `frexp` gives.
template <class T> int exponent_of(T x) {
  using bits = typename fields<T>::bits;
  constexpr bits bias = fields<T>::bias - 1;
  const bits field = normal_bits(x) << 1 >> (fields<T>::fraction + 1);
  const bits exponent = field - (::fabs(x) < T(1) ? bias + fields<T>::fraction : bias);
  return static_cast<int>((x != 0) & isfinite(x) ? exponent : 0);
}
/// The mantissa that `frexp` gives.
template <class T> T mantissa_of(T x) {
  using bits = typename fields<T>::bits;
  constexpr bits field = bits{(2 * fields<T>::bias) + 1} << fields<T>::fraction;
  const bits mantissa =
      (normal_bits(x) & ~field) | (bits{fields<T>::bias - 1} << fields<T>::fraction);
  return (x != 0) & isfinite(x) ? __builtin_bit_cast(T, mantissa) : x;
}

inline constexpr double ln_2 = 0.693147180559945309417;

template <class T> T logaddexp(T a, T b) {
  return a == b ? a + T(ln_2) : maximum(a, b) + log1p(exp(-abs(a - b)));
}

/// Numbers that sort as the values do, with both zeros equal and every NaN last. Those of a narrow
/// type differ only in their low bytes.
template <class T> word sort_key(T x) {
  constexpr word top = word{1} << ((8 * sizeof(T)) - 1);
  constexpr word all = top | (top - 1);
  if constexpr (is_real<T>) {
    word bits = 0;
    if constexpr (sizeof(T) == 4) {
      bits = __builtin_bit_cast(unsigned, x);
    } else {
      bits = __builtin_bit_cast(word, x);
    }
    return isnan(x) ? all : x < 0 ? bits ^ all : bits | top;
  } else {
    return (static_cast<word>(wrapping(x)) ^ (is_signed<T> ? top : 0)) & all;
  }
}

/// How many of the sorted elements come before `value`, with or without those that equal it.
template <bool WithEqual, class T>
long long count_before(const T* sorted, long long size, T value) {
  const word key = sort_key(value);
  long long first = 0;
  while (size > 0) {
    const long long half = size / 2;
    const word probe = sort_key(sorted[first + half]);
    const bool before = WithEqual ? probe <= key : probe < key;
    first += before ? size - half : 0;
    size = half;
  }
  return first;
}

/// `x` without its fraction, or the least value of the signed type `To` if that has no room for it.
template <class To, class From> To truncated(From x) {
  constexpr word top = word{1} << ((8 * sizeof(To)) - 1);
  return ::fabs(x) < From(top) ? static_cast<To>(x) : static_cast<To>(top);
}

/// C++ leaves it undefined what a real number gives that is out of an integer type's range. Here it
/// is what x86-64's instructions give, and so NumPy there.
template <class To, class From> struct converter {
  static To convert(From x) {
    if constexpr (is_real<From> && !is_real<To>) {
      if constexpr (sizeof(To) < 4 || (sizeof(To) == 4 && is_signed<To>)) {
        return static_cast<To>(truncated<int>(x));
      } else if constexpr (sizeof(To) == 4 || is_signed<To>) {
        return static_cast<To>(truncated<long long>(x));
      } else {
        constexpr word top = word{1} << 63;
        return x >= From(top) ? static_cast<To>(truncated<long long>(x - From(top))) ^ top
                              : static_cast<To>(truncated<long long>(x));
      }
    } else {
      return static_cast<To>(x); // NOLINT(bugprone-signed-char-misuse): it is a number.
    }
  }
};

} // namespace quiesce::arrays::math
