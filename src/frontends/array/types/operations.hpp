// The elementwise operations.
#pragma once

#include "frontends/array/types/dtype.hpp"

namespace quiesce::arrays {

/// Sets of kinds. Kernels hold a bool as a uint8.
namespace takes {
inline constexpr unsigned integers = 1;
inline constexpr unsigned reals = 2;
inline constexpr unsigned complexes = 4;
/// Only uint64.
inline constexpr unsigned words = 8;
inline constexpr unsigned ordered = integers | reals;
inline constexpr unsigned floats = reals | complexes;
inline constexpr unsigned numbers = ordered | complexes;
} // namespace takes

// Those that are a function of the same name in math/: its arity, and the kinds that it takes.
// clang-format off
#define QUIESCE_COMPUTED_OPERATIONS(X)                                                             \
  X(abs, 1, numbers) X(acos, 1, floats) X(acosh, 1, floats) X(add, 2, numbers)                     \
  X(asin, 1, floats) X(asinh, 1, floats) X(atan, 1, floats) X(atan2, 2, reals)                     \
  X(atanh, 1, floats) X(bitwise_and, 2, integers) X(bitwise_invert, 1, integers)                   \
  X(bitwise_left_shift, 2, integers) X(bitwise_or, 2, integers)                                    \
  X(bitwise_right_shift, 2, integers) X(bitwise_xor, 2, integers) X(ceil, 1, reals)                \
  X(conj, 1, complexes) X(copysign, 2, reals) X(cos, 1, floats) X(cosh, 1, floats)                 \
  X(divide, 2, floats) X(equal, 2, numbers) X(exp, 1, floats) X(expm1, 1, floats)                  \
  X(floor, 1, reals) X(floor_divide, 2, ordered) X(hypot, 2, reals) X(imag, 1, complexes)          \
  X(isfinite, 1, floats) X(isinf, 1, floats) X(isnan, 1, floats) X(less, 2, ordered)               \
  X(less_equal, 2, ordered) X(log, 1, floats) X(log10, 1, floats) X(log1p, 1, floats)              \
  X(log2, 1, floats) X(logaddexp, 2, reals) X(maximum, 2, ordered) X(minimum, 2, ordered)          \
  X(multiply, 2, numbers) X(negative, 1, numbers) X(nextafter, 2, reals)                           \
  X(not_equal, 2, numbers) X(pow, 2, numbers) X(real, 1, complexes) X(remainder, 2, ordered)       \
  X(round, 1, floats) X(sign, 1, numbers) X(signbit, 1, reals) X(sin, 1, floats)                   \
  X(sinh, 1, floats) X(sort_key, 1, ordered) X(sqrt, 1, floats) X(subtract, 2, numbers)            \
  X(bitwise_count, 1, integers) X(cbrt, 1, reals) X(exp2, 1, reals) X(exponent_of, 1, reals)       \
  X(fmod, 2, ordered) X(gcd, 2, integers) X(ldexp, 2, reals) X(random_bits, 2, words)              \
  X(fmax, 2, reals) X(fmin, 2, reals) X(cube, 1, reals) X(fourth_power, 1, reals)                   \
  X(mantissa_of, 1, reals) X(tan, 1, floats) X(tanh, 1, floats) X(trunc, 1, reals)

// Those that are rewritten as others before they reach a kernel.
#define QUIESCE_REWRITTEN_OPERATIONS(X)                                                            \
  X(greater, 2, ordered) X(greater_equal, 2, ordered) X(logical_and, 2, numbers)                   \
  X(logical_not, 1, numbers) X(logical_or, 2, numbers) X(logical_xor, 2, numbers)                  \
  X(positive, 1, numbers) X(reciprocal, 1, floats) X(square, 1, numbers)

// Those that each device has code of its own for; kernel.hpp says what they do. The arity counts
// the values that they use.
#define QUIESCE_SPECIAL_OPERATIONS(X)                                                              \
  X(constant, 0, numbers) X(copy, 1, numbers) X(gather, 1, numbers) X(load, 0, numbers)            \
  X(position, 0, integers) X(search_left, 2, ordered) X(search_right, 2, ordered)                  \
  X(where, 3, numbers) X(wrap_index, 2, integers) X(exponent, 1, integers)

#define QUIESCE_ALL_OPERATIONS(X)                                                                  \
  QUIESCE_COMPUTED_OPERATIONS(X) QUIESCE_REWRITTEN_OPERATIONS(X) QUIESCE_SPECIAL_OPERATIONS(X)
// clang-format on

#define QUIESCE_ENUMERATOR(name, arity, kinds) name,
enum class op : std::uint8_t { QUIESCE_ALL_OPERATIONS(QUIESCE_ENUMERATOR) };
#undef QUIESCE_ENUMERATOR

struct operation_info {
  std::string_view name;
  std::size_t arity;
  unsigned kinds;
};

#define QUIESCE_INFO(name, arity, kinds) operation_info{#name, arity, takes::kinds},
inline constexpr std::array all_operations{QUIESCE_ALL_OPERATIONS(QUIESCE_INFO)};
#undef QUIESCE_INFO

constexpr const operation_info& info_of(op code) noexcept {
  return all_operations[static_cast<std::size_t>(code)];
}

constexpr bool accepts(op code, dtype type) noexcept {
  const unsigned family = is_complex(type)        ? takes::complexes
                          : is_floating(type)     ? takes::reals
                          : type == dtype::uint64 ? takes::integers | takes::words
                                                  : takes::integers;
  return (info_of(code).kinds & family) != 0;
}

/// The type in which a kernel does `code` on operands of `type`.
constexpr dtype computed_in(op code, dtype type) noexcept {
  const bool is_exact =
      code == op::nextafter || code == op::copy || code == op::where || code == op::gather;
  return is_exact ? type : arithmetic_type(type);
}

/// Whether one instruction converts. Otherwise the value goes by way of float32.
constexpr bool converts_directly(dtype from, dtype to) noexcept {
  if (from == dtype::float16) return to == dtype::float32;
  return to != dtype::float16 || from == dtype::float32 || from == dtype::float64;
}

/// The type that `code` gives for operands of `type`.
constexpr dtype result_of(op code, dtype type) noexcept {
  switch (code) {
  case op::equal:
  case op::not_equal:
  case op::less:
  case op::less_equal:
  case op::isfinite:
  case op::isinf:
  case op::isnan:
  case op::signbit: return dtype::boolean;
  case op::abs:
  case op::real:
  case op::imag: return real_type(type);
  case op::bitwise_count: return dtype::uint8;
  case op::exponent_of: return dtype::int32;
  case op::sort_key: return dtype::uint64;
  case op::search_left:
  case op::search_right: return dtype::int64;
  default: return type;
  }
}

} // namespace quiesce::arrays
