// The kernels in a GPU's memory. Each enqueues its work and returns.
#pragma once

#include "frontends/linalg/kernels/kernels.hpp"

#include <quiesce/cuda.hpp>

#include <memory>

namespace quiesce::linalg {

/// Each loads its library on the first call. False if it is missing, or in a build without CUDA.
bool has_cublas();
/// Only the factorisations need it, and it is large enough to load only for them.
bool has_cusolver();

template <class T> std::unique_ptr<kernels<T>> kernels_on(cuda::context& gpu);

} // namespace quiesce::linalg
