// The loops that apply one operation to a block of values, in the widest instructions that the
// processor has.
#pragma once

#include "frontends/array/types/kernel.hpp"

namespace quiesce::arrays::cpu {

/// The result may be at the address of an input of the same type, and overlaps none otherwise.
using loop = void (*)(void* result, const void* a, const void* b, const void* c,
                      std::int64_t count);

/// For a function of math/, `op::where`, `op::wrap_index`, or a search, whose `c` is the table.
loop find_loop(op code, dtype from) noexcept;
/// `c + a * b`, rounded twice as the two loops would. Null but for float32 and float64.
loop find_multiply_add(dtype type) noexcept;
loop find_conversion(dtype from, dtype to) noexcept;

} // namespace quiesce::arrays::cpu
