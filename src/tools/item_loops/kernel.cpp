#include "tools/item_loops/kernel.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace quiesce::item_loops {
namespace {

using llvm::dyn_cast;
using llvm::isa;

/// Whether the block can be reached from itself. With `avoids_barriers`, not through one of the
/// group.
bool is_in_cycle(BasicBlock* block, bool avoids_barriers) {
  block_set seen;
  seen.insert_range(successors(block));
  for (std::size_t next = 0; next < seen.size(); ++next) {
    const CallBase* const wait = kernel::wait_in(seen[next]);
    if (!avoids_barriers || !wait || constant_argument(*wait) != group_level)
      seen.insert_range(successors(seen[next]));
  }
  return seen.contains(block);
}

/// Whether a compare-and-swap expects what was last seen there. A loop that only tries it again
/// then ends without help from the group.
bool expects_last_seen(const llvm::AtomicCmpXchgInst& swap) {
  llvm::SmallSetVector<const Value*, 8> sources;
  sources.insert(swap.getCompareOperand());
  bool has_own_result = false;
  for (std::size_t next = 0; next < sources.size(); ++next) {
    const Value* const each = sources[next];
    if (isa<llvm::PHINode, llvm::BitCastInst, llvm::ExtractValueInst>(each)) {
      sources.insert_range(llvm::cast<Instruction>(each)->operand_values());
    } else if (const auto* const choice = dyn_cast<llvm::SelectInst>(each)) {
      sources.insert_range(std::array{choice->getTrueValue(), choice->getFalseValue()});
    } else if (each != &swap && !isa<llvm::LoadInst>(each)) {
      return false;
    }
    has_own_result = has_own_result || each == &swap;
  }
  return has_own_result;
}

bool is_retry(const Instruction& branch) {
  const auto* const flag = dyn_cast<llvm::ExtractValueInst>(branch.getOperand(0));
  const auto* const swap = flag ? dyn_cast<llvm::AtomicCmpXchgInst>(flag->getOperand(0)) : nullptr;
  return swap && expects_last_seen(*swap);
}

bool only_prints(const Instruction& each) {
  const auto* const call = dyn_cast<CallBase>(&each);
  const Function* const callee = call ? call->getCalledFunction() : nullptr;
  return callee && (callee->getName() == "printf" || callee->getName() == "puts");
}

/// Null for a call of a function, and for what writes nothing.
const Value* written_address(const Instruction& each) {
  if (const auto* const fill = dyn_cast<llvm::MemIntrinsic>(&each)) return fill->getRawDest();
  if (isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(each)) return each.getOperand(0);
  return isa<llvm::StoreInst>(each) ? each.getOperand(1) : nullptr;
}

std::optional<obstacle> obstacle_in(const Instruction& each, const Value* launch) {
  const auto* const variable = dyn_cast<llvm::AllocaInst>(&each);
  if (variable && !variable->isStaticAlloca())
    return obstacle{"it has an array whose size is not a constant", &each};
  const auto* const call = dyn_cast<CallBase>(&each);
  if (isa<llvm::IndirectBrInst, llvm::CallBrInst>(each) || each.getType()->isTokenTy() ||
      (call && call->hasFnAttr(llvm::Attribute::ReturnsTwice))) {
    return obstacle{"it has a computed jump, or setjmp", &each};
  }
  if (is_marker(&each, marker::wait) && !isa<llvm::ConstantInt>(each.getOperand(0)))
    return obstacle{"it is not known which kind of group a barrier is for", &each};
  if (is_marker(&each, marker::frame) && !each.use_empty())
    return obstacle{"its item or group is kept in memory, or goes to a function that is recursive, "
                    "is in another file, or is called through a pointer",
                    llvm::cast<Instruction>(*each.user_begin())};
  const Value* const written = written_address(each);
  if (written && llvm::getUnderlyingObject(written, 0) == launch)
    return obstacle{"it changes what it has captured", &each};
  return {};
}

void isolate(Instruction* wait) {
  BasicBlock* block = wait->getParent();
  if (block->isEntryBlock() || &*block->getFirstNonPHIIt() != wait)
    block = block->splitBasicBlock(wait);
  const BasicBlock* const next = block->getSingleSuccessor();
  if (!isa<llvm::BranchInst>(wait->getNextNode()) || !next || !next->getSinglePredecessor() ||
      isa<llvm::PHINode>(next->front()) || is_marker(&next->front(), marker::wait)) {
    block->splitBasicBlock(wait->getNextNode());
  }
}

} // namespace

std::optional<obstacle> kernel::prepare() {
  for (const Instruction& each : instructions(function)) {
    if (auto found = obstacle_in(each, function.getArg(launch_argument))) return found;
  }
  // The other items would never end, nor run their destructors.
  for (const Instruction& each : instructions(function)) {
    if (each.mayThrow() && !only_prints(each))
      return obstacle{"it may throw, or calls a function of another file that is not noexcept",
                      &each};
  }
  replace_markers(function, marker::frame, nullptr);
  isolate_waits();
  std::optional<obstacle> found = make_objects();
  if (!found) refresh();
  return found;
}

void kernel::refresh() {
  local_memory = nullptr;
  for (CallBase* const each : markers_in(function, marker::local_memory)) {
    if (!local_memory) {
      local_memory = each;
      each->moveBefore(function.getEntryBlock().begin());
      continue;
    }
    each->replaceAllUsesWith(local_memory);
    each->eraseFromParent();
  }
  isolate_waits();
}

std::optional<obstacle> kernel::make_objects() {
  constexpr std::uint64_t largest = 512 << 10;
  llvm::DenseMap<Value*, Value*> by_key;
  for (CallBase* const each : markers_in(function, marker::object)) {
    Value* const key = each->getArgOperand(2);
    const bool is_own = isa<llvm::ConstantPointerNull>(key);
    if (!isa<llvm::Constant>(key))
      return obstacle{"it is not known which kind of group a function is for", each};
    if (is_own && (is_in_cycle(each->getParent(), false) || constant_argument(*each) > largest))
      return obstacle{"it calls group_local_memory in a loop, or for over 512 KiB", each};
    Value*& memory = by_key[is_own ? each : key];
    if (!memory) {
      llvm::IRBuilder<> at(&function.getEntryBlock(), function.getEntryBlock().begin());
      auto* const made =
          at.CreateAlloca(llvm::ArrayType::get(at.getInt8Ty(), constant_argument(*each)));
      made->setAlignment(llvm::Align(std::max<std::uint64_t>(constant_argument(*each, 1), 64)));
      llvm::MDNode* const yes = llvm::MDNode::get(function.getContext(), {});
      made->setMetadata(shared_mark, yes);
      if (constant_argument(*each, 3) != 0) made->setMetadata(zeroed_mark, yes);
      if (is_own) made->setMetadata(programs_mark, yes);
      memory = made;
    }
    each->replaceAllUsesWith(memory);
  }
  for (CallBase* const each : markers_in(function, marker::object)) each->eraseFromParent();
  return {};
}

void kernel::name_results_of_invokes() {
  for (BasicBlock& block : function) {
    auto* const call = dyn_cast<llvm::InvokeInst>(block.getTerminator());
    if (!call || call->use_empty()) continue;
    llvm::SplitCriticalEdge(call, 0);
    llvm::PHINode* const result =
        llvm::IRBuilder<>(&call->getNormalDest()->front()).CreatePHI(call->getType(), 1);
    call->replaceUsesWithIf(result, [&](const llvm::Use& use) {
      return !isa<llvm::PHINode>(use.getUser()) ||
             llvm::cast<Instruction>(use.getUser())->getParent() != result->getParent();
    });
    result->addIncoming(call, &block);
  }
}

void kernel::isolate_waits() {
  for (CallBase* const each : markers_in(function, marker::wait)) isolate(each);
  // Splitting may have put a wait's block right after another's.
  for (CallBase* const each : markers_in(function, marker::wait)) isolate(each);
}

CallBase* kernel::add_wait(Instruction* before, level kind) {
  llvm::IRBuilder<> at(before);
  CallBase* const wait =
      at.CreateCall(function.getParent()->getFunction(name_of(marker::wait)), at.getInt32(kind));
  isolate_waits();
  return wait;
}

CallBase* kernel::wait_in(BasicBlock* block) {
  Instruction* const first = &*block->getFirstNonPHIIt();
  return is_marker(first, marker::wait) ? llvm::cast<CallBase>(first) : nullptr;
}

block_set kernel::region_from(BasicBlock* start) {
  block_set seen;
  seen.insert(start);
  for (std::size_t next = 0; next < seen.size(); ++next) {
    if (!wait_in(seen[next])) seen.insert_range(successors(seen[next]));
  }
  return seen;
}

llvm::SmallVector<BasicBlock*> kernel::region_starts() const {
  llvm::SmallVector<BasicBlock*> starts{&function.getEntryBlock()};
  for (BasicBlock& each : function) {
    if (wait_in(&each)) starts.push_back(each.getSingleSuccessor());
  }
  return starts;
}

bool kernel::is_invariant_load(const Instruction& each) const {
  const auto* const load = dyn_cast<llvm::LoadInst>(&each);
  if (!load || !load->isSimple()) return false;
  const Value* const object = llvm::getUnderlyingObject(load->getPointerOperand(), 0);
  const auto* const global = dyn_cast<llvm::GlobalVariable>(object);
  return object == function.getArg(launch_argument) || (global && global->isConstant());
}

bool kernel::is_opaque_call(const Instruction& each) {
  const auto* const call = dyn_cast<CallBase>(&each);
  return call && !isa<llvm::IntrinsicInst>(call) && !call->doesNotAccessMemory() &&
         !call->doesNotReturn() && !is_marker(call, marker::wait) &&
         !is_marker(call, marker::object);
}

bool kernel::may_spin() const {
  llvm::SmallSetVector<Instruction*, 16> observed;
  for (Instruction& each : instructions(function)) {
    if (is_opaque_call(each) && !only_prints(each)) return true;
    if (each.isAtomic() || each.isVolatile()) observed.insert(&each);
  }
  for (std::size_t next = 0; next < observed.size(); ++next) {
    Instruction* const each = observed[next];
    if (each->isTerminator() && !is_retry(*each) && is_in_cycle(each->getParent(), true))
      return true;
    // What is stored may be loaded again, so it is followed no further.
    if (isa<llvm::StoreInst>(each) && !each->isAtomic() && !each->isVolatile() &&
        isa<llvm::AllocaInst>(llvm::getUnderlyingObject(each->getOperand(1), 0)) &&
        is_in_cycle(each->getParent(), true)) {
      return true;
    }
    for (llvm::User* const user : each->users()) observed.insert(llvm::cast<Instruction>(user));
  }
  return false;
}

} // namespace quiesce::item_loops
