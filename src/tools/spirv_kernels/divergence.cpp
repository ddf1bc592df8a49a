#include "tools/spirv_kernels/divergence.hpp"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

namespace quiesce::spirv_kernels {
namespace {

bool calls(const Instruction& each, StringRef part_of_name) {
  const auto* const call = dyn_cast<CallBase>(&each);
  return call && call->getCalledOperand()->getName().contains(part_of_name);
}

/// Whether items may get different results from the same operands.
bool is_own(const Instruction& each) {
  return isa<AllocaInst>(each) || each.isAtomic() || calls(each, "get_local_id") ||
         calls(each, "get_global_id") || calls(each, "sub_group_shuffle");
}

class divergence {
public:
  explicit divergence(Function& entry) : joins_(entry) {
    for (const Instruction& each : instructions(entry)) {
      if (is_own(each)) add(each);
    }
    while (!next_.empty()) {
      const Instruction& each = *next_.pop_back_val();
      for (const User* const user : each.users()) add(*cast<Instruction>(user));
      if (each.getNumOperands() > 0 && each.isTerminator()) part_at(*each.getParent());
    }
  }

  bool is_reached_apart(const Instruction& each) const { return apart_.contains(each.getParent()); }

private:
  void add(const Instruction& each) {
    if (varying_.insert(&each).second) next_.push_back(&each);
  }

  /// All that is between a branch and the block where its ways meet again.
  void part_at(const BasicBlock& fork) {
    const DomTreeNode* const node = joins_.getNode(&fork);
    const BasicBlock* const join = node && node->getIDom() ? node->getIDom()->getBlock() : nullptr;
    if (succ_size(&fork) < 2) return;
    if (join) {
      for (const PHINode& each : join->phis()) add(each);
    }
    SmallPtrSet<const BasicBlock*, 16> seen{join};
    for (SmallVector<const BasicBlock*> left(successors(&fork)); !left.empty();) {
      const BasicBlock* const block = left.pop_back_val();
      if (!seen.insert(block).second) continue;
      apart_.insert(block);
      for (const Instruction& each : *block) add(each);
      append_range(left, successors(block));
    }
  }

  PostDominatorTree joins_;
  SmallPtrSet<const Instruction*, 32> varying_;
  SmallVector<const Instruction*> next_;
  SmallPtrSet<const BasicBlock*, 16> apart_;
};

} // namespace

bool sub_groups_may_part(Function& entry) {
  // The items that stop have failed anyway, so a copy without those ways is what counts.
  ValueToValueMapTy copies;
  Function& copy = *CloneFunction(&entry, copies);
  for (BranchInst* const each : all_of_kind<BranchInst>(copy)) {
    for (unsigned way = 0; way < 2 && each->isConditional(); ++way) {
      const bool stops = isa<UnreachableInst>(each->getSuccessor(way)->getTerminator());
      if (stops) each->setCondition(ConstantInt::getBool(entry.getContext(), way != 0));
    }
  }
  removeUnreachableBlocks(copy);
  const divergence found(copy);
  const bool may_part = any_of(instructions(copy), [&](const Instruction& each) {
    return calls(each, "quiesce_spirv_lanes") && found.is_reached_apart(each);
  });
  copy.eraseFromParent();
  return may_part;
}

} // namespace quiesce::spirv_kernels
