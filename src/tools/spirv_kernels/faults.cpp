#include "tools/spirv_kernels/faults.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>

namespace quiesce::spirv_kernels {
namespace {

bool starts_with_any(StringRef name, std::initializer_list<StringRef> starts) {
  return any_of(starts, [&](StringRef each) { return name.starts_with(each); });
}

bool is_provided(const Function& callee) {
  const std::string plain = demangle(callee.getName());
  return callee.isIntrinsic() || plain == "printf" ||
         starts_with_any(plain,
                         {"quiesce_spirv_", "__spirv_", "__to_global", "__to_local",
                          "get_local_id(", "get_local_size(", "get_group_id(", "get_num_groups(",
                          "get_global_id(", "sub_group_shuffle(", "native_", "rsqrt(float)"});
}

void check_function(const Function& callee, faults& found) {
  const StringRef name = callee.getName();
  if (!callee.isDeclaration()) {
    if (callee.getCallingConv() == CallingConv::SPIR_KERNEL) return;
    found.errors.insert("calls " + demangle(name) +
                        " recursively, through a pointer or with variable arguments, which SYCL "
                        "forbids");
  } else if (starts_with_any(name, {"__cxa_throw", "__cxa_rethrow", "__cxa_allocate_exception"})) {
    found.errors.insert("throws an exception, which a kernel cannot");
  } else if (starts_with_any(name, {"_Znw", "_Zna", "_Zdl", "_Zda"}) || name == "malloc") {
    found.errors.insert("uses new, delete or malloc, perhaps in a container; a kernel has only its "
                        "stack, USM and accessors");
  } else if (!is_provided(callee)) {
    found.missing.insert("calls " + demangle(name) +
                         ", which has no SPIR-V; a function of another file needs SYCL_EXTERNAL "
                         "and --gpu spirv, and of the system's libraries only math is there");
  }
}

bool is_device_global(const GlobalVariable& variable) {
  const auto* const type = dyn_cast<StructType>(variable.getValueType());
  return type && type->hasName() && type->getName().contains("::device_global");
}

void check_variable(const GlobalVariable& variable, faults& found) {
  if (variable.getAddressSpace() == local_space) return;
  if (variable.isConstant() && !variable.isDeclaration()) return;
  const std::string name = demangle(variable.getName());
  if (is_device_global(variable)) {
    found.obstacle = "uses a device_global, " + name;
  } else if (name == "std::cout" || name == "std::cerr" || name == "std::clog") {
    found.errors.insert("uses " + name + "; a kernel prints with sycl::stream or printf");
  } else {
    found.errors.insert("uses " + name +
                        ", a global or static variable that is mutable, is initialised at run time "
                        "or is defined in another file; make it constexpr, or capture a copy");
  }
}

void check_instruction(const Instruction& each, faults& found) {
  const auto is_long = [](const Value* value) {
    return value->getType()->isFloatingPointTy() && value->getType()->getScalarSizeInBits() > 64;
  };
  if (is_long(&each) || any_of(each.operands(), is_long))
    found.errors.insert("uses long double or __float128, which SPIR-V lacks; use double");
  if (const auto* const room = dyn_cast<AllocaInst>(&each); room && !room->isStaticAlloca())
    found.errors.insert("has an array whose size is not a constant, which SYCL forbids");
  const auto* const call = dyn_cast<CallBase>(&each);
  if (!call) return;
  if (call->isInlineAsm()) {
    found.obstacle = "has inline assembly";
  } else if (!isa<Function>(call->getCalledOperand())) {
    found.errors.insert(
        "makes a virtual call, or one through a function pointer, which SYCL forbids");
  } else if (StringRef what; call->getCalledOperand()->getName() == "quiesce_spirv_lacks") {
    getConstantStringInfo(call->getArgOperand(0), what);
    found.obstacle = what;
  }
}

} // namespace

faults find_faults(Module& module) {
  faults found;
  for (const Function& function : module) {
    check_function(function, found);
    for (const Instruction& each : instructions(function)) check_instruction(each, found);
  }
  for (const GlobalVariable& each : module.globals()) check_variable(each, found);
  return found;
}

} // namespace quiesce::spirv_kernels
