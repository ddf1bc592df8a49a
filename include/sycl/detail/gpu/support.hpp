// What quiesce-c++ compiles and links into every program that has GPU kernels: the parts of the C
// and C++ libraries that kernels may call, and the call that tells the library of them.
//
// It includes no header of those libraries, because it defines what they declare.
#pragma once

#ifdef __SYCL_DEVICE_ONLY__

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier,
// readability-identifier-naming) They are weak, so a program may have its own.
#define QUIESCE_DEVICE __attribute__((device, weak))
#define QUIESCE_DEVICE_ONLY __attribute__((device))
#define QUIESCE_FROM_LIBDEVICE(result, name, parameters, arguments)                                \
  __attribute__((device)) result __nv_##name parameters;                                           \
  QUIESCE_DEVICE result name parameters { return __nv_##name arguments; }
#define QUIESCE_UNARY(name)                                                                        \
  QUIESCE_FROM_LIBDEVICE(double, name, (double x), (x))                                            \
  QUIESCE_FROM_LIBDEVICE(float, name##f, (float x), (x))
#define QUIESCE_BINARY(name, second, second_of_float)                                              \
  QUIESCE_FROM_LIBDEVICE(double, name, (double x, second y), (x, y))                               \
  QUIESCE_FROM_LIBDEVICE(float, name##f, (float x, second_of_float y), (x, y))
#define QUIESCE_TO_INTEGER(result, name)                                                           \
  QUIESCE_FROM_LIBDEVICE(result, name, (double x), (x))                                            \
  QUIESCE_FROM_LIBDEVICE(result, name##f, (float x), (x))

extern "C" {

// clang-format off
QUIESCE_UNARY(acos) QUIESCE_UNARY(acosh) QUIESCE_UNARY(asin) QUIESCE_UNARY(asinh)
QUIESCE_UNARY(atan) QUIESCE_UNARY(atanh) QUIESCE_UNARY(cbrt) QUIESCE_UNARY(ceil) QUIESCE_UNARY(cos)
QUIESCE_UNARY(cosh) QUIESCE_UNARY(erf) QUIESCE_UNARY(erfc) QUIESCE_UNARY(exp) QUIESCE_UNARY(exp10)
QUIESCE_UNARY(exp2) QUIESCE_UNARY(expm1) QUIESCE_UNARY(fabs) QUIESCE_UNARY(floor) QUIESCE_UNARY(j0)
QUIESCE_UNARY(j1) QUIESCE_UNARY(lgamma) QUIESCE_UNARY(log) QUIESCE_UNARY(log10) QUIESCE_UNARY(log1p)
QUIESCE_UNARY(log2) QUIESCE_UNARY(logb) QUIESCE_UNARY(nearbyint) QUIESCE_UNARY(rint)
QUIESCE_UNARY(round) QUIESCE_UNARY(sin) QUIESCE_UNARY(sinh) QUIESCE_UNARY(tan)
QUIESCE_UNARY(tanh) QUIESCE_UNARY(tgamma) QUIESCE_UNARY(trunc) QUIESCE_UNARY(y0) QUIESCE_UNARY(y1)
QUIESCE_BINARY(atan2, double, float) QUIESCE_BINARY(copysign, double, float)
QUIESCE_BINARY(fdim, double, float) QUIESCE_BINARY(fmax, double, float)
QUIESCE_BINARY(fmin, double, float) QUIESCE_BINARY(fmod, double, float)
QUIESCE_BINARY(nextafter, double, float)
QUIESCE_BINARY(pow, double, float) QUIESCE_BINARY(remainder, double, float)
QUIESCE_BINARY(frexp, int*, int*) QUIESCE_BINARY(ldexp, int, int) QUIESCE_BINARY(scalbn, int, int)
QUIESCE_BINARY(modf, double*, float*)
QUIESCE_TO_INTEGER(int, ilogb) QUIESCE_TO_INTEGER(long long, llrint)
QUIESCE_TO_INTEGER(long long, llround)
QUIESCE_FROM_LIBDEVICE(double, fma, (double a, double b, double c), (a, b, c))
QUIESCE_FROM_LIBDEVICE(float, fmaf, (float a, float b, float c), (a, b, c))
QUIESCE_FROM_LIBDEVICE(double, remquo, (double x, double y, int* q), (x, y, q))
QUIESCE_FROM_LIBDEVICE(float, remquof, (float x, float y, int* q), (x, y, q))
QUIESCE_FROM_LIBDEVICE(void, sincos, (double x, double* s, double* c), (x, s, c))
QUIESCE_FROM_LIBDEVICE(void, sincosf, (float x, float* s, float* c), (x, s, c))
    // clang-format on

    // libdevice's float is approximate.
    QUIESCE_DEVICE double sqrt(double x) {
  return __nvvm_sqrt_rn_d(x);
}
QUIESCE_DEVICE float sqrtf(float x) { return __nvvm_sqrt_rn_f(x); }

#define QUIESCE_HYPOT(real, f)                                                                     \
  __attribute__((device)) real __nv_hypot##f(real x, real y);                                      \
  QUIESCE_DEVICE real hypot##f(real x, real y) { /* libdevice's may overflow too soon. */          \
    const real large = fmax##f(fabs##f(x), fabs##f(y));                                            \
    return fmin##f(fabs##f(x), fabs##f(y)) < large * 0x1p-30F && x == x && y == y                  \
               ? large                                                                             \
               : __nv_hypot##f(x, y);                                                              \
  }
QUIESCE_HYPOT(double, )
QUIESCE_HYPOT(float, f)

} // extern "C"

#include <sycl/detail/gpu/library.hpp>

extern "C" {

// A kernel cannot throw or abort. It prints why it would have, and its GPU is lost.
__attribute__((device)) void __assertfail(const char* what, const char* file, unsigned line,
                                          const char* function, size_type character_size);
QUIESCE_DEVICE void __assert_fail(const char* what, const char* file, unsigned line,
                                  const char* function) {
  __assertfail(what, file, line, function, 1);
}
QUIESCE_DEVICE void abort() { __assert_fail("abort was called", "", 0, ""); }

} // extern "C"

namespace std {

#define QUIESCE_STOPS(name)                                                                        \
  QUIESCE_DEVICE void name(const char* what) { __assert_fail(what, "", 0, "std::" #name); }
QUIESCE_DEVICE void terminate() { abort(); }
QUIESCE_STOPS(__throw_domain_error)
QUIESCE_STOPS(__throw_invalid_argument)
QUIESCE_STOPS(__throw_length_error)
QUIESCE_STOPS(__throw_logic_error)
QUIESCE_STOPS(__throw_out_of_range)
QUIESCE_DEVICE void __throw_out_of_range_fmt(const char* what, ...) { __throw_out_of_range(what); }
QUIESCE_DEVICE void __glibcxx_assert_fail(const char* file, int line, const char* function,
                                          const char* what) {
  __assert_fail(what, file, static_cast<unsigned>(line), function);
}

} // namespace std
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier,
// readability-identifier-naming)

#else

extern "C" int cudaGetFuncBySymbol(void** function,
                                   const void* entry); // NOLINT(readability-identifier-naming)
extern "C" int cudaGetSymbolAddress(void** address,
                                    const void* variable); // NOLINT(readability-identifier-naming)

namespace sycl::detail {

void announce_gpu_code(const char* architectures);

namespace gpu {

[[gnu::visibility("hidden")]] int resolve(void** function, const void* entry) asm(
    "this object has GPU kernels, so link it with quiesce-c++ --gpu " QUIESCE_DETAIL_SYCL_GPU);
int resolve(void** function, const void* entry) { return cudaGetFuncBySymbol(function, entry); }

[[gnu::visibility("hidden")]] int
locate(void** address, const void* variable) asm("this object has constants for GPUs, so link it "
                                                 "with quiesce-c++ --gpu " QUIESCE_DETAIL_SYCL_GPU);
int locate(void** address, const void* variable) { return cudaGetSymbolAddress(address, variable); }

/// Before the constructors of the program's globals, which may make queues.
[[gnu::constructor(101)]] static void announce() { announce_gpu_code(QUIESCE_DETAIL_SYCL_GPU); }

} // namespace gpu
} // namespace sycl::detail

#endif
