// The plug-in for clang that turns SYCL kernels with barriers into loops over their work-items.
#include "tools/item_loops/divergence.hpp"
#include "tools/item_loops/flatten.hpp"
#include "tools/item_loops/llvm_faults.hpp"
#include "tools/item_loops/lockstep.hpp"
#include "tools/item_loops/memory.hpp"
#include "tools/item_loops/regions.hpp"
#include "tools/item_loops/wide_vectors.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>

namespace quiesce::item_loops {
namespace {

constexpr const char* pass_name = "quiesce-loops";

/// Whether the linker will optimise the module again, without the passes of `llvm_faults.hpp`. It
/// is set as the pipeline is built.
bool is_for_lto = false;

/// The innermost line of the program's own behind an instruction.
const llvm::DILocation* line_of(const Instruction* each) {
  const llvm::DILocation* line = each ? each->getDebugLoc().get() : nullptr;
  while (line && line->getInlinedAt() && line->getFilename().contains("sycl/detail/"))
    line = line->getInlinedAt();
  return line;
}

template <class Remark>
void report(Function& in, const llvm::DILocation* line, const std::string& text) {
  Remark remark(pass_name, pass_name, llvm::DiagnosticLocation(line), &in.getEntryBlock());
  remark.insert(text);
  in.getContext().diagnose(remark);
}

/// The launch then runs the kernel on fibers, or in a plain loop if it has no barrier.
void decline(Function& function) {
  const auto linkage = function.getLinkage();
  function.deleteBody();
  function.setLinkage(linkage);
  function.removeFnAttr(llvm::Attribute::NoInline);
  function.removeFnAttr(llvm::Attribute::OptimizeNone);
  llvm::IRBuilder<> at(BasicBlock::Create(function.getContext(), "", &function));
  at.CreateRet(at.getFalse());
}

bool has_wait_below(Function& function, level bound) {
  return llvm::any_of(markers_in(function, marker::wait),
                      [=](const CallBase* each) { return constant_argument(*each) < bound; });
}

/// Loops keep no record of the item that runs, and a function that is out of sight may ask for it.
void decline_if_tracked(Function& function) {
  BasicBlock& entry = function.getEntryBlock();
  BasicBlock* const loops = entry.splitBasicBlock(entry.getTerminator());
  llvm::IRBuilder<> at(BasicBlock::Create(function.getContext(), "", &function));
  BasicBlock* const declined = at.CreateRet(at.getFalse())->getParent();
  entry.getTerminator()->eraseFromParent();
  at.SetInsertPoint(&entry);
  at.CreateCondBr(function.getArg(is_tracked_argument), declined, loops);
}

/// For a flat kernel. An obstacle without a reason says that it needs no wait.
std::optional<obstacle> turn_into_loops(kernel& one, bool may_reorder,
                                        llvm::FunctionAnalysisManager& analyses) {
  constexpr std::uint64_t most_private_bytes = 64 << 10;
  Function& function = one.function;
  if (is_for_lto) return obstacle{"it is built with -flto"};
  if (variable_bytes(function) > most_private_bytes)
    return obstacle{"an item has over 64 KiB of private arrays"};
  if (auto found = one.prepare()) return found;
  const bool may_spin = one.may_spin();
  if (may_spin && has_wait_below(function, group_level)) {
    return obstacle{"it has group functions or barriers of a sub-group, and may also wait for "
                    "other items in a loop on "
                    "an atomic, or in a function that cannot be inlined"};
  }
  if (may_reorder && !may_spin) add_steps(one);
  if (markers_in(function, marker::wait).empty()) return obstacle{};
  const auto is_whole = [](const divergence& found) {
    return found.is_convergent() && !found.retires_any();
  };
  replace_markers(function, marker::all_present,
                  llvm::ConstantInt::getBool(function.getContext(), is_whole(divergence(one))));
  fold_constants(function, analyses);
  one.refresh();

  const bool is_convergent = divergence(one).is_convergent();
  const bounded_regions bounded =
      is_convergent && may_reorder && !may_spin ? add_cuts(one, analyses) : bounded_regions();
  if (!divergence(one).is_convergent() &&
      (is_convergent || markers_in(function, marker::wait).size() > most_divergent_waits)) {
    return obstacle{"it has too many barriers, and not all items are known to reach the same ones"};
  }
  const bool owns_local = one.local_memory && owns_local_memory(one);
  if (!may_spin) lower_local_atomics(one);
  const bool may_ask = llvm::any_of(instructions(function), kernel::is_opaque_call);
  make_loops(one, bounded);
  if (owns_local) one.local_memory->addRetAttr(llvm::Attribute::NoAlias);
  if (one.local_memory)
    one.local_memory->setMemoryEffects(llvm::MemoryEffects::inaccessibleMemOnly());
  keep_stack_small(function);
  if (may_ask) decline_if_tracked(function);
  if (llvm::verifyFunction(function))
    return obstacle{"of a fault in Quiesce's pass; please report it"};
  return {};
}

void treat_kernel(CallBase& mark, flattener& flat, llvm::FunctionAnalysisManager& analyses) {
  Function& function = *mark.getFunction();
  const auto dimensions = static_cast<unsigned>(constant_argument(mark));
  const bool may_reorder = constant_argument(mark, 1) != 0;
  mark.eraseFromParent();
  // Only flattening shows whether a function of another file gets the item, and so might wait.
  const bool explains =
      function.getContext().getDiagHandlerPtr()->isMissedOptRemarkEnabled(pass_name);
  if (function.hasOptNone() || (!explains && !may_share(function))) return decline(function);
  flat.flatten(function);
  llvm::IRBuilder<> at(&function.getEntryBlock().front());
  Value* items = at.getInt32(1);
  for (unsigned axis = 0; axis < dimensions; ++axis)
    items = at.CreateNUWMul(items, function.getArg(first_extent_argument + axis));
  replace_markers(function, marker::items, items);
  simplify(function, analyses);
  const llvm::SmallVector<CallBase*> waits = markers_in(function, marker::wait);
  const bool may_wait = !waits.empty() || !markers_in(function, marker::frame).empty();
  const llvm::DILocation* const first_wait = line_of(waits.empty() ? nullptr : waits.front());

  kernel one(function, dimensions);
  if (const std::optional<obstacle> found = turn_into_loops(one, may_reorder, analyses)) {
    if (!may_wait || found->reason.empty()) return decline(function);
    const llvm::DILocation* const line = line_of(found->place);
    report<llvm::OptimizationRemarkMissed>(function, line ? line : first_wait,
                                           "this kernel's barriers use fibers, because " +
                                               found->reason);
    return decline(function);
  }
  report<llvm::OptimizationRemark>(function, first_wait,
                                   "this kernel runs as loops over its items");
  function.addParamAttr(launch_argument, llvm::Attribute::NoAlias);
  ask_for_wide_vectors(function);
}

void describe_markers(llvm::Module& module) {
  llvm::IRBuilder<> at(module.getContext());
  // The optimiser may neither copy a wait nor move it into a branch.
  auto* const wait = llvm::cast<Function>(
      module.getOrInsertFunction(name_of(marker::wait), at.getVoidTy(), at.getInt32Ty())
          .getCallee());
  wait->setConvergent();
  wait->setCannotDuplicate();
  wait->setDoesNotThrow();
  // Private arrays need it even in a kernel that has dropped its ids.
  auto* const id = llvm::cast<Function>(
      module.getOrInsertFunction(name_of(marker::id), at.getInt32Ty(), at.getInt32Ty())
          .getCallee());
  id->addRangeRetAttr(llvm::ConstantRange(llvm::APInt(32, 0), llvm::APInt(32, most_items)));
}

llvm::SmallVector<CallBase*> calls_of(llvm::Module& module, marker which) {
  llvm::SmallVector<CallBase*> calls;
  if (Function* const callee = module.getFunction(name_of(which))) {
    for (llvm::User* const each : callee->users()) calls.push_back(llvm::cast<CallBase>(each));
  }
  return calls;
}

/// It runs before any other pass, while each wait is still where the program has it.
struct loops_pass : llvm::PassInfoMixin<loops_pass> {
  static bool isRequired() { return true; } // NOLINT(readability-identifier-naming)

  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& all) {
    auto& analyses = all.getResult<llvm::FunctionAnalysisManagerModuleProxy>(module).getManager();
    if (const auto kernels = calls_of(module, marker::kernel); !kernels.empty()) {
      describe_markers(module);
      flattener flat(analyses);
      for (CallBase* const each : kernels) treat_kernel(*each, flat, analyses);
    }
    for (CallBase* const each : calls_of(module, marker::wide)) {
      if (!is_for_lto) ask_for_wide_vectors(*each->getFunction());
      each->eraseFromParent();
    }
    // The other markers are now on paths that are never taken.
    for (const marker which :
         {marker::active, marker::all_present, marker::items, marker::object, marker::wait}) {
      for (CallBase* const each : calls_of(module, which)) {
        if (!each->use_empty())
          each->replaceAllUsesWith(llvm::Constant::getNullValue(each->getType()));
        each->eraseFromParent();
      }
    }
    return llvm::PreservedAnalyses::none();
  }
};

struct wide_vectors_pass : llvm::PassInfoMixin<wide_vectors_pass> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager&) {
    return add_wide_versions(module) ? llvm::PreservedAnalyses::none()
                                     : llvm::PreservedAnalyses::all();
  }
};

template <auto Change> struct function_pass : llvm::PassInfoMixin<function_pass<Change>> {
  static llvm::PreservedAnalyses run(Function& function, llvm::FunctionAnalysisManager& analyses) {
    return Change(function, analyses) ? llvm::PreservedAnalyses::none()
                                      : llvm::PreservedAnalyses::all();
  }
};

void register_passes(llvm::PassBuilder& passes) {
  passes.registerPipelineStartEPCallback(
      [](llvm::ModulePassManager& to, llvm::OptimizationLevel) { to.addPass(loops_pass()); });
  passes.registerPipelineEarlySimplificationEPCallback(
      [](llvm::ModulePassManager&, llvm::OptimizationLevel, llvm::ThinOrFullLTOPhase phase) {
        is_for_lto = phase != llvm::ThinOrFullLTOPhase::None;
      });
  passes.registerOptimizerEarlyEPCallback(
      [](llvm::ModulePassManager& to, llvm::OptimizationLevel, llvm::ThinOrFullLTOPhase) {
        to.addPass(wide_vectors_pass());
      });
  passes.registerVectorizerStartEPCallback(
      [](llvm::FunctionPassManager& to, llvm::OptimizationLevel) {
        to.addPass(function_pass<hide_conditional_divisions>());
      });
  passes.registerOptimizerLastEPCallback(
      [](llvm::ModulePassManager& to, llvm::OptimizationLevel, llvm::ThinOrFullLTOPhase) {
        to.addPass(llvm::createModuleToFunctionPassAdaptor(function_pass<pin_large_prologue>()));
      });
}

} // namespace
} // namespace quiesce::item_loops

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, quiesce::item_loops::pass_name, QUIESCE_VERSION,
          quiesce::item_loops::register_passes};
}
