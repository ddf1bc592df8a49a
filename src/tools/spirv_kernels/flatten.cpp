#include "tools/spirv_kernels/flatten.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace quiesce::spirv_kernels {
namespace {

std::string literal_in(const CallBase& call, unsigned argument) {
  StringRef text;
  if (argument < call.arg_size() && call.getArgOperand(argument)->getType()->isPointerTy())
    getConstantStringInfo(call.getArgOperand(argument), text);
  return text.str();
}

/// Empty if the call does not stop the kernel.
std::string failure_of(const CallBase& call) {
  const StringRef name = call.getCalledFunction()->getName();
  if (name == "__assert_fail") {
    const auto* const line = dyn_cast<ConstantInt>(call.getArgOperand(2));
    return "the assertion `" + literal_in(call, 0) + "` at " + literal_in(call, 1) + ':' +
           std::to_string(line ? line->getZExtValue() : 0) + " has failed";
  }
  if (name.starts_with("_ZSt21__glibcxx_assert_fail"))
    return "the assertion `" + literal_in(call, 3) + "` of the C++ library has failed";
  if (name == "abort" || name == "llvm.trap" || name == "_ZSt9terminatev") return "it has aborted";
  if (!name.starts_with("_ZSt") || !name.contains("__throw_")) return {};
  const std::string text = literal_in(call, 0);
  return text.empty() ? "it has called " + demangle(name) : text;
}

/// An id, a marker or a math function, which may then leave a loop.
void free_to_move(Function& pure) {
  if (pure.isIntrinsic()) return;
  pure.setNotConvergent();
  pure.setSpeculatable();
  for (CallBase* const each : calls_of(*pure.getParent(), pure.getName())) each->setNotConvergent();
}

void reach(const Value& value, SmallPtrSetImpl<const Value*>& seen,
           std::vector<const GlobalValue*>& next) {
  const auto* const constant = dyn_cast<Constant>(&value);
  if (!constant || isa<ConstantData>(constant) || !seen.insert(constant).second) return;
  if (const auto* const global = dyn_cast<GlobalValue>(constant)) return next.push_back(global);
  for (const Value* const each : constant->operands()) reach(*each, seen, next);
}

} // namespace

std::vector<std::string> number_failures(Module& module) {
  std::vector<std::string> reasons;
  for (Function& function : module) {
    for (CallInst* const call : all_of_kind<CallInst>(function)) {
      const Function* const callee = call->getCalledFunction();
      const std::string reason = callee && callee->isDeclaration() ? failure_of(*call) : "";
      if (reason.empty()) continue;
      const auto place = static_cast<std::size_t>(find(reasons, reason) - reasons.begin());
      if (place == reasons.size()) reasons.push_back(reason);
      IRBuilder<> at(call);
      call_built_in(at, "quiesce_spirv_fail", at.getVoidTy(),
                    at.getInt32(static_cast<std::uint32_t>(place + 1)))
          ->setDoesNotReturn();
      replace(*call, nullptr);
    }
  }
  return reasons;
}

void run_passes(Module& module, StringRef pipeline) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager cycles;
  ModuleAnalysisManager modules;
  PassBuilder builder;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(cycles);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, cycles, modules);
  builder.registerPipelineParsingCallback(
      [](StringRef name, FunctionPassManager& passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (name == "spaces") passes.addPass(InferAddressSpacesPass(any_space));
        return name == "spaces";
      });
  ModulePassManager passes;
  cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

// The driver optimises again, for its own hardware. LLVM's full pipeline would only add vectors and
// integers of odd widths, which SPIR-V lacks.
void flatten(Module& module) {
  StripDebugInfo(module);
  for (GlobalObject& each : module.global_objects()) {
    auto* const function = dyn_cast<Function>(&each);
    each.setComdat(nullptr);
    if (function && function->isDeclaration() && function->doesNotAccessMemory())
      free_to_move(*function);
    if (each.isDeclaration()) continue;
    const bool is_entry = function && function->getCallingConv() == CallingConv::SPIR_KERNEL;
    each.setLinkage(is_entry ? GlobalValue::ExternalLinkage : GlobalValue::InternalLinkage);
    if (!function) continue;
    function->removeFnAttr(Attribute::NoInline);
    function->removeFnAttr(Attribute::OptimizeNone);
    if (!is_entry) function->addFnAttr(Attribute::AlwaysInline);
  }
  run_passes(module, "globaldce,function(lower-expect,lower-constant-intrinsics),"
                     "cgscc(devirt<4>(inline,function(sroa,early-cse,simplifycfg,"
                     "instcombine<no-verify-fixpoint>))),globaldce");
  simplify(module);
}

void simplify(Module& module) {
  run_passes(module,
             "function(spaces,sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,"
             "simplifycfg,loop(loop-rotate,loop-unroll-full),sroa,sccp,spaces,"
             "loop-mssa(licm),early-cse<memssa>,instcombine<no-verify-fixpoint>,adce,simplifycfg),"
             "globaldce");
}

std::unique_ptr<Module> extract(const Module& whole, ArrayRef<const GlobalValue*> roots) {
  SmallPtrSet<const Value*, 32> seen(roots.begin(), roots.end());
  for (std::vector next(roots.begin(), roots.end()); !next.empty();) {
    const GlobalValue* const global = next.back();
    next.pop_back();
    for (const Value* const each : global->operands()) reach(*each, seen, next);
    const auto* const function = dyn_cast<Function>(global);
    if (!function) continue;
    for (const Instruction& one : instructions(*function)) {
      for (const Value* const each : one.operands()) reach(*each, seen, next);
    }
  }
  ValueToValueMapTy copies;
  std::unique_ptr<Module> part =
      CloneModule(whole, copies, [&](const GlobalValue* each) { return seen.contains(each); });
  for (const GlobalValue& each : whole.global_values()) {
    if (seen.contains(&each)) continue;
    auto* const unused = cast<GlobalValue>(copies[&each]);
    unused->removeDeadConstantUsers();
    unused->eraseFromParent();
  }
  return part;
}

} // namespace quiesce::spirv_kernels
