// What quiesce-c++ compiles and links into every program that has GPU kernels: the parts of the C
// and C++ libraries that kernels may call, and the call that tells the library of them.
//
// It includes nothing, because it defines what the libraries' headers declare.
#pragma once

#ifdef __SYCL_DEVICE_ONLY__

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier,
// readability-identifier-naming) They are weak, so a program may have its own.
#define QUIESCE_DEVICE __attribute__((device, weak))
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

using size_type = decltype(sizeof 0);

template <class Complex> __attribute__((device)) static Complex times_i(Complex z) {
  return {-__imag__ z, __real__ z};
}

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

// The rest of the real functions, and the complex ones, for one precision.
#define QUIESCE_DERIVED(real, f, mode)                                                             \
  __attribute__((device)) real __nv_hypot##f(real x, real y);                                      \
  QUIESCE_DEVICE real hypot##f(real x, real y) { /* libdevice's may overflow too soon. */          \
    const real large = fmax##f(fabs##f(x), fabs##f(y));                                            \
    return fmin##f(fabs##f(x), fabs##f(y)) < large * 0x1p-30F && x == x && y == y                  \
               ? large                                                                             \
               : __nv_hypot##f(x, y);                                                              \
  }                                                                                                \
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
