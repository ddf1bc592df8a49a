// A device's own approximations. Only the passes for devices have them.
#pragma once

#ifdef __SPIRV__

namespace sycl::detail::approximate {

// OpenCL C's built-in functions, by their mangled names.
[[gnu::const]] float divide(float x, float y) noexcept asm("_Z13native_divideff");
[[gnu::const]] float sqrt(float x) noexcept asm("_Z11native_sqrtf");
[[gnu::const]] float rsqrt(float x) noexcept asm("_Z5rsqrtf");
[[gnu::const]] float sin(float x) noexcept asm("_Z10native_sinf");
[[gnu::const]] float cos(float x) noexcept asm("_Z10native_cosf");
[[gnu::const]] float tan(float x) noexcept asm("_Z10native_tanf");
[[gnu::const]] float exp2(float x) noexcept asm("_Z11native_exp2f");
[[gnu::const]] float exp(float x) noexcept asm("_Z10native_expf");
[[gnu::const]] float exp10(float x) noexcept asm("_Z12native_exp10f");
[[gnu::const]] float log2(float x) noexcept asm("_Z11native_log2f");
[[gnu::const]] float log(float x) noexcept asm("_Z10native_logf");
[[gnu::const]] float log10(float x) noexcept asm("_Z12native_log10f");
[[gnu::const]] float powr(float x, float y) noexcept asm("_Z11native_powrff");

} // namespace sycl::detail::approximate

#elif defined(__SYCL_DEVICE_ONLY__)

#ifdef QUIESCE_DETAIL_SYCL_FLUSH
#define QUIESCE_APPROXIMATE(name) __nvvm_##name##_approx_ftz_f
#else
#define QUIESCE_APPROXIMATE(name) __nvvm_##name##_approx_f
#endif

#pragma clang force_cuda_host_device begin
namespace sycl::detail::approximate {

inline float divide(float x, float y) noexcept { return QUIESCE_APPROXIMATE(div)(x, y); }
inline float sqrt(float x) noexcept { return QUIESCE_APPROXIMATE(sqrt)(x); }
inline float rsqrt(float x) noexcept { return QUIESCE_APPROXIMATE(rsqrt)(x); }
inline float sin(float x) noexcept { return QUIESCE_APPROXIMATE(sin)(x); }
inline float cos(float x) noexcept { return QUIESCE_APPROXIMATE(cos)(x); }
inline float tan(float x) noexcept { return divide(sin(x), cos(x)); }
inline float exp2(float x) noexcept { return QUIESCE_APPROXIMATE(ex2)(x); }
inline float exp(float x) noexcept { return exp2(x * 1.442695041F); }
inline float exp10(float x) noexcept { return exp2(x * 3.321928095F); }
inline float log2(float x) noexcept { return QUIESCE_APPROXIMATE(lg2)(x); }
inline float log(float x) noexcept { return log2(x) * 0.693147181F; }
inline float log10(float x) noexcept { return log2(x) * 0.301029996F; }
inline float powr(float x, float y) noexcept { return exp2(y * log2(x)); }

} // namespace sycl::detail::approximate
#pragma clang force_cuda_host_device end

#undef QUIESCE_APPROXIMATE

#endif
