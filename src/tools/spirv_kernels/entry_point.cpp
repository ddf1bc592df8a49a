#include "tools/spirv_kernels/entry_point.hpp"

#include "tools/spirv_kernels/divergence.hpp"

#include <sycl/detail/common/work_group.hpp>

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Local.h>

namespace quiesce::spirv_kernels {
namespace {

/// Removes the calls of a marker, and returns the largest number that one had.
std::uint32_t take_largest(Module& module, StringRef marker) {
  std::uint64_t largest = 0;
  for (CallBase* const each : calls_of(module, marker)) {
    // Two calls may have been merged into one that chooses its number.
    const KnownBits known = computeKnownBits(each->getArgOperand(0), module.getDataLayout());
    largest = std::max(largest, known.getMaxValue().getZExtValue());
    replace(*each, nullptr);
  }
  return static_cast<std::uint32_t>(largest);
}

Function& with_parameters(Function& flat, const kernel& described) {
  LLVMContext& context = flat.getContext();
  std::vector<Type*> types(spirv::first_buffer + described.code.buffers,
                           PointerType::get(context, global_space));
  types[spirv::accessor_memory] = types[spirv::item_memory] = types[spirv::object_memory] =
      PointerType::get(context, local_space);
  for (unsigned each = spirv::reduced_blocks; each < spirv::first_buffer; ++each)
    types[each] = Type::getInt32Ty(context);
  if (described.bytes <= spirv::most_direct_bytes)
    types.resize(types.size() + divideCeil(described.bytes, 8), Type::getInt64Ty(context));

  Function* const made =
      Function::Create(FunctionType::get(Type::getVoidTy(context), types, false),
                       GlobalValue::ExternalLinkage, spirv::entry_name, flat.getParent());
  made->setCallingConv(CallingConv::SPIR_KERNEL);
  made->setConvergent();
  made->setDoesNotThrow();
  made->splice(made->begin(), &flat);
  flat.eraseFromParent();
  return *made;
}

Value* command_of(Function& entry, const kernel& described) {
  if (described.bytes > spirv::most_direct_bytes) return entry.getArg(spirv::command);
  const unsigned first = spirv::first_buffer + described.code.buffers;
  IRBuilder<> at(&*entry.getEntryBlock().begin());
  AllocaInst* const copy =
      at.CreateAlloca(ArrayType::get(at.getInt64Ty(), entry.arg_size() - first));
  copy->setAlignment(std::max(Align(described.alignment), Align(8)));
  at.SetInsertPoint(entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (unsigned each = first; each < entry.arg_size(); ++each)
    at.CreateStore(entry.getArg(each),
                   at.CreateConstInBoundsGEP1_32(at.getInt64Ty(), copy, each - first));
  return copy;
}

/// PoCL would share a variable in local memory among the work-groups that run at once.
void place_local_objects(Function& entry, kernel& described) {
  constexpr std::uint64_t alignment = sycl::detail::max_gpu_local_alignment;
  IRBuilder<> at(&*entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value* const given = entry.getArg(spirv::object_memory);
  Value* const lead =
      at.CreateAnd(at.CreateNeg(at.CreatePtrToInt(given, at.getInt64Ty())), alignment - 1);
  auto* const first = cast<Instruction>(at.CreatePtrAdd(given, lead));
  std::uint64_t end = 0;
  for (GlobalVariable& each : entry.getParent()->globals()) {
    if (each.getAddressSpace() != local_space) continue;
    if (each.getAlign().valueOrOne() > alignment)
      described.obstacle = "has a local object that is aligned to over 128 bytes";
    const std::uint64_t offset = alignTo(end, each.getAlign().valueOrOne());
    end = offset + each.getDataLayout().getTypeAllocSize(each.getValueType());
    convertUsersOfConstantsToInstructions({&each});
    at.SetInsertPoint(first->getNextNode());
    each.replaceAllUsesWith(at.CreatePtrAdd(first, at.getInt64(offset)));
  }
  described.code.object_bytes =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(end, UINT32_MAX));
}

void place_buffer(CallBase& call, Function& entry, unsigned count) {
  IRBuilder<> at(&call);
  Value* const place = call.getArgOperand(0);
  Value* const number = at.CreateLShr(place, spirv::offset_bits);
  Value* first = ConstantPointerNull::get(at.getPtrTy(global_space));
  for (unsigned each = 0; each < count; ++each) {
    first = at.CreateSelect(at.CreateICmpEQ(number, at.getInt64(each + 1)),
                            entry.getArg(spirv::first_buffer + each), first);
  }
  Value* const offset = at.CreateAnd(place, (std::uint64_t{1} << spirv::offset_bits) - 1);
  replace(call, at.CreateAddrSpaceCast(at.CreatePtrAdd(first, offset), call.getType()));
}

/// An item cannot stop the others. It leaves its status, and ends.
void place_failure(CallBase& call, Function& entry) {
  IRBuilder<> at(&call);
  at.CreateStore(call.getArgOperand(0), entry.getArg(spirv::status));
  BasicBlock* const block = call.getParent();
  changeToUnreachable(&call);
  replace(*block->getTerminator(), nullptr);
  ReturnInst::Create(entry.getContext(), block);
}

} // namespace

kernel read_entry_point(Function& entry) {
  kernel described;
  for (CallBase* const call : all_of_kind<CallBase>(entry)) {
    if (call->getCalledOperand()->getName() != "quiesce_spirv_kernel") continue;
    // `_ZN...6anchorEv` is a member of the type `N...E`.
    const StringRef anchor = call->getArgOperand(0)->stripPointerCasts()->getName();
    described.name = anchor.slice(2, anchor.rfind("6anchorEv")).str() + 'E';
    StringRef spelling;
    getConstantStringInfo(call->getArgOperand(1), spelling);
    described.spelling = spelling;
    described.bytes = number_in(*call, 2);
    described.alignment = number_in(*call, 3);
    described.code.buffers = static_cast<std::uint32_t>(number_in(*call, 4));
    replace(*call, nullptr);
  }
  return described;
}

Function& give_parameters(Function& flat, kernel& described) {
  Module& module = *flat.getParent();
  spirv::kernel_code& code = described.code;
  if (!calls_of(module, "quiesce_spirv_lanes").empty() && sub_groups_may_part(flat))
    code.needs |= spirv::sub_groups_apart;
  code.item_bytes = take_largest(module, "quiesce_spirv_item_bytes");
  code.lanes = take_largest(module, "quiesce_spirv_lanes");
  if (calls_of(module, "quiesce_spirv_buffer").empty()) code.buffers = 0;
  Function& entry = with_parameters(flat, described);

  place_local_objects(entry, described);
  Value* const command = command_of(entry, described);
  for (const char* const marker : {"quiesce_spirv_pointer", "quiesce_spirv_number"}) {
    for (CallBase* const call : calls_of(module, marker)) {
      const auto which = static_cast<unsigned>(number_in(*call, 0));
      Value* const given = which == spirv::command ? command : entry.getArg(which);
      replace(*call, IRBuilder<>(call).CreateAddrSpaceCast(given, call->getType()));
    }
  }
  for (CallBase* const call : calls_of(module, "quiesce_spirv_is_flat"))
    replace(*call, ConstantInt::getBool(call->getType(), code.lanes > 0));
  for (CallBase* const call : calls_of(module, "quiesce_spirv_buffer"))
    place_buffer(*call, entry, code.buffers);
  for (CallBase* const call : calls_of(module, "quiesce_spirv_fail")) {
    place_failure(*call, entry);
    code.needs |= spirv::status_buffer;
  }
  if (code.lanes > 0) {
    Constant* const size = ConstantInt::get(Type::getInt32Ty(module.getContext()), code.lanes);
    entry.setMetadata("intel_reqd_sub_group_size",
                      MDNode::get(module.getContext(), ConstantAsMetadata::get(size)));
  }
  return entry;
}

} // namespace quiesce::spirv_kernels
