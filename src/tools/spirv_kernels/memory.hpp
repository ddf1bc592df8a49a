// Makes a kernel's use of memory plain.
//
// A pointer in SPIR-V has the type of what it points to, and LLVM's has none. The code generator
// guesses those types, and goes wrong when C++ sees the same bytes in two ways. It does not when
// every variable is an array of words, an address is counted in bytes or numbers, and every access
// is of one number.
#pragma once

#include "tools/spirv_kernels/kernel.hpp"

namespace quiesce::spirv_kernels {

/// Turns copies, fills, and the loads and stores of whole structures into those of numbers.
void split_accesses(Function& entry);

/// After the last of LLVM's passes, which would undo it. It may give the kernel an obstacle.
void make_memory_plain(Function& entry, kernel& described);

} // namespace quiesce::spirv_kernels
