// The header that programs include for the math functions on bfloat16.
#pragma once

#include <sycl/detail/builtins/bfloat16_math.hpp>
