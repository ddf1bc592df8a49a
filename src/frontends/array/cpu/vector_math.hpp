// The elementary functions on vectors. Most are SLEEF's, which is loaded on first use; the C
// library's libmvec has the others, and stands in if SLEEF is missing.
#pragma once

#include "frontends/array/cpu/loops.hpp"

namespace quiesce::arrays::cpu {

/// The widest vectors that the processor has: 64 with AVX-512, 32 with AVX2 and FMA, or else 16.
int vector_bytes() noexcept;

/// For a real type. Null if there is none.
loop find_vector_math(op code, dtype type) noexcept;

} // namespace quiesce::arrays::cpu
