// The elementwise functions on complex numbers, for the CPU and the GPU alike. Zeros, infinities
// and NaNs come out as Annex G of C99 asks. The inverse functions use the identities of W. Kahan,
// "Branch cuts for complex elementary functions" (1987).
#pragma once

#include "frontends/array/math/real.hpp"

namespace quiesce::arrays::math {

/// A GPU loads an aligned pair at once. Other libraries' host memory need not be aligned so.
#ifdef __CUDACC_RTC__
template <class T> struct alignas(2 * sizeof(T)) complex {
#else
template <class T> struct complex {
#endif
  T re;
  T im;
};

template <class To, class From> struct converter<complex<To>, From> {
  static complex<To> convert(From x) { return {converter<To, From>::convert(x), 0}; }
};
template <class To, class From> struct converter<To, complex<From>> {
  static To convert(complex<From> z) { return converter<To, From>::convert(z.re); }
};
template <class To, class From> struct converter<complex<To>, complex<From>> {
  static complex<To> convert(complex<From> z) { return {To(z.re), To(z.im)}; }
};

/// Beyond `far`, 1 is lost beside the square. Below `tame`, exp does not overflow. Between `1 /
/// roomy` and `roomy`, squares neither overflow nor underflow.
template <class T> inline constexpr T far = sizeof(T) == 4 ? T(0x1p13) : T(0x1p28);
template <class T> inline constexpr T tame = sizeof(T) == 4 ? 88 : 709;
template <class T> inline constexpr T roomy = T(sizeof(T) == 4 ? 0x1p50 : 0x1p450);
inline constexpr double half_pi = 1.57079632679489661923;

template <class T> T real(complex<T> z) { return z.re; }
template <class T> T imag(complex<T> z) { return z.im; }
/// Unlike `hypot`, this has vector instructions. The scale is a power of two, and so is exact.
template <class T> T abs(complex<T> z) {
  constexpr T large = T(sizeof(T) == 4 ? 0x1p90 : 0x1p600);
  const T size = abs(z.re) + abs(z.im);
  const T scale = size > roomy<T> ? 1 / large : size < 1 / roomy<T> ? large : T(1);
  const T back = size > roomy<T> ? large : size < 1 / roomy<T> ? 1 / large : T(1);
  const T x = z.re * scale;
  const T y = z.im * scale;
  const T length = sqrt((x * x) + (y * y)) * back;
  return isinf(z.re) | isinf(z.im) ? infinity<T>() : length;
}
template <class T> complex<T> conj(complex<T> z) { return {z.re, -z.im}; }
template <class T> complex<T> negative(complex<T> z) { return {-z.re, -z.im}; }
template <class T> complex<T> round(complex<T> z) { return {round(z.re), round(z.im)}; }
template <class T> complex<T> swapped(complex<T> z) { return {z.im, z.re}; }
template <class T> T larger_part(complex<T> z) { return ::fmax(abs(z.re), abs(z.im)); }
template <class T> truth isnan(complex<T> z) { return isnan(z.re) | isnan(z.im); }
template <class T> truth isinf(complex<T> z) { return isinf(z.re) | isinf(z.im); }
template <class T> truth isfinite(complex<T> z) { return isfinite(z.re) & isfinite(z.im); }
template <class T> truth equal(complex<T> a, complex<T> b) {
  return equal(a.re, b.re) & equal(a.im, b.im);
}
template <class T> truth not_equal(complex<T> a, complex<T> b) { return equal(a, b) ^ 1; }

template <class T> complex<T> add(complex<T> a, complex<T> b) { return {a.re + b.re, a.im + b.im}; }
template <class T> complex<T> subtract(complex<T> a, complex<T> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class T> complex<T> multiply(complex<T> a, complex<T> b) {
  return {(a.re * b.re) - (a.im * b.im), (a.re * b.im) + (a.im * b.re)};
}
/// Smith's method, which forms no square that could overflow.
template <class T> complex<T> divide(complex<T> a, complex<T> b) {
  if (b.re == 0 && b.im == 0) return {a.re / abs(b.re), a.im / abs(b.re)};
  const bool flat = abs(b.re) >= abs(b.im);
  const T large = flat ? b.re : b.im;
  const T small = flat ? b.im : b.re;
  const T ratio = small / large;
  const T scale = large + (small * ratio);
  const T re = flat ? a.re + (a.im * ratio) : (a.re * ratio) + a.im;
  const T im = flat ? a.im - (a.re * ratio) : (a.im * ratio) - a.re;
  return {re / scale, im / scale};
}

template <class T> complex<T> sign(complex<T> z) {
  if (isnan(z) || (isinf(z.re) && isinf(z.im))) return {not_a_number<T>(), not_a_number<T>()};
  const T scale = larger_part(z);
  if (scale == 0) return {0, 0};
  const auto part = [scale](T x) { return isinf(x) ? sign(x) : x / scale; };
  const complex<T> tamed{part(z.re), part(z.im)};
  const T length = abs(tamed);
  return {tamed.re / length, tamed.im / length};
}

template <class T> complex<T> sqrt(complex<T> z) {
  const auto [x, y] = z;
  if (isinf(y)) return {infinity<T>(), y};
  if (isinf(x)) {
    const T rest = isnan(y) ? y : T(0);
    return x > 0 ? complex<T>{x, copysign(rest, y)} : complex<T>{rest, copysign(x, y)};
  }
  if (x == 0 && y == 0) return {0, y};
  const T size = larger_part(z);
  const T scale = size > roomy<T> ? T(0.5) : size < 1 / roomy<T> ? T(0x1p30) : T(1);
  const T a = abs(x) * scale * scale;
  const T root = sqrt((a + hypot(a, y * scale * scale)) / 2) / scale;
  const T other = abs(y) / (2 * root);
  return x >= 0 ? complex<T>{root, copysign(other, y)} : complex<T>{other, copysign(root, y)};
}

/// `factor` times exp(x) over `divisor`, which may be finite where exp(x) is not. `x` is large.
template <class T> T times_exp(T factor, T x, T divisor = 1) {
  const T root = exp(x / 4);
  return factor * root * (root / divisor) * root * root;
}

template <class T> complex<T> exp(complex<T> z) {
  const auto [x, y] = z;
  if (y == 0) return {exp(x), y};
  if (isinf(x) && !isfinite(y)) return x < 0 ? complex<T>{0, 0} : complex<T>{x, y * 0};
  if (x > tame<T>) return {times_exp(cos(y), x), times_exp(sin(y), x)};
  const T length = exp(x);
  return {length * cos(y), length * sin(y)};
}

template <class T> complex<T> expm1(complex<T> z) {
  const auto [x, y] = z;
  if (y == 0) return {expm1(x) + 0, y};
  if (!(abs(x) < 1)) return subtract(exp(z), complex<T>{1, 0});
  const T half = sin(y / 2);
  return {(expm1(x) * cos(y)) - (2 * half * half), exp(x) * sin(y)};
}

template <class T> T log_abs(complex<T> z) {
  const T large = larger_part(z);
  if (large > roomy<T>) return log(hypot(z.re / 2, z.im / 2)) + T(ln_2);
  if (large < 1 / roomy<T>) return log(hypot(z.re * T(0x1p60), z.im * T(0x1p60))) - T(60 * ln_2);
  if (isnan(z) || large < T(0.7) || large > T(1.5)) return log(abs(z));
  const T small = minimum(abs(z.re), abs(z.im));
  return log1p(((large - 1) * (large + 1)) + (small * small)) / 2;
}

template <class T> complex<T> log(complex<T> z) { return {log_abs(z), atan2(z.im, z.re)}; }
template <class T> complex<T> log2(complex<T> z) {
  const complex<T> natural = log(z);
  return {natural.re / T(ln_2), natural.im / T(ln_2)};
}
template <class T> complex<T> log10(complex<T> z) {
  constexpr T ln_10 = T(2.30258509299404568402);
  const complex<T> natural = log(z);
  return {natural.re / ln_10, natural.im / ln_10};
}
template <class T> complex<T> log1p(complex<T> z) {
  const auto [x, y] = z;
  if (!(abs(x) < T(0.5) && abs(y) < T(0.5))) return log(complex<T>{1 + x, y});
  return {log1p((x * (2 + x)) + (y * y)) / 2, atan2(y, 1 + x)};
}

/// Small whole powers are products, which are exact where they can be.
template <class T> complex<T> pow(complex<T> base, complex<T> exponent) {
  constexpr complex<T> one{1, 0};
  if (exponent.re == 0 && exponent.im == 0) return one;
  if (base.re == 0 && base.im == 0) {
    const T part = exponent.re > 0 ? T(0) : not_a_number<T>();
    return {part, part};
  }
  if (exponent.im != 0 || !(abs(exponent.re) < 100) || trunc(exponent.re) != exponent.re)
    return exp(multiply(exponent, log(base)));
  auto left = static_cast<unsigned>(abs(exponent.re));
  for (; left % 2 == 0; left /= 2) base = multiply(base, base);
  complex<T> result = base;
  while ((left /= 2) != 0) {
    base = multiply(base, base);
    if (left % 2 != 0) result = multiply(result, base);
  }
  return exponent.re < 0 ? divide(one, result) : result;
}

/// sinh(x) times `odd`, and cosh(x) times `even`, where those are a sine and a cosine.
template <class T> complex<T> hyperbolic_pair(T x, T odd, T even) {
  if (abs(x) > tame<T>)
    return {times_exp(sign(x) * odd, abs(x), T(2)), times_exp(even, abs(x), T(2))};
  return {sinh(x) * odd, cosh(x) * even};
}

template <class T> complex<T> sinh(complex<T> z) {
  const auto [x, y] = z;
  if (y == 0) return {sinh(x), y};
  if (!isfinite(y) && (x == 0 || isinf(x))) return {x == 0 ? x : abs(x), y * 0};
  return hyperbolic_pair(x, cos(y), sin(y));
}
template <class T> complex<T> cosh(complex<T> z) {
  const auto [x, y] = z;
  if (y == 0) return {cosh(x), copysign(T(1), x) * y};
  if (!isfinite(y) && x == 0) return {y * 0, 0};
  if (!isfinite(y) && isinf(x)) return {abs(x), y * 0};
  return swapped(hyperbolic_pair(x, sin(y), cos(y)));
}
template <class T> complex<T> tanh(complex<T> z) {
  const auto [x, y] = z;
  if (y == 0) return {tanh(x), y};
  if (isinf(x)) return {sign(x), copysign(T(0), y)};
  if (x == 0) return {x, tan(y)};
  if (abs(x) > 22 && isfinite(y)) return {sign(x), 4 * sin(y) * cos(y) * exp(-2 * abs(x))};
  const T t = tan(y);
  const T s = sinh(x);
  const T beta = 1 + (t * t);
  const T scale = 1 + (beta * s * s);
  return {beta * sqrt(1 + (s * s)) * s / scale, t / scale};
}
template <class T> complex<T> sin(complex<T> z) { return swapped(sinh(swapped(z))); }
template <class T> complex<T> cos(complex<T> z) { return cosh(complex<T>{-z.im, z.re}); }
template <class T> complex<T> tan(complex<T> z) { return swapped(tanh(swapped(z))); }

template <class T> complex<T> asin(complex<T> z) {
  const auto [x, y] = z;
  if (x == 0) return {x, asinh(y)};
  if (larger_part(z) > far<T>) return {atan2(x, abs(y)), copysign(log_abs(z) + T(ln_2), y)};
  const complex<T> a = sqrt(complex<T>{1 - x, -y});
  const complex<T> b = sqrt(complex<T>{1 + x, y});
  return {atan2(x, (a.re * b.re) - (a.im * b.im)), asinh((a.re * b.im) - (a.im * b.re))};
}
template <class T> complex<T> acos(complex<T> z) {
  const auto [x, y] = z;
  if (x == 0) return {T(half_pi), -asinh(y)};
  if (larger_part(z) > far<T>) return {atan2(abs(y), x), copysign(log_abs(z) + T(ln_2), -y)};
  const complex<T> a = sqrt(complex<T>{1 - x, -y});
  const complex<T> b = sqrt(complex<T>{1 + x, y});
  return {2 * atan2(a.re, b.re), asinh((b.re * a.im) - (b.im * a.re))};
}
template <class T> complex<T> atanh(complex<T> z) {
  const T x = abs(z.re);
  const T y = abs(z.im);
  complex<T> w{};
  if (x == 0) {
    w = {0, atan(y)};
  } else if (isinf(z)) {
    w = {0, isnan(y) ? y : T(half_pi)};
  } else if (larger_part(z) > far<T> * far<T>) {
    const T length = hypot(x / 2, y / 2);
    w = {x / 4 / length / length, isnan(z) ? length : T(half_pi)};
  } else if (x == 1 && y < 1 / far<T>) {
    w = {(T(ln_2) - log(y)) / 2, y == 0 ? y : atan2(T(2), -y) / 2};
  } else {
    w = {log1p(4 * x / (((1 - x) * (1 - x)) + (y * y))) / 4,
         atan2(2 * y, ((1 - x) * (1 + x)) - (y * y)) / 2};
  }
  return {copysign(w.re, z.re), copysign(w.im, z.im)};
}
template <class T> complex<T> asinh(complex<T> z) { return swapped(asin(swapped(z))); }
template <class T> complex<T> atan(complex<T> z) { return swapped(atanh(swapped(z))); }
template <class T> complex<T> acosh(complex<T> z) {
  const complex<T> w = acos(z);
  return {abs(w.im), isnan(z.im) ? w.re : copysign(w.re, z.im)};
}

} // namespace quiesce::arrays::math
