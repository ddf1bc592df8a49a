// The header that older programs include for bfloat16 and its math functions.
#pragma once

#include <sycl/ext/oneapi/experimental/bfloat16_math.hpp>
