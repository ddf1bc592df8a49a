// The parts of the C library that CUDA and SPIR-V build alike from their own math functions. Each
// one's support.hpp declares those and the two macros, and then includes this.
#pragma once

#ifdef QUIESCE_DEVICE

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier,
// readability-identifier-naming)
using size_type = decltype(sizeof 0);

template <class Complex> QUIESCE_DEVICE_ONLY static Complex times_i(Complex z) {
  return {-__imag__ z, __real__ z};
}

extern "C" {

// The rest of the real functions, and the complex ones, for one precision.
#define QUIESCE_DERIVED(real, f, mode)                                                             \
  QUIESCE_DEVICE real nan##f(const char* /*payload*/) { return __builtin_nan##f(""); }             \
  QUIESCE_DEVICE long lrint##f(real x) { return llrint##f(x); }                                    \
  QUIESCE_DEVICE long lround##f(real x) { return llround##f(x); }                                  \
  QUIESCE_DEVICE real lgamma##f##_r(real x, int* sign) {                                           \
    const real below = floor##f(x);                                                                \
    const bool odd = x < 0 && x != below && fmod##f(below, 2) != 0;                                \
    *sign = odd || (x == 0 && __builtin_signbit(x)) ? -1 : 1;                                      \
    return lgamma##f(x);                                                                           \
  }                                                                                                \
  QUIESCE_DEVICE _Complex real __mul##mode(real a, real b, real c, real d) {                       \
    return {a * c - b * d, a * d + b * c};                                                         \
  }                                                                                                \
  QUIESCE_DEVICE _Complex real __div##mode(real a, real b, real c, real d) {                       \
    if (c == 0 && d == 0) return {a / c, b / c};                                                   \
    const bool flat = fabs##f(c) >= fabs##f(d);                                                    \
    const real ratio = flat ? d / c : c / d;                                                       \
    const real scale = flat ? c + d * ratio : d + c * ratio;                                       \
    if (flat) return {(a + b * ratio) / scale, (b - a * ratio) / scale};                           \
    return {(a * ratio + b) / scale, (b * ratio - a) / scale};                                     \
  }                                                                                                \
  QUIESCE_DEVICE real cabs##f(_Complex real z) { return hypot##f(__real__ z, __imag__ z); }        \
  QUIESCE_DEVICE real carg##f(_Complex real z) { return atan2##f(__imag__ z, __real__ z); }        \
  QUIESCE_DEVICE _Complex real clog##f(_Complex real z) {                                          \
    return {log##f(cabs##f(z)), carg##f(z)};                                                       \
  }                                                                                                \
  QUIESCE_DEVICE _Complex real cexp##f(_Complex real z) {                                          \
    const real size = exp##f(__real__ z);                                                          \
    if (__imag__ z == 0) return {size, __imag__ z};                                                \
    return {size * cos##f(__imag__ z), size * sin##f(__imag__ z)};                                 \
  }                                                                                                \
  QUIESCE_DEVICE _Complex real cpow##f(_Complex real z, _Complex real w) {                         \
    return z == 0 && __real__ w > 0 ? 0 : cexp##f(w * clog##f(z));                                 \
  }                                                                                                \
  QUIESCE_DEVICE _Complex real csqrt##f(_Complex real z) {                                         \
    if (z == 0) return {0, __imag__ z};                                                            \
    const real large = sqrt##f((cabs##f(z) / 2) + (fabs##f(__real__ z) / 2));                      \
    const real small = fabs##f(__imag__ z) / (2 * large);                                          \
    if (__real__ z >= 0) return {large, copysign##f(small, __imag__ z)};                           \
    return {small, copysign##f(large, __imag__ z)};                                                \
  }                                                                                                \
  QUIESCE_DEVICE _Complex real csinh##f(_Complex real z) {                                         \
    return {sinh##f(__real__ z) * cos##f(__imag__ z), cosh##f(__real__ z) * sin##f(__imag__ z)};   \
  }                                                                                                \
  QUIESCE_DEVICE _Complex real ccosh##f(_Complex real z) {                                         \
    return {cosh##f(__real__ z) * cos##f(__imag__ z), sinh##f(__real__ z) * sin##f(__imag__ z)};   \
  }                                                                                                \
  QUIESCE_DEVICE _Complex real ctanh##f(_Complex real z) {                                         \
    if (fabs##f(__real__ z) > 40) return {copysign##f(1, __real__ z), 0};                          \
    return csinh##f(z) / ccosh##f(z);                                                              \
  }                                                                                                \
  QUIESCE_DEVICE _Complex real csin##f(_Complex real z) {                                          \
    const _Complex real turned = csinh##f(times_i(z));                                             \
    return {__imag__ turned, -__real__ turned};                                                    \
  }                                                                                                \
  QUIESCE_DEVICE _Complex real ccos##f(_Complex real z) { return ccosh##f(times_i(z)); }           \
  QUIESCE_DEVICE _Complex real ctan##f(_Complex real z) {                                          \
    const _Complex real turned = ctanh##f(times_i(z));                                             \
    return {__imag__ turned, -__real__ turned};                                                    \
  }
QUIESCE_DERIVED(double, , dc3)
QUIESCE_DERIVED(float, f, sc3)

QUIESCE_DEVICE const void* memchr(const void* first, int wanted, size_type bytes) {
  const auto* const text = static_cast<const unsigned char*>(first);
  for (size_type i = 0; i < bytes; ++i) {
    if (text[i] == static_cast<unsigned char>(wanted)) return text + i;
  }
  return nullptr;
}
QUIESCE_DEVICE int memcmp(const void* a, const void* b, size_type bytes) {
  const auto* const left = static_cast<const unsigned char*>(a);
  const auto* const right = static_cast<const unsigned char*>(b);
  for (size_type i = 0; i < bytes; ++i) {
    if (left[i] != right[i]) return left[i] - right[i];
  }
  return 0;
}
QUIESCE_DEVICE size_type strlen(const char* text) {
  size_type length = 0;
  while (text[length] != 0) ++length;
  return length;
}

} // extern "C"
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier,
// readability-identifier-naming)

#endif
