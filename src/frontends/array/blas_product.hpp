// Products by BLAS or cuBLAS, on the arrays where they are.
#pragma once

#include "frontends/array/storage/storage.hpp"

namespace quiesce::arrays {

/// The operands are stacks of one shape but for the last two dimensions, and of one floating type,
/// on one device. No extent is zero. Nothing is returned if their strides or sizes do not suit
/// BLAS, or a limit on memory leaves no room for it.
std::optional<array> blas_product(const array& a, const array& b);
/// The matrix product of two vectors, or of small matrices and vectors that BLAS takes, on the CPU.
/// Nothing for any other operands, bad ones too.
std::optional<array> small_product(const array& a, const array& b);

} // namespace quiesce::arrays
