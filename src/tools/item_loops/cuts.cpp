#include "tools/item_loops/cuts.hpp"

#include "tools/item_loops/divergence.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace quiesce::item_loops {
namespace {

/// Each try analyses the kernel again.
constexpr std::size_t most_tries = 24;

/// Adds a cut, and takes it out again unless the kernel stays convergent and `is_good`.
template <class Good> CallBase* try_cut(kernel& in, Instruction* before, Good is_good) {
  CallBase* const cut = in.add_wait(before, cut_level);
  if (const divergence found(in); found.is_convergent() && is_good(found)) return cut;
  cut->eraseFromParent();
  return nullptr;
}

bool is_x(const Value* value) {
  while (llvm::isa<llvm::ZExtInst, llvm::SExtInst>(value))
    value = llvm::cast<Instruction>(value)->getOperand(0);
  return is_marker(value, marker::id) && constant_argument(*llvm::cast<CallBase>(value)) == x_axis;
}

llvm::SmallSetVector<Value*, 32> dependents_of_x(Function& function) {
  llvm::SmallSetVector<Value*, 32> found;
  for (CallBase* const each : markers_in(function, marker::id)) {
    if (is_x(each)) found.insert(each);
  }
  for (std::size_t next = 0; next < found.size(); ++next) found.insert_range(found[next]->users());
  return found;
}

/// A loop is better left to each item if the item walks through memory of its own in it, or if the
/// loop over the items would not vectorise either.
bool gains_from_interchange(const llvm::Loop& loop, llvm::ScalarEvolution& evolution,
                            const llvm::SmallSetVector<Value*, 32>& by_x) {
  for (BasicBlock* const block : loop.blocks()) {
    for (Instruction& each : *block) {
      const bool is_call = llvm::isa<CallBase>(each) &&
                           !llvm::cast<CallBase>(each).getIntrinsicID() &&
                           !is_marker(&each, marker::id);
      if (is_call || each.isAtomic()) return false;
      Value* const address = llvm::getLoadStorePointerOperand(&each);
      if (!address) continue;
      Value* const object = llvm::getUnderlyingObject(address, 0);
      if (llvm::isa<llvm::AllocaInst>(object) && !kernel::is_shared(object)) return false;
      const auto* const walk = llvm::dyn_cast<llvm::SCEVAddRecExpr>(evolution.getSCEV(address));
      if (walk && walk->getLoop() == &loop && by_x.contains(address) &&
          walk->getStepRecurrence(evolution) ==
              evolution.getStoreSizeOfExpr(evolution.getEffectiveSCEVType(address->getType()),
                                           llvm::getLoadStoreType(&each))) {
        return false;
      }
    }
  }
  return true;
}

/// A cut in a loop that all items run equally often puts the loop over the items inside it.
void interchange_loops(kernel& in, llvm::FunctionAnalysisManager& analyses) {
  analyses.invalidate(in.function, llvm::PreservedAnalyses::none());
  auto& evolution = analyses.getResult<llvm::ScalarEvolutionAnalysis>(in.function);
  const auto by_x = dependents_of_x(in.function);
  struct candidate {
    Instruction* start;
    Instruction* exit;
  };
  llvm::SmallVector<candidate> candidates;
  for (const llvm::Loop* const loop :
       analyses.getResult<llvm::LoopAnalysis>(in.function).getLoopsInPreorder()) {
    if (loop->isInnermost() && loop->getExitingBlock() && candidates.size() < most_tries &&
        gains_from_interchange(*loop, evolution, by_x)) {
      candidates.push_back(
          {&*loop->getHeader()->getFirstInsertionPt(), loop->getExitingBlock()->getTerminator()});
    }
  }
  for (const candidate& each : candidates)
    try_cut(in, each.start, [&](const divergence& found) { return found.is_uniform(each.exit); });
}

/// Writes `i = first; i += step` as `first + sum`. If only `first` differs among the items, the sum
/// is uniform, and addresses stay functions of the ids.
void split_inductions(kernel& in) {
  const divergence found(in);
  for (BasicBlock& block : in.function) {
    if (!found.leads_to_wait(&block) || found.is_conditional(&block)) continue;
    for (llvm::PHINode& each : llvm::make_early_inc_range(block.phis())) {
      llvm::BinaryOperator* next = nullptr;
      Value* first = nullptr;
      Value* step = nullptr;
      if (!each.getType()->isIntegerTy() ||
          !llvm::matchSimpleRecurrence(&each, next, first, step) ||
          next->getOpcode() != Instruction::Add || found.is_uniform(first) ||
          !found.is_uniform(step)) {
        continue;
      }
      // Only then is it there for the sum in every trip.
      const auto* const made = llvm::dyn_cast<Instruction>(first);
      if (!llvm::DominatorTree(in.function).properlyDominates(made->getParent(), &block)) continue;
      llvm::IRBuilder<> at(&each);
      llvm::PHINode* const sum = at.CreatePHI(each.getType(), 2);
      Value* const next_sum = llvm::IRBuilder<>(next).CreateAdd(sum, step);
      for (unsigned i = 0; i < 2; ++i) {
        const bool is_next = each.getIncomingValue(i) == next;
        sum->addIncoming(is_next ? next_sum : llvm::Constant::getNullValue(each.getType()),
                         each.getIncomingBlock(i));
      }
      BasicBlock* const body = kernel::wait_in(&block) ? block.getSingleSuccessor() : &block;
      each.replaceAllUsesWith(
          llvm::IRBuilder<>(body, body->getFirstInsertionPt()).CreateAdd(first, sum));
      each.eraseFromParent();
    }
  }
}

/// A uniform branch that chooses among waits then comes between two loops, and not inside one.
void cut_after_uniform_branches(kernel& in) {
  const divergence found(in);
  llvm::SmallVector<std::pair<BasicBlock*, BasicBlock*>> edges;
  for (BasicBlock& block : in.function) {
    const auto* const branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
    if (!branch || !branch->isConditional() || !found.has_uniform_branch(&block) ||
        !llvm::all_of(successors(&block),
                      [&](BasicBlock* next) { return found.may_return_from(next); })) {
      continue;
    }
    const bool may_end = !llvm::all_of(successors(&block),
                                       [&](BasicBlock* next) { return found.leads_to_wait(next); });
    if ((!may_end && found.join_of(&block)) || branch->getSuccessor(0) == branch->getSuccessor(1))
      continue;
    for (BasicBlock* const next : successors(&block)) {
      if (!kernel::wait_in(next)) edges.emplace_back(&block, next);
    }
  }
  llvm::SmallVector<Instruction*> places;
  for (const auto& [from, to] : edges) {
    BasicBlock* const between = to->getSinglePredecessor() ? to : llvm::SplitEdge(from, to);
    places.push_back(&*between->getFirstInsertionPt());
  }
  for (Instruction* const each : places) in.add_wait(each, cut_level);
}

/// An `if` on x, and the block in which its two ways meet.
struct test_of_x {
  llvm::BranchInst* branch;
  llvm::CmpInst::Predicate below;
  Value* x;
  Value* limit;
  BasicBlock* body;
  BasicBlock* rest;
};

std::optional<test_of_x> test_in(BasicBlock& block) {
  using compare = llvm::CmpInst;
  auto* const branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
  const auto* const test = branch && branch->isConditional()
                               ? llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition())
                               : nullptr;
  if (!test) return {};
  const bool is_swapped = !is_x(test->getOperand(0));
  test_of_x found{branch,
                  is_swapped ? test->getSwappedPredicate() : test->getPredicate(),
                  test->getOperand(is_swapped ? 1 : 0),
                  test->getOperand(is_swapped ? 0 : 1),
                  branch->getSuccessor(0),
                  branch->getSuccessor(1)};
  if (!is_x(found.x)) return {};
  if (found.below == compare::ICMP_NE || llvm::ICmpInst::isGE(found.below) ||
      llvm::ICmpInst::isGT(found.below)) {
    found.below = compare::getInversePredicate(found.below);
    std::swap(found.body, found.rest);
  }
  const auto* const number = llvm::dyn_cast<llvm::ConstantInt>(found.limit);
  if (number && number->getValue().ult(most_items) &&
      (llvm::ICmpInst::isLE(found.below) ||
       (found.below == compare::ICMP_EQ && number->isZero()))) {
    found.below = compare::ICMP_ULT;
    found.limit = llvm::ConstantInt::get(number->getType(), number->getZExtValue() + 1);
  }
  if (!llvm::ICmpInst::isLT(found.below) || found.body == found.rest ||
      llvm::isa<llvm::PHINode>(found.rest->front())) {
    return {};
  }
  // The body has no wait, and no other way in or out.
  block_set inside;
  inside.insert(found.body);
  for (std::size_t next = 0; next < inside.size(); ++next) {
    if (kernel::wait_in(inside[next]) || inside[next] == &block || succ_empty(inside[next]))
      return {};
    for (BasicBlock* const each : successors(inside[next])) {
      if (each != found.rest) inside.insert(each);
    }
  }
  const auto is_entered_from_outside = [&](BasicBlock* each) {
    return llvm::any_of(predecessors(each),
                        [&](BasicBlock* from) { return from != &block && !inside.contains(from); });
  };
  return llvm::any_of(inside, is_entered_from_outside) ? std::nullopt : std::optional(found);
}

bounded_regions bound_regions(kernel& in) {
  llvm::SmallVector<llvm::BranchInst*> branches;
  for (BasicBlock& block : in.function) {
    if (const auto test = test_in(block); test && branches.size() < most_tries)
      branches.push_back(test->branch);
  }
  bounded_regions bounded;
  const bool retired_any = divergence(in).retires_any();
  for (llvm::BranchInst* const branch : branches) {
    const std::optional<test_of_x> test = test_in(*branch->getParent());
    if (!test) continue;
    const auto is_good = [&](const divergence& found) {
      return found.is_uniform(test->limit) && found.retires_any() == retired_any;
    };
    CallBase* const before = try_cut(in, branch, is_good);
    if (!before) continue;
    if (!kernel::wait_in(test->rest) && !try_cut(in, &test->rest->front(), is_good)) continue;
    auto* const condition =
        new llvm::ICmpInst(branch->getIterator(), test->below, test->x, test->limit);
    branch->setCondition(condition);
    if (branch->getSuccessor(0) != test->body) branch->swapSuccessors();
    bounded[before] = {condition};
  }
  return bounded;
}

/// Whether it gives other values if the items take their turns in another order.
bool shows_order(const Instruction& each) {
  const auto* const change = llvm::dyn_cast<llvm::AtomicRMWInst>(&each);
  if (!change) return each.isAtomic() && !llvm::isa<llvm::FenceInst>(each);
  return !change->use_empty() || change->isFloatingPointOperation() ||
         change->getOperation() == llvm::AtomicRMWInst::Xchg;
}

} // namespace

bounded_regions add_cuts(kernel& to, llvm::FunctionAnalysisManager& analyses) {
  if (llvm::any_of(instructions(to.function), shows_order)) return bounded_regions();
  interchange_loops(to, analyses);
  split_inductions(to);
  cut_after_uniform_branches(to);
  return bound_regions(to);
}

} // namespace quiesce::item_loops
