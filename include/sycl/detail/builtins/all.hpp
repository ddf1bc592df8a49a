// The built-in functions of SYCL, for scalars, vecs, swizzles and marrays.
#pragma once

#include <sycl/detail/builtins/bfloat16_math.hpp>
#include <sycl/detail/builtins/common.hpp>
#include <sycl/detail/builtins/geometric.hpp>
#include <sycl/detail/builtins/integer.hpp>
#include <sycl/detail/builtins/math.hpp>
#include <sycl/detail/builtins/native.hpp>
#include <sycl/detail/builtins/relational.hpp>
#include <sycl/detail/builtins/two_results.hpp>
