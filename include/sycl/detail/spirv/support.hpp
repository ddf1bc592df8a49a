// The parts of the C library that SPIR-V kernels may call. quiesce-c++ compiles it beside each
// file.
#pragma once

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier,
// readability-identifier-naming)
#define QUIESCE_DEVICE [[clang::sycl_external]]
#define QUIESCE_DEVICE_ONLY

// The code generator turns calls of `__spirv_ocl_` functions into OpenCL's instructions.
#define QUIESCE_FROM_OPENCL(result, name, theirs, parameters, arguments)                           \
  [[gnu::const]] result __spirv_ocl_##theirs parameters;                                           \
  extern "C" {                                                                                     \
  QUIESCE_DEVICE result name parameters { return __spirv_ocl_##theirs arguments; }                 \
  }
#define QUIESCE_UNARY(name)                                                                        \
  QUIESCE_FROM_OPENCL(double, name, name, (double x), (x))                                         \
  QUIESCE_FROM_OPENCL(float, name##f, name, (float x), (x))
#define QUIESCE_BINARY(name)                                                                       \
  QUIESCE_FROM_OPENCL(double, name, name, (double x, double y), (x, y))                            \
  QUIESCE_FROM_OPENCL(float, name##f, name, (float x, float y), (x, y))

// clang-format off
QUIESCE_UNARY(acos) QUIESCE_UNARY(acosh) QUIESCE_UNARY(asin) QUIESCE_UNARY(asinh)
QUIESCE_UNARY(atan) QUIESCE_UNARY(atanh) QUIESCE_UNARY(cbrt) QUIESCE_UNARY(ceil) QUIESCE_UNARY(cos)
QUIESCE_UNARY(cosh) QUIESCE_UNARY(erf) QUIESCE_UNARY(erfc) QUIESCE_UNARY(exp) QUIESCE_UNARY(exp10)
QUIESCE_UNARY(exp2) QUIESCE_UNARY(expm1) QUIESCE_UNARY(fabs) QUIESCE_UNARY(floor)
QUIESCE_UNARY(lgamma) QUIESCE_UNARY(log) QUIESCE_UNARY(log10) QUIESCE_UNARY(log1p)
QUIESCE_UNARY(log2) QUIESCE_UNARY(logb) QUIESCE_UNARY(rint) QUIESCE_UNARY(round) QUIESCE_UNARY(sin)
QUIESCE_UNARY(sinh) QUIESCE_UNARY(sqrt) QUIESCE_UNARY(tan) QUIESCE_UNARY(tanh)
QUIESCE_UNARY(tgamma) QUIESCE_UNARY(trunc)
QUIESCE_BINARY(atan2) QUIESCE_BINARY(copysign) QUIESCE_BINARY(fdim) QUIESCE_BINARY(fmax)
QUIESCE_BINARY(fmin) QUIESCE_BINARY(fmod) QUIESCE_BINARY(hypot) QUIESCE_BINARY(nextafter)
QUIESCE_BINARY(pow) QUIESCE_BINARY(remainder)
// clang-format on

/// The rest of the real functions, for one precision.
#define QUIESCE_OTHERS(real, f)                                                                    \
  QUIESCE_FROM_OPENCL(real, fma##f, fma, (real a, real b, real c), (a, b, c))                      \
  QUIESCE_FROM_OPENCL(real, ldexp##f, ldexp, (real x, int n), (x, n))                              \
  QUIESCE_FROM_OPENCL(real, scalbn##f, ldexp, (real x, int n), (x, n))                             \
  QUIESCE_FROM_OPENCL(real, nearbyint##f, rint, (real x), (x))                                     \
  [[gnu::const]] int __spirv_ocl_ilogb(real x);                                                    \
  extern "C" {                                                                                     \
  QUIESCE_DEVICE int ilogb##f(real x) { /* For these two OpenCL may differ from the host. */       \
    return x == 0 || x != x ? -__INT_MAX__ - 1 : __spirv_ocl_ilogb(x);                             \
  }                                                                                                \
  QUIESCE_DEVICE long long llrint##f(real x) { return static_cast<long long>(rint##f(x)); }        \
  QUIESCE_DEVICE long long llround##f(real x) { return static_cast<long long>(round##f(x)); }      \
  QUIESCE_DEVICE real frexp##f(real x, int* exponent) {                                            \
    *exponent = x != 0 && __builtin_isfinite(x) ? ilogb##f(x) + 1 : 0;                             \
    return ldexp##f(x, -*exponent);                                                                \
  }                                                                                                \
  QUIESCE_DEVICE real modf##f(real x, real* whole) {                                               \
    *whole = trunc##f(x);                                                                          \
    return copysign##f(__builtin_isinf(x) ? 0 : x - *whole, x);                                    \
  }                                                                                                \
  QUIESCE_DEVICE void sincos##f(real x, real* sine, real* cosine) {                                \
    *sine = sin##f(x);                                                                             \
    *cosine = cos##f(x);                                                                           \
  }                                                                                                \
  }
                                                QUIESCE_OTHERS(double, ) QUIESCE_OTHERS(float, f)
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier,
// readability-identifier-naming)

#include <sycl/detail/gpu/library.hpp>
