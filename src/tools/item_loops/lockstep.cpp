#include "tools/item_loops/lockstep.hpp"

#include "tools/item_loops/divergence.hpp"
#include "tools/item_loops/regions.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

namespace quiesce::item_loops {
namespace {

struct shared_access {
  Instruction* at;
  const Value* address;
  bool writes;
};
using shared_accesses = llvm::MapVector<BasicBlock*, llvm::SmallVector<shared_access>>;
using step_places = llvm::SmallSetVector<Instruction*, 16>;

/// Those to local memory, and the volatile ones to any memory but the item's own.
shared_accesses find_accesses(const kernel& in) {
  shared_accesses found;
  for (Instruction& each : instructions(in.function)) {
    const auto add = [&](const Value* address, bool writes) {
      llvm::SmallVector<const Value*> objects;
      llvm::getUnderlyingObjects(address, objects, nullptr, 0);
      if (llvm::any_of(objects, [&](const Value* object) {
            return in.is_local(object) ||
                   (each.isVolatile() && !llvm::isa<llvm::AllocaInst>(object));
          })) {
        found[each.getParent()].push_back({&each, address, writes});
      }
    };
    if (const auto* const copy = llvm::dyn_cast<llvm::MemTransferInst>(&each))
      add(copy->getRawSource(), false);
    if (const auto* const fill = llvm::dyn_cast<llvm::MemIntrinsic>(&each))
      add(fill->getRawDest(), true);
    if (const Value* const address = llvm::getLoadStorePointerOperand(&each);
        address && !each.isAtomic()) {
      add(address, llvm::isa<llvm::StoreInst>(each));
    }
  }
  return found;
}

/// The blocks that an item can enter from the end of this one until it next waits.
block_set blocks_after(BasicBlock* block) {
  block_set found;
  for (BasicBlock* const next : successors(block)) found.insert_range(kernel::region_from(next));
  return found;
}

/// The place for an access's step: as far out of its conditions as no store is passed, since a step
/// that all items take is the cheapest.
Instruction* place_before(Instruction* access, const shared_accesses& all) {
  for (const shared_access& each : all.find(access->getParent())->second) {
    if (each.at == access) break;
    if (each.writes || !llvm::isa<llvm::LoadInst>(access)) return access;
  }
  Instruction* place = access;
  while (BasicBlock* const before = place->getParent()->getSinglePredecessor()) {
    if (kernel::wait_in(before) || !llvm::isa<llvm::BranchInst>(before->getTerminator())) break;
    place = before->getTerminator();
    if (all.contains(before)) break;
  }
  return place;
}

/// The accesses that might otherwise come too early for another item's.
step_places find_hazards(const shared_accesses& all) {
  llvm::DenseMap<BasicBlock*, llvm::SmallVector<shared_access>> before;
  for (const auto& [block, accesses] : all) {
    for (BasicBlock* const later : blocks_after(block)) before[later].append(accesses);
  }
  step_places places;
  for (const auto& [block, accesses] : all) {
    llvm::SmallVector<shared_access> earlier = before.lookup(block);
    for (const shared_access& each : accesses) {
      // A plain store stays with the loads before it, so that no update is lost.
      const auto is_hazard = [&](const shared_access& first) {
        if (each.at->isVolatile() && first.at->isVolatile()) return first.writes || each.writes;
        return first.writes && !each.writes && first.address != each.address;
      };
      if (llvm::any_of(earlier, is_hazard)) {
        places.insert(each.at);
        earlier.clear();
      }
      earlier.push_back(each);
    }
  }
  return places;
}

/// An item that skips a step must not overtake those that wait there, nor begin a loop's next trip.
void add_meeting_places(Function& function, const shared_accesses& all, step_places& places) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  for (std::size_t next = 0; next < places.size(); ++next) {
    BasicBlock* const block = places[next]->getParent();
    const block_set later = blocks_after(block);
    for (const auto& [each, accesses] : all) {
      if (later.contains(each) && (later.contains(block) || !dominators.dominates(block, each)))
        places.insert(place_before(accesses.front().at, all));
    }
    for (const llvm::Loop* loop = loops.getLoopFor(block); loop; loop = loop->getParentLoop()) {
      for (BasicBlock* const latch : predecessors(loop->getHeader())) {
        if (loop->contains(latch) && later.contains(loop->getHeader()))
          places.insert(latch->getTerminator());
      }
    }
  }
}

} // namespace

void add_steps(kernel& to) {
  const shared_accesses all = find_accesses(to);
  step_places places;
  bool is_meant = false;
  for (Instruction* const each : find_hazards(all)) {
    is_meant = is_meant || each->isVolatile();
    places.insert(place_before(each, all));
  }
  if (places.empty()) return;
  add_meeting_places(to.function, all, places);
  const bool fits =
      places.size() + markers_in(to.function, marker::wait).size() <= most_divergent_waits;
  if (!fits && !is_meant) return;
  const bool may_diverge = fits && (is_meant || !divergence(to).is_convergent());
  llvm::SmallVector<CallBase*> steps;
  for (Instruction* const each : places) steps.push_back(to.add_wait(each, step_level));
  if (may_diverge || divergence(to).is_convergent()) return;
  for (CallBase* const each : steps) each->eraseFromParent();
}

llvm::SmallVector<BasicBlock*> steps_in_order(Function& function) {
  const llvm::LoopInfo loops{llvm::DominatorTree(function)};
  llvm::SmallPtrSet<BasicBlock*, 32> seen;
  llvm::SmallVector<BasicBlock*> steps;
  const auto visit = [&](const auto& self, BasicBlock* block) -> void {
    if (!seen.insert(block).second) return;
    llvm::SmallVector<BasicBlock*> later;
    if (loops.isLoopHeader(block)) loops.getLoopFor(block)->getExitBlocks(later);
    llvm::append_range(later, llvm::reverse(successors(block)));
    for (BasicBlock* const each : later) self(self, each);
    const CallBase* const wait = kernel::wait_in(block);
    if (wait && constant_argument(*wait) == step_level) steps.push_back(block);
  };
  visit(visit, &function.getEntryBlock());
  std::ranges::reverse(steps);
  return steps;
}

} // namespace quiesce::item_loops
