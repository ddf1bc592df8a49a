// The value types of SYCL: half, bfloat16, vec and marray.
#pragma once

#include <sycl/detail/values/aliases.hpp>
#include <sycl/detail/values/bfloat16.hpp>
#include <sycl/detail/values/half.hpp>
#include <sycl/detail/values/marray.hpp>
#include <sycl/detail/values/vec.hpp>

#include <bit>

namespace sycl {

// One function under both names, so that a program may use both namespaces.
using std::bit_cast; // NOLINT(misc-unused-using-decls)

} // namespace sycl
