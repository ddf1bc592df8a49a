// Makes each kernel one function, in a module of its own.
#pragma once

#include "tools/spirv_kernels/kernel.hpp"

#include <llvm/ADT/SetVector.h>

namespace quiesce::spirv_kernels {

/// Turns the calls that stop a kernel, such as a failed `assert`, into calls of
/// `quiesce_spirv_fail` with a status. Returns the reason for each status, from 1 on.
std::vector<std::string> number_failures(Module& module);

/// Inlines all that can be into the entry points, and drops the other functions.
void flatten(Module& module);
/// Folds what has become constant, and gives pointers their address spaces.
void simplify(Module& module);
/// Runs passes, named as for LLVM's opt.
void run_passes(Module& module, StringRef pipeline);

/// A module with those and all that they reach.
std::unique_ptr<Module> extract(const Module& whole, ArrayRef<const GlobalValue*> roots);

} // namespace quiesce::spirv_kernels
