#include "frontends/array/cpu/vector_math.hpp"

#include "frontends/array/math/real.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace quiesce::arrays::cpu {

#ifdef __x86_64__
namespace {

struct vector_function {
  op code;
  /// SLEEF's bounds on the error, in tenths of a unit in the last place.
  const char* float_error;
  const char* double_error;
  /// Past this magnitude SLEEF promises nothing, and `exact` takes over.
  double float_limit = 0;
  double double_limit = 0;
  double (*exact)(double) = nullptr;
};

using scalar_function = double (*)(double, double);

/// For doubles, SLEEF overflows a little too early in these, so each infinity is computed again by
/// the C library.
constexpr scalar_function judge_of_overflow(op code) noexcept {
  if (code == op::exp) return [](double x, double) { return math::exp(x); };
  if (code == op::pow) return math::pow<double>;
  return nullptr;
}

[[gnu::target("avx2")]] bool has_infinity(__m256d z) noexcept {
  const __m256d size = _mm256_andnot_pd(_mm256_set1_pd(-0.0), z);
  return _mm256_movemask_pd(_mm256_cmp_pd(size, _mm256_set1_pd(HUGE_VAL), _CMP_EQ_OQ)) != 0;
}
[[gnu::target("avx512f")]] bool has_infinity(__m512d z) noexcept {
  return _mm512_cmp_pd_mask(_mm512_abs_pd(z), _mm512_set1_pd(HUGE_VAL), _CMP_EQ_OQ) != 0;
}

/// Writes `count` results to `out`, which may be where an input is.
[[gnu::cold, gnu::noinline]] void store_judged(scalar_function judge, const double* results,
                                               double* out, const double* a, const double* b,
                                               std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i)
    out[i] = math::isinf(results[i]) ? judge(a[i], b[i]) : results[i];
}

constexpr std::array<vector_function, 23> vector_functions{{
    {op::acos, "35", "10"},
    {op::acosh, "10", "10", 1e19, 1e154, math::acosh<double>},
    {op::asin, "35", "10"},
    {op::asinh, "10", "10", 1e19, 1e154, math::asinh<double>},
    {op::atan, "35", "10"},
    {op::atan2, "35", "10"},
    {op::atanh, "10", "10"},
    {op::cbrt, "10", "10"},
    {op::cos, "35", "10"},
    {op::cosh, "35", "35", 88, 709, math::cosh<double>},
    {op::exp, "10", "10"},
    {op::exp2, "10", "10"},
    {op::expm1, "10", "10"},
    {op::hypot, "05", "05"},
    {op::log, "35", "10"},
    {op::log10, "10", "10"},
    {op::log1p, "10", "10", 1e38, 1e307, math::log1p<double>},
    {op::log2, "35", "10"},
    {op::pow, "10", "10"},
    {op::sin, "35", "10"},
    {op::sinh, "35", "35", 88, 709, math::sinh<double>},
    {op::tan, "35", "10"},
    {op::tanh, "35", "35"},
}};

/// Set before any loop that uses one is handed out.
constinit std::array<std::array<void*, 2>, vector_functions.size()> vector_symbols{};

// A function that takes a vector has to be compiled for it. NOLINTBEGIN(bugprone-macro-parentheses)
#define QUIESCE_DEFINE_CALLER(name, instructions, bytes)                                           \
  template <class T>                                                                               \
  [[gnu::target(instructions)]] void name(void* symbol, bool binary, scalar_function judge,        \
                                          T* out, const T* a, const T* b, std::int64_t count) {    \
    using vector [[gnu::vector_size(bytes)]] = T;                                                  \
    constexpr std::int64_t lanes = bytes / sizeof(T);                                              \
    for (std::int64_t i = 0; i < count; i += lanes) {                                              \
      vector x;                                                                                    \
      vector y;                                                                                    \
      std::memcpy(&x, a + i, bytes);                                                               \
      std::memcpy(&y, b + i, bytes);                                                               \
      const vector z = binary ? reinterpret_cast<vector (*)(vector, vector)>(symbol)(x, y)         \
                              : reinterpret_cast<vector (*)(vector)>(symbol)(x);                   \
      if constexpr (sizeof(T) == 8) {                                                              \
        if (judge && has_infinity(z)) {                                                            \
          using results_type = std::array<T, lanes>;                                               \
          const auto results = __builtin_bit_cast(results_type, z);                                \
          store_judged(judge, results.data(), out + i, a + i, b + i, lanes);                       \
          continue;                                                                                \
        }                                                                                          \
      }                                                                                            \
      std::memcpy(out + i, &z, bytes);                                                             \
    }                                                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)
QUIESCE_DEFINE_CALLER(call_avx2, "avx2", 32)
QUIESCE_DEFINE_CALLER(call_avx512, "avx512f", 64)
#undef QUIESCE_DEFINE_CALLER

/// The last vector is padded, so that a value's result does not depend on its place.
template <class T>
void call_in_vectors(void* symbol, bool binary, scalar_function judge, T* out, const T* a,
                     const T* b, std::int64_t count) {
  const auto call = vector_bytes() == 64 ? call_avx512<T> : call_avx2<T>;
  const std::int64_t rest = count & ((vector_bytes() / std::int64_t{sizeof(T)}) - 1);
  const std::int64_t whole = count - rest;
  if (!binary) b = a;
  call(symbol, binary, judge, out, a, b, whole);
  if (rest == 0) return;
  std::array<T, 64 / sizeof(T)> x{};
  std::array<T, 64 / sizeof(T)> y{};
  std::copy_n(a + whole, rest, x.data());
  std::copy_n(b + whole, rest, y.data());
  call(symbol, binary, judge, x.data(), x.data(), y.data(), rest);
  std::copy_n(x.data(), rest, out + whole);
}

template <class T>
[[gnu::target("avx2"), gnu::noinline]] void run_function(std::size_t index, T* out, const T* a,
                                                         const T* b, std::int64_t count) {
  const vector_function& function = vector_functions[index];
  void* const symbol = vector_symbols[index][sizeof(T) / 8];
  const auto limit = static_cast<T>(sizeof(T) == 4 ? function.float_limit : function.double_limit);
  int beyond = 0;
  for (std::int64_t i = 0; i < (function.exact ? count : 0); ++i) beyond |= math::abs(a[i]) > limit;
  const scalar_function judge = sizeof(T) == 8 ? judge_of_overflow(function.code) : nullptr;
  if (beyond == 0)
    return call_in_vectors(symbol, info_of(function.code).arity == 2, judge, out, a, b, count);
  for (std::int64_t first = 0, last = 0; first < count; first = last + 1) {
    for (last = first; last < count && !(math::abs(a[last]) > limit);) ++last;
    call_in_vectors(symbol, false, judge, out + first, a + first, b, last - first);
    if (last < count) out[last] = static_cast<T>(function.exact(a[last]));
  }
}

template <class T, std::size_t Index>
void vector_loop(void* result, const void* a, const void* b, const void*, std::int64_t count) {
  run_function(Index, static_cast<T*>(result), static_cast<const T*>(a), static_cast<const T*>(b),
               count);
}

/// The C library's vector functions are within 4 units, and for these 1.3 to 2 times as fast as
/// SLEEF's.
constexpr bool is_quicker_in_libmvec(op code, bool is_double) noexcept {
  return code == op::acosh || code == op::asinh || code == op::atanh || code == op::expm1 ||
         code == op::log1p || code == op::pow ||
         (is_double && (code == op::exp || code == op::log));
}

void* find_symbol(const vector_function& function, bool is_double) {
  static void* const sleef = dlopen("libsleef.so.3", RTLD_NOW | RTLD_LOCAL);
  static void* const libmvec = dlopen("libmvec.so.1", RTLD_NOW | RTLD_LOCAL);
  const auto in = [](void* library, const std::string& name) {
    return library ? dlsym(library, name.c_str()) : nullptr;
  };
  const auto [name, arity, kinds] = info_of(function.code);
  const bool is_avx512 = vector_bytes() == 64;
  const int lanes = vector_bytes() / (is_double ? 8 : 4);
  void* const sleefs =
      in(sleef, fmt::format("Sleef_{}{}{}_u{}{}", name, is_double ? 'd' : 'f', lanes,
                            is_double ? function.double_error : function.float_error,
                            is_avx512 ? "avx512f" : "avx2"));
  void* const libmvecs =
      in(libmvec, fmt::format("_ZGV{}N{}{}_{}{}", is_avx512 ? 'e' : 'd', lanes,
                              std::string(arity, 'v'), name, is_double ? "" : "f"));
  return !sleefs || (libmvecs && is_quicker_in_libmvec(function.code, is_double)) ? libmvecs
                                                                                  : sleefs;
}

using vector_table = std::array<std::array<loop, 2>, all_operations.size()>;

template <std::size_t... Index> vector_table load_loops(std::index_sequence<Index...>) {
  constexpr std::array loops{
      std::array<loop, 2>{vector_loop<float, Index>, vector_loop<double, Index>}...};
  vector_table found{};
  for (std::size_t i = 0; vector_bytes() >= 32 && i < vector_functions.size(); ++i) {
    for (const std::size_t is_double : {0U, 1U}) {
      vector_symbols[i][is_double] = find_symbol(vector_functions[i], is_double != 0);
      if (vector_symbols[i][is_double])
        found[static_cast<std::size_t>(vector_functions[i].code)][is_double] = loops[i][is_double];
    }
  }
  return found;
}

} // namespace

int vector_bytes() noexcept {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 16;
  const bool has_avx512 = __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return has_avx512 ? 64 : 32;
}

loop find_vector_math(op code, dtype type) noexcept {
  static const vector_table loops = load_loops(std::make_index_sequence<vector_functions.size()>());
  return loops[static_cast<std::size_t>(code)][type == dtype::float64 ? 1 : 0];
}
#else
int vector_bytes() noexcept { return 16; }
loop find_vector_math(op, dtype) noexcept { return nullptr; }
#endif

} // namespace quiesce::arrays::cpu
