// The short names of scalar, vec and marray types, with those of SYCL 1.2.1 and of OpenCL.
#pragma once

#include <sycl/detail/values/half.hpp>
#include <sycl/detail/values/marray.hpp>
#include <sycl/detail/values/vec.hpp>

namespace sycl {

using byte = std::uint8_t;
using schar = signed char;
using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned int;
using ulong = unsigned long;
using longlong = long long;
using ulonglong = unsigned long long;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define QUIESCE_SIZES(name, row, type)                                                             \
  using name##2 = row<type, 2>;                                                                    \
  using name##3 = row<type, 3>;                                                                    \
  using name##4 = row<type, 4>;                                                                    \
  using name##8 = row<type, 8>;                                                                    \
  using name##16 = row<type, 16>;
#define QUIESCE_ALIASES(name, type)                                                                \
  QUIESCE_SIZES(name, vec, type)                                                                   \
  QUIESCE_SIZES(m##name, marray, type)                                                             \
  QUIESCE_SIZES(cl_##name, vec, type)                                                              \
  using cl_##name = type;                                                                          \
  namespace opencl {                                                                               \
  using cl_##name = type;                                                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

QUIESCE_ALIASES(char, std::int8_t)
QUIESCE_ALIASES(uchar, std::uint8_t)
QUIESCE_ALIASES(short, std::int16_t)
QUIESCE_ALIASES(ushort, std::uint16_t)
QUIESCE_ALIASES(int, std::int32_t)
QUIESCE_ALIASES(uint, std::uint32_t)
QUIESCE_ALIASES(long, std::int64_t)
QUIESCE_ALIASES(ulong, std::uint64_t)
QUIESCE_ALIASES(half, half)
QUIESCE_ALIASES(float, float)
QUIESCE_ALIASES(double, double)
QUIESCE_SIZES(schar, vec, schar)
QUIESCE_SIZES(longlong, vec, longlong)
QUIESCE_SIZES(ulonglong, vec, ulonglong)
QUIESCE_SIZES(mbool, marray, bool)

#undef QUIESCE_ALIASES
#undef QUIESCE_SIZES

using cl_bool = bool;
namespace opencl {
using cl_bool = bool;
} // namespace opencl

} // namespace sycl
