// The elementary functions on vectors. They are SLEEF's, which is loaded on first use; without it
// the C library does the work.
#pragma once

#include "array/cpu/loops.hpp"

namespace quiesce::arrays::cpu {

/// The widest vectors that the processor has: 64 with AVX-512, 32 with AVX2 and FMA, or else 16.
int vector_bytes() noexcept;

/// For a real type. Null if there is none.
loop find_vector_math(op code, dtype type) noexcept;

} // namespace quiesce::arrays::cpu
