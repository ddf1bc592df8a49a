// Writes the CUDA source of kernels. Each has one entry, `run`.
#pragma once

#include "frontends/array/types/kernel.hpp"

#include <string>

namespace quiesce::arrays::gpu {

std::string kernel_source(const kernel& work);
/// It is equal for two kernels only if their sources are, and is much quicker to make.
std::string kernel_signature(const kernel& work);

std::string scan_source(op code, dtype type);
std::string sort_source();

} // namespace quiesce::arrays::gpu
