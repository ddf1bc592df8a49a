// A flat kernel, as one item runs it: its waits, and the memory that its items share.
#pragma once

#include "tools/item_loops/markers.hpp"

#include <llvm/ADT/SetVector.h>

namespace quiesce::item_loops {

using block_set = llvm::SmallSetVector<BasicBlock*, 16>;

/// A wait has a block to itself, but for phis. Its one successor has no other predecessor.
class kernel {
public:
  kernel(Function& flat, unsigned axes) : function(flat), dimensions(axes) {}

  /// Gives the waits their blocks, and the group's objects their memory.
  std::optional<obstacle> prepare();
  /// After a pass that may have joined blocks, and dropped what nothing uses.
  void refresh();
  /// Gives the result of each call that may throw a phi, which can be stored at the end of its
  /// block.
  void name_results_of_invokes();
  /// Returns the new wait. `before` is not a phi.
  CallBase* add_wait(Instruction* before, level kind);

  /// Null unless the block is that of a wait.
  static CallBase* wait_in(BasicBlock* block);
  /// The blocks that an item can run from `start` until it next waits, with those of the waits.
  static block_set region_from(BasicBlock* start);
  /// The entry, and the successor of each wait.
  llvm::SmallVector<BasicBlock*> region_starts() const;

  /// Whether it is one variable for the whole group, and not one for each item; and whether such a
  /// one starts as zeros.
  static bool is_shared(const Value* value) { return has_mark(value, shared_mark); }
  static bool is_zeroed(const Value* value) { return has_mark(value, zeroed_mark); }
  /// Whether it is the memory of the local accessors, or that of a `group_local_memory`.
  bool is_local(const Value* object) const {
    return object == local_memory || has_mark(object, programs_mark);
  }
  /// Whether it reads only the launch, or another constant.
  bool is_invariant_load(const Instruction& each) const;
  /// A call that may write memory, other than an intrinsic, a marker and one that does not return.
  static bool is_opaque_call(const Instruction& each);
  /// Whether an item may loop until another has done something, without a barrier of the group.
  bool may_spin() const;

  Function& function;
  unsigned dimensions;
  /// Null if there is none.
  CallBase* local_memory = nullptr;

private:
  static constexpr const char* shared_mark = "quiesce.shared";
  static constexpr const char* zeroed_mark = "quiesce.zeroed";
  static constexpr const char* programs_mark = "quiesce.programs";

  static bool has_mark(const Value* value, const char* mark) {
    const auto* const variable = llvm::dyn_cast<llvm::AllocaInst>(value);
    return variable && variable->hasMetadata(mark);
  }
  std::optional<obstacle> make_objects();
  void isolate_waits();
};

} // namespace quiesce::item_loops
