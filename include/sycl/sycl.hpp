// SYCL 2020 on Quiesce. docs/sycl.md says what is supported.
#pragma once

#if __cplusplus < 202002L
#error "Quiesce's SYCL needs C++20: build with quiesce-c++, or pass -std=c++20"
#endif

#ifndef SYCL_LANGUAGE_VERSION
#define SYCL_LANGUAGE_VERSION 202012L
#endif
#define SYCL_IMPLEMENTATION_QUIESCE 1
#define SYCL_FEATURE_SET_REDUCED 1
#define SYCL_DEVICE_COPYABLE 1
#ifdef __SPIRV__
// By the section the plug-in tells them from the host's functions that clang also emits.
#define SYCL_EXTERNAL [[clang::sycl_external, gnu::section("sycl_external")]]
#else
#define SYCL_EXTERNAL
#endif
#define SYCL_EXT_INTEL_USM_ADDRESS_SPACES 2
#define SYCL_EXT_ONEAPI_BFLOAT16_MATH_FUNCTIONS 1
#define SYCL_EXT_ONEAPI_CLOCK 1
#define SYCL_EXT_ONEAPI_DEVICE_GLOBAL 1
#define SYCL_EXT_ONEAPI_DOT_ACCUMULATE 1
#define SYCL_EXT_ONEAPI_ENQUEUE_BARRIER 1
#define SYCL_EXT_ONEAPI_ENQUEUE_NATIVE_COMMAND 1
#define SYCL_EXT_ONEAPI_FREE_FUNCTION_QUERIES 1
#define SYCL_EXT_ONEAPI_GRAPH 1
#define SYCL_EXT_ONEAPI_GROUP_LOAD_STORE 1
#define SYCL_EXT_ONEAPI_LOCAL_MEMORY 1
#define SYCL_EXT_ONEAPI_MATRIX 1
#define SYCL_EXT_ONEAPI_MAX_WORK_GROUP_QUERY 1
#define SYCL_EXT_ONEAPI_NUM_COMPUTE_UNITS 1
#define SYCL_EXT_ONEAPI_PEER_ACCESS 1
#define SYCL_EXT_ONEAPI_QUEUE_PRIORITY 1
#define SYCL_EXT_ONEAPI_SUB_GROUP_MASK 1
#ifdef QUIESCE_DETAIL_SYCL_GPU
#define SYCL_EXT_ONEAPI_BACKEND_CUDA 1
#endif
#ifdef QUIESCE_DETAIL_SYCL_SPIRV
#define SYCL_BACKEND_OPENCL 1
#endif

// Build lines often have the likes of -DN=1024, and these are names of template parameters here.
#pragma push_macro("A")
#undef A
#pragma push_macro("B")
#undef B
#pragma push_macro("C")
#undef C
#pragma push_macro("F")
#undef F
#pragma push_macro("I")
#undef I
#pragma push_macro("K")
#undef K
#pragma push_macro("N")
#undef N
#pragma push_macro("T")
#undef T
#pragma push_macro("U")
#undef U
#pragma push_macro("V")
#undef V
#pragma push_macro("X")
#undef X
#pragma push_macro("Y")
#undef Y

#include <sycl/detail/builtins/all.hpp>
#include <sycl/detail/builtins/dot_accumulate.hpp>
#include <sycl/detail/common/device_copyable.hpp>
#include <sycl/detail/kernel/attributes.hpp>
#include <sycl/detail/kernel/clock.hpp>
#include <sycl/detail/kernel/group_algorithms.hpp>
#include <sycl/detail/kernel/group_load_store.hpp>
#include <sycl/detail/kernel/joint_matrix.hpp>
#include <sycl/detail/kernel/oneapi.hpp>
#include <sycl/detail/kernel/opportunistic_group.hpp>
#include <sycl/detail/kernel/sub_group_mask.hpp>
#include <sycl/detail/kernel/this_work_item.hpp>
#include <sycl/detail/memory/host_accessor.hpp>
#include <sycl/detail/memory/local_accessor.hpp>
#include <sycl/detail/queue/device_global_listing.hpp>
#include <sycl/detail/queue/graph.hpp>
#include <sycl/detail/queue/launch_queries.hpp>
#include <sycl/detail/queue/native.hpp>
#include <sycl/detail/queue/reduction.hpp>
#include <sycl/detail/queue/stream.hpp>
#include <sycl/detail/queue/usm.hpp>
#include <sycl/detail/runtime/unloading.hpp>
#include <sycl/detail/values/all.hpp>

#pragma pop_macro("A")
#pragma pop_macro("B")
#pragma pop_macro("C")
#pragma pop_macro("F")
#pragma pop_macro("I")
#pragma pop_macro("K")
#pragma pop_macro("N")
#pragma pop_macro("T")
#pragma pop_macro("U")
#pragma pop_macro("V")
#pragma pop_macro("X")
#pragma pop_macro("Y")

// Programs written for other implementations count on getting these.
#include <cassert>
#include <cfloat>
#include <cstdlib>
#include <iostream>
