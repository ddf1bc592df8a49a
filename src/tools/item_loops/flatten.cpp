#include "tools/item_loops/flatten.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/InstSimplifyPass.h>
#include <llvm/Transforms/Scalar/LoopPassManager.h>
#include <llvm/Transforms/Scalar/LoopRotation.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace quiesce::item_loops {
namespace {

/// A function that has grown past this takes no more callees in.
constexpr unsigned most_instructions = 50'000;

template <class... Passes>
void run_passes(Function& function, llvm::FunctionAnalysisManager& analyses, Passes... passes) {
  analyses.invalidate(function, llvm::PreservedAnalyses::none());
  llvm::FunctionPassManager all;
  (all.addPass(std::move(passes)), ...);
  all.run(function, analyses);
}

llvm::SROAPass to_values() { return {llvm::SROAOptions::ModifyCFG}; }

bool can_inline(const CallBase& call) {
  const Function* const callee = call.getCalledFunction();
  const Function& caller = *call.getFunction();
  return callee && !callee->isDeclaration() && !callee->isInterposable() && !callee->isVarArg() &&
         !callee->hasOptNone() && !callee->callsFunctionThatReturnsTwice() &&
         !callee->doesNotReturn() &&
         callee->getFnAttribute("target-features") == caller.getFnAttribute("target-features") &&
         llvm::AttributeFuncs::areInlineCompatible(caller, *callee);
}

/// What `restrict` and types promise holds within one item, and hints about lifetimes do not
/// survive a cut.
void drop_hints(Function& function) {
  for (Instruction& each : llvm::make_early_inc_range(instructions(function))) {
    each.setMetadata(llvm::LLVMContext::MD_alias_scope, nullptr);
    each.setMetadata(llvm::LLVMContext::MD_noalias, nullptr);
    each.setMetadata(llvm::LLVMContext::MD_tbaa, nullptr);
    each.setMetadata(llvm::LLVMContext::MD_DIAssignID, nullptr);
    each.dropDbgRecords();
    if (each.isLifetimeStartOrEnd() ||
        llvm::isa<llvm::NoAliasScopeDeclInst, llvm::AssumeInst>(each))
      each.eraseFromParent();
  }
}

/// Returns whether it has marked any.
bool mark_short_loops(Function& function, llvm::FunctionAnalysisManager& analyses) {
  constexpr unsigned most_trips = 32;
  constexpr std::size_t largest_unrolled = 1500;
  auto& evolution = analyses.getResult<llvm::ScalarEvolutionAnalysis>(function);
  bool any = false;
  for (llvm::Loop* const loop :
       analyses.getResult<llvm::LoopAnalysis>(function).getLoopsInPreorder()) {
    std::size_t size = 0;
    for (const BasicBlock* const block : loop->blocks()) size += block->size();
    const unsigned trips = evolution.getSmallConstantTripCount(loop);
    if (!loop->isInnermost() || trips == 0 || trips > most_trips ||
        trips * size > largest_unrolled || !loop->isSafeToClone() ||
        llvm::hasUnrollTransformation(loop) == llvm::TM_SuppressedByUser) {
      continue;
    }
    llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.full", 1);
    any = true;
  }
  return any;
}

} // namespace

bool may_share(const Function& function) {
  llvm::SetVector<const Function*> seen;
  seen.insert(&function);
  for (std::size_t next = 0; next < seen.size(); ++next) {
    for (const Instruction& each : instructions(*seen[next])) {
      if (is_marker(&each, marker::wait) || is_marker(&each, marker::local_memory) ||
          is_marker(&each, marker::object) || each.isVolatile()) {
        return true;
      }
      const auto* const call = llvm::dyn_cast<CallBase>(&each);
      if (call && call->getCalledFunction()) seen.insert(call->getCalledFunction());
    }
  }
  return false;
}

flattener::~flattener() {
  for (const auto& [original, copy] : copies_) {
    analyses_.clear(*copy, copy->getName());
    copy->eraseFromParent();
  }
}

Function* flattener::flat_copy_of(Function& callee) {
  if (const auto [known, is_new] = copies_.try_emplace(&callee); !is_new) return known->second;
  llvm::ValueToValueMapTy unused;
  Function* const copy = llvm::CloneFunction(&callee, unused);
  copy->setLinkage(llvm::GlobalValue::InternalLinkage);
  flatten(*copy);
  return copies_[&callee] = copy;
}

void flattener::flatten(Function& function) {
  replace_markers(function, marker::active, llvm::ConstantInt::getTrue(function.getContext()));
  run_passes(function, analyses_, llvm::SimplifyCFGPass());
  llvm::SmallVector<CallBase*> calls;
  for (Instruction& each : instructions(function)) {
    auto* const call = llvm::dyn_cast<CallBase>(&each);
    if (call && can_inline(*call)) calls.push_back(call);
  }
  unsigned size = function.getInstructionCount();
  for (CallBase* const call : calls) {
    Function* const original = call->getCalledFunction();
    Function* const copy = size < most_instructions ? flat_copy_of(*original) : nullptr;
    if (!copy) continue;
    call->setCalledFunction(copy);
    size += copy->getInstructionCount();
    llvm::InlineFunctionInfo unused;
    if (!llvm::InlineFunction(*call, unused).isSuccess()) call->setCalledFunction(original);
  }
  drop_hints(function);
  run_passes(function, analyses_, to_values(), llvm::EarlyCSEPass(), llvm::SimplifyCFGPass());
}

void simplify(Function& function, llvm::FunctionAnalysisManager& analyses) {
  constexpr int deepest_nest = 4;
  for (int depth = 0;; ++depth) {
    run_passes(function, analyses, to_values(), llvm::InstCombinePass(), llvm::EarlyCSEPass(),
               llvm::SimplifyCFGPass(), llvm::InstCombinePass(), llvm::SimplifyCFGPass(),
               llvm::createFunctionToLoopPassAdaptor(llvm::LoopRotatePass()));
    if (depth == deepest_nest || !mark_short_loops(function, analyses)) break;
    run_passes(function, analyses,
               llvm::createFunctionToLoopPassAdaptor(llvm::LoopFullUnrollPass(2, true)),
               llvm::InstCombinePass());
  }
  drop_hints(function);
  run_passes(function, analyses, llvm::InstCombinePass(), llvm::SimplifyCFGPass());
}

void fold_constants(Function& function, llvm::FunctionAnalysisManager& analyses) {
  run_passes(function, analyses, llvm::InstSimplifyPass(), llvm::SimplifyCFGPass(),
             llvm::InstSimplifyPass());
}

} // namespace quiesce::item_loops
