// Programs include this wherever they are compiled for NVIDIA's GPUs.
#pragma once

#include <sycl/sycl.hpp>

namespace sycl::ext::oneapi::experimental::cuda {

/// A load of memory that the kernel does not write. It is an ordinary one: from sm_70 on, both
/// kinds go through the same cache.
template <class T> T ldg(const T* address) { return *address; }

} // namespace sycl::ext::oneapi::experimental::cuda
