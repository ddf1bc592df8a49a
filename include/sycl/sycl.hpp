// SYCL 2020 on Quiesce. docs/sycl.md says what is supported.
#pragma once

#if __cplusplus < 202002L
#error "Quiesce's SYCL needs C++20: build with quiesce-c++, or pass -std=c++20"
#endif

#define SYCL_LANGUAGE_VERSION 202012L
#define SYCL_IMPLEMENTATION_QUIESCE 1
#define SYCL_FEATURE_SET_REDUCED 1
#define SYCL_DEVICE_COPYABLE 1
#define SYCL_EXTERNAL
#define SYCL_EXT_ONEAPI_ENQUEUE_NATIVE_COMMAND 1
#define SYCL_EXT_ONEAPI_BFLOAT16_MATH_FUNCTIONS 1
#define SYCL_EXT_ONEAPI_ENQUEUE_BARRIER 1
#define SYCL_EXT_ONEAPI_LOCAL_MEMORY 1

#include <sycl/detail/builtins.hpp>
#include <sycl/detail/kernel/attributes.hpp>
#include <sycl/detail/kernel/device_copyable.hpp>
#include <sycl/detail/kernel/group_algorithms.hpp>
#include <sycl/detail/kernel/oneapi.hpp>
#include <sycl/detail/kernel/reduction.hpp>
#include <sycl/detail/kernel/stream.hpp>
#include <sycl/detail/memory/host_accessor.hpp>
#include <sycl/detail/memory/local_accessor.hpp>
#include <sycl/detail/memory/usm.hpp>
#include <sycl/detail/values.hpp>

// Programs written for other implementations count on getting these.
#include <cassert>
#include <cfloat>
#include <cstdlib>
#include <iostream>
