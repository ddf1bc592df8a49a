// The header that programs include for sycl::ext::oneapi::bfloat16.
#pragma once

#include <sycl/detail/values/all.hpp>
