// Gives lockstep to a kernel whose items pass values through memory without a barrier.
//
// SYCL does not promise lockstep, but GPUs and DPC++'s CPU device run a sub-group so, and programs
// count on it. A step is a wait that holds an item until none is at an earlier place.
#pragma once

#include "tools/item_loops/kernel.hpp"

namespace quiesce::item_loops {

/// Adds steps around volatile accesses, and where a load from local memory follows a store to
/// another place in it. Most loads of that kind are of an item's own data, so without a volatile
/// access it leaves a kernel alone that steps would make divergent.
void add_steps(kernel& to);

/// The blocks of the steps, the earliest first. Those in a loop come before all that follow it.
llvm::SmallVector<BasicBlock*> steps_in_order(Function& function);

} // namespace quiesce::item_loops
