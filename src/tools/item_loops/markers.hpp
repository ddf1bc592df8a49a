// The calls by which the SYCL headers speak to the pass. <sycl/detail/cpu/item_loops.hpp> declares
// them, and says what each means.
#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <optional>

namespace quiesce::item_loops {

using llvm::BasicBlock;
using llvm::CallBase;
using llvm::Function;
using llvm::Instruction;
using llvm::Value;

enum class marker : std::uint8_t {
  kernel,
  wide,
  active,
  all_present,
  id,
  items,
  frame,
  local_memory,
  object,
  wait
};

inline llvm::StringRef name_of(marker which) {
  constexpr std::array names{"quiesce_loops_kernel", "quiesce_loops_wide",
                             "quiesce_loops_active", "quiesce_loops_all_present",
                             "quiesce_loops_id",     "quiesce_loops_items",
                             "quiesce_loops_frame",  "quiesce_loops_local_memory",
                             "quiesce_loops_object", "quiesce_loops_wait"};
  return names[static_cast<std::size_t>(which)];
}

inline bool is_marker(const Value* value, marker which) {
  const auto* const call = llvm::dyn_cast<CallBase>(value);
  const Function* const callee = call ? call->getCalledFunction() : nullptr;
  return callee && callee->getName() == name_of(which);
}

inline llvm::SmallVector<CallBase*> markers_in(Function& function, marker which) {
  llvm::SmallVector<CallBase*> found;
  for (Instruction& each : instructions(function)) {
    if (is_marker(&each, which)) found.push_back(llvm::cast<CallBase>(&each));
  }
  return found;
}

inline void replace_markers(Function& function, marker which, Value* with) {
  for (CallBase* const each : markers_in(function, which)) {
    if (!each->use_empty()) each->replaceAllUsesWith(with);
    each->eraseFromParent();
  }
}

/// The argument of `marker::id`: three axes, the innermost first, and the index within the group.
enum axis : std::uint8_t { x_axis, y_axis, z_axis, linear_index };
/// The argument of `marker::wait`. Of the first three, items at a lower level go on first. The pass
/// adds the others: a cut, which no item depends on, and a step, which lockstep.hpp explains.
enum level : std::uint8_t { collective_level, sub_group_level, group_level, cut_level, step_level };

inline std::uint64_t constant_argument(const CallBase& call, unsigned number = 0) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(number))->getZExtValue();
}

/// The arguments of a function that has `marker::kernel`: the launch, the group's extents, and
/// whether the program asks for its items' places.
inline constexpr unsigned launch_argument = 0;
inline constexpr unsigned first_extent_argument = 1;
inline constexpr unsigned is_tracked_argument = 4;
inline constexpr unsigned most_items = 1024;

/// Why a kernel stays on fibers.
struct obstacle {
  std::string reason;
  const Instruction* place = nullptr;
};

} // namespace quiesce::item_loops
