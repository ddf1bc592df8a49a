// One entry point on its way to SPIR-V, and what the steps on that way share.
#pragma once

#include <sycl/detail/spirv/code.hpp>

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <string>
#include <vector>

namespace quiesce::spirv_kernels {

using namespace llvm; // NOLINT(google-build-using-namespace): nearly every name here is LLVM's.
namespace spirv = sycl::detail::spirv;

enum address_space : unsigned { own_space, global_space, constant_space, local_space, any_space };

struct kernel {
  /// What the host looks for, and what a message calls it.
  std::string name;
  std::string spelling;
  /// Of the command.
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;
  /// Its numbers. The pointers stay null.
  spirv::kernel_code code{};
  std::string words;
  std::string obstacle;
};

/// A list that stays good while the function changes.
template <class Kind = Instruction> std::vector<Kind*> all_of_kind(Function& function) {
  std::vector<Kind*> found;
  for (Instruction& each : instructions(function)) {
    if (auto* const one = dyn_cast<Kind>(&each)) found.push_back(one);
  }
  return found;
}

inline std::vector<CallBase*> calls_of(Module& module, StringRef name) {
  std::vector<CallBase*> found;
  if (Function* const callee = module.getFunction(name)) {
    for (User* const each : callee->users()) {
      if (auto* const call = dyn_cast<CallBase>(each)) found.push_back(call);
    }
  }
  return found;
}

inline std::uint64_t number_in(const CallBase& call, unsigned argument) {
  return cast<ConstantInt>(call.getArgOperand(argument))->getZExtValue();
}

inline void replace(Instruction& old, Value* with) {
  if (with) old.replaceAllUsesWith(with);
  old.eraseFromParent();
}

/// Calls a function that the code generator knows by that name.
inline CallInst* call_built_in(IRBuilder<>& at, const Twine& name, Type* result,
                               ArrayRef<Value*> arguments) {
  SmallVector<Type*> types;
  for (const Value* const each : arguments) types.push_back(each->getType());
  FunctionCallee callee = at.GetInsertBlock()->getModule()->getOrInsertFunction(
      name.str(), FunctionType::get(result, types, false));
  cast<Function>(callee.getCallee())->setCallingConv(CallingConv::SPIR_FUNC);
  CallInst* const call = at.CreateCall(callee, arguments);
  call->setCallingConv(CallingConv::SPIR_FUNC);
  return call;
}

} // namespace quiesce::spirv_kernels
