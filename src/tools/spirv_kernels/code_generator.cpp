#include "tools/spirv_kernels/code_generator.hpp"

#include "tools/spirv_kernels/atomics.hpp"
#include "tools/spirv_kernels/flatten.hpp"
#include "tools/spirv_kernels/integers.hpp"
#include "tools/spirv_kernels/memory.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/Signals.h>
#include <llvm/Target/TargetMachine.h>

#include <sys/wait.h>
#include <unistd.h>

namespace quiesce::spirv_kernels {
namespace {

/// OpenCL's `printf` takes its texts from constant memory, and has `l` for every long integer.
void lower_printf(CallBase& call, kernel& described) {
  static const Regex length("(%[-+ #0-9.]*)(ll|z|t|j)([diouxX])");
  SmallVector<Value*> arguments(call.args());
  IRBuilder<> at(&call);
  for (Value*& each : arguments) {
    StringRef literal;
    if (!each->getType()->isPointerTy()) continue;
    if (!getConstantStringInfo(each, literal)) {
      described.obstacle = "gives printf a pointer other than a string literal";
      return;
    }
    std::string text = literal.str();
    while (&each == arguments.begin() && length.match(text)) text = length.sub("\\1l\\3", text);
    each = at.CreateGlobalString(text, "", constant_space);
  }
  FunctionCallee theirs = call.getModule()->getOrInsertFunction(
      "_Z18__spirv_ocl_printfPU3AS2Kcz",
      FunctionType::get(call.getType(), at.getPtrTy(constant_space), true));
  cast<Function>(theirs.getCallee())->setCallingConv(CallingConv::SPIR_FUNC);
  CallInst* const made = at.CreateCall(theirs, arguments);
  made->setCallingConv(CallingConv::SPIR_FUNC);
  replace(call, made);
}

/// Drops what only advises the optimiser.
void drop_hints(Function& entry) {
  for (Instruction* const each : all_of_kind(entry)) {
    each->dropUnknownNonDebugMetadata();
    const auto* const intrinsic = dyn_cast<IntrinsicInst>(each);
    if (isa<FreezeInst>(each)) {
      replace(*each, each->getOperand(0));
    } else if (intrinsic && (intrinsic->isAssumeLikeIntrinsic() ||
                             intrinsic->getIntrinsicID() == Intrinsic::prefetch)) {
      replace(*each, each->getType()->isVoidTy() ? nullptr : each->getOperand(0));
    } else if (isa<UnreachableInst>(each)) {
      replace(*each, IRBuilder<>(each).CreateRetVoid());
    }
  }
}

std::uint32_t needs_of(const Function& entry) {
  std::uint32_t needs = 0;
  const auto note = [&](const Value* value) {
    if (value->getType()->isDoubleTy()) needs |= spirv::fp64;
    if (value->getType()->is16bitFPTy()) needs |= spirv::fp16;
  };
  for (const Instruction& each : instructions(entry)) {
    note(&each);
    for_each(each.operands(), note);
  }
  return needs;
}

std::string emitted(Module& module) {
  const Triple triple("spirv64v1.4-unknown-unknown");
  std::string error;
  const Target* const target = TargetRegistry::lookupTarget(triple, error);
  if (!target) reportFatalUsageError("this LLVM has no code generator for SPIR-V");
  const std::unique_ptr<TargetMachine> machine(
      target->createTargetMachine(triple, "", "", {}, {}, {}, CodeGenOptLevel::None));
  module.setTargetTriple(triple);
  SmallString<0> words;
  raw_svector_ostream out(words);
  legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, out, nullptr, CodeGenFileType::ObjectFile);
  passes.run(module);
  return words.str().str();
}

/// LLVM 22's code generator keeps the labels of one module for the next, and then gives two things
/// one number. So each module has a process of its own. Empty if that fails.
std::string emitted_apart(Module& module) {
  std::array<int, 2> ends{};
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) reportFatalUsageError("no process could be started for the code generator");
  if (child == 0) {
    sys::unregisterHandlers(); // The parent says what has happened.
    raw_fd_ostream(ends[1], true) << emitted(module);
    _exit(0);
  }
  close(ends[1]);
  SmallString<0> words;
  const bool has_failed = errorToBool(sys::fs::readNativeFileToEOF(ends[0], words));
  close(ends[0]);
  int status = 0;
  sys::RetryAfterSignal(-1, waitpid, child, &status, 0);
  return has_failed || status != 0 ? "" : words.str().str();
}

} // namespace

void generate_code(Function& entry, kernel& described) {
  Module& module = *entry.getParent();
  simplify(module);
  for (CallBase* const call : calls_of(module, "printf")) lower_printf(*call, described);
  lower_atomics(entry, described);
  split_accesses(entry);
  drop_hints(entry);
  run_passes(module, "function(scalarizer<load-store>,instsimplify,lower-switch,"
                     "unreachableblockelim,dce,mergereturn),globaldce");
  if (!lower_odd_integers(entry))
    described.obstacle = "divides an integer of over 64 bits, or converts one to a floating type";
  if (!described.obstacle.empty()) return;
  run_passes(module, "function(early-cse,dce)");
  make_memory_plain(entry, described);
  if (!described.obstacle.empty()) return;
  described.code.needs |= needs_of(entry);
  run_passes(module, "strip"); // Names would be most of the code.
  if (verifyModule(module, &errs())) reportFatalInternalError("the plug-in has broken it");
  described.words = emitted_apart(module);
  if (described.words.empty()) described.obstacle = "makes LLVM's code generator for SPIR-V fail";
}

} // namespace quiesce::spirv_kernels
