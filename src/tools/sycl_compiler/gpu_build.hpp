// Builds for GPUs with stock clang.
//
// clang compiles each source as CUDA, once for the host and once for each architecture.
// `--hipstdpar` lets a GPU's pass emit functions that have no annotation, so it emits them all; the
// linker then keeps only what the kernels reach, and what is left is checked.
#pragma once

#include "tools/sycl_compiler/installation.hpp"

namespace quiesce::wrapper {

/// Returns the exit status. `libraries` are the options that link Quiesce.
int build_for_gpus(const request& asked, const installation& quiesce, const words& libraries);

} // namespace quiesce::wrapper
