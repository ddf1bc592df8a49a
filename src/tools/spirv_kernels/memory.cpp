#include "tools/spirv_kernels/memory.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/LowerMemIntrinsics.h>

namespace quiesce::spirv_kernels {
namespace {

/// The widest word that divides both.
unsigned word_bytes(std::uint64_t bytes, Align alignment) {
  return static_cast<unsigned>(
      std::min<std::uint64_t>(commonAlignment(alignment, bytes).value(), 8));
}

/// False if it is too long for that, or of no constant length.
bool unroll(MemIntrinsic& call) {
  constexpr std::uint64_t most_words = 64;
  const auto* const length = dyn_cast<ConstantInt>(call.getLength());
  auto* const copy = dyn_cast<MemTransferInst>(&call);
  Align alignment = call.getDestAlign().valueOrOne();
  if (copy) alignment = std::min(alignment, copy->getSourceAlign().valueOrOne());
  const unsigned step = length ? word_bytes(length->getZExtValue(), alignment) : 0;
  if (!length || length->getZExtValue() / step > most_words) return false;

  IRBuilder<> at(&call);
  IntegerType* const word = at.getIntNTy(8 * step);
  const auto address = [&](Value* first, std::uint64_t index) {
    return at.CreateInBoundsPtrAdd(first, at.getInt64(index * step));
  };
  std::vector<Value*> words(length->getZExtValue() / step);
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] = copy ? at.CreateAlignedLoad(word, address(copy->getRawSource(), i), Align(step),
                                           call.isVolatile())
                    : at.CreateMul(at.CreateZExt(cast<MemSetInst>(call).getValue(), word),
                                   at.getInt(APInt::getSplat(8 * step, APInt(8, 1))));
  }
  for (std::size_t i = 0; i < words.size(); ++i)
    at.CreateAlignedStore(words[i], address(call.getRawDest(), i), Align(step), call.isVolatile());
  return true;
}

void expand(MemIntrinsic& call) {
  const TargetTransformInfo target(call.getDataLayout());
  if (unroll(call)) return;
  if (auto* const copy = dyn_cast<MemCpyInst>(&call)) return expandMemCpyAsLoop(copy, target);
  if (auto* const fill = dyn_cast<MemSetInst>(&call)) return expandMemSetAsLoop(fill);
  IRBuilder<> at(&call);
  for (const unsigned side : {0U, 1U}) // The loop compares the two addresses.
    call.setArgOperand(side, at.CreateAddrSpaceCast(call.getOperand(side), at.getPtrTy(any_space)));
  expandMemMoveAsLoop(cast<MemMoveInst>(&call), target);
}

/// Calls `visit` with the indices, the offset and the type of each number in a structure.
void for_each_number(Type* type, const DataLayout& layout, std::vector<unsigned> path,
                     std::uint64_t offset,
                     function_ref<void(ArrayRef<unsigned>, std::uint64_t, Type*)> visit) {
  if (!type->isAggregateType()) return visit(path, offset, type);
  auto* const structure = dyn_cast<StructType>(type);
  const std::uint64_t count = structure ? structure->getNumElements() : type->getArrayNumElements();
  for (path.push_back(0); path.back() < count; ++path.back()) {
    Type* const member = type->getContainedType(structure ? path.back() : 0);
    const std::uint64_t within =
        structure ? layout.getStructLayout(structure)->getElementOffset(path.back())
                  : path.back() * layout.getTypeAllocSize(member);
    for_each_number(member, layout, path, offset + within, visit);
  }
}

void split(Instruction& access) {
  IRBuilder<> at(&access);
  const bool loads = isa<LoadInst>(access);
  Value* whole = loads ? PoisonValue::get(access.getType()) : access.getOperand(0);
  for_each_number(
      whole->getType(), access.getDataLayout(), {}, 0,
      [&](ArrayRef<unsigned> path, std::uint64_t offset, Type* type) {
        Value* const address =
            at.CreateInBoundsPtrAdd(getLoadStorePointerOperand(&access), at.getInt64(offset));
        const Align alignment = commonAlignment(getLoadStoreAlignment(&access), offset);
        if (loads) {
          whole = at.CreateInsertValue(whole, at.CreateAlignedLoad(type, address, alignment), path);
        } else {
          at.CreateAlignedStore(at.CreateExtractValue(whole, path), address, alignment);
        }
      });
  replace(access, loads ? whole : nullptr);
}

ArrayType* words_for(Type* type, Align alignment, const DataLayout& layout) {
  const std::uint64_t bytes = std::max<std::uint64_t>(layout.getTypeAllocSize(type), 1);
  const unsigned step = word_bytes(bytes, alignment);
  return ArrayType::get(Type::getIntNTy(type->getContext(), 8 * step), bytes / step);
}

/// The code generator cannot put an address in a table. So each item writes those as it starts.
void make_plain(GlobalVariable& variable, Function& entry, kernel& described) {
  const DataLayout& layout = variable.getDataLayout();
  variable.setAlignment(layout.getPreferredAlign(&variable));
  ArrayType* const type = words_for(variable.getValueType(), *variable.getAlign(), layout);
  Type* const word = type->getElementType();
  IRBuilder<> at(&*entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  std::vector<Constant*> words(type->getNumElements(), Constant::getNullValue(word));
  for (std::size_t i = 0; i < words.size(); ++i) {
    const APInt offset(64, i * layout.getTypeAllocSize(word));
    Constant* const one =
        ConstantFoldLoadFromConst(variable.getInitializer(), word, offset, layout);
    if (!one) {
      described.obstacle = "indexes a constant table whose addresses are not aligned";
    } else if (isa<ConstantInt>(one)) {
      words[i] = one;
    } else if (!isa<UndefValue>(one)) {
      at.CreateStore(one, at.CreateInBoundsPtrAdd(&variable, at.getInt(offset)));
      variable.setConstant(false);
    }
  }
  variable.replaceInitializer(ConstantArray::get(type, words));
}

Value* plain_form(Instruction& each) {
  IRBuilder<> at(&each);
  const auto as_number = [&](Value* address) {
    return at.CreatePtrToInt(address, at.getInt64Ty());
  };
  if (auto* const step = dyn_cast<GetElementPtrInst>(&each)) {
    // Drivers see the stride of an array of numbers more easily in this form.
    Type* const element = step->getSourceElementType();
    if (step->getNumIndices() == 1 &&
        (element->isFloatingPointTy() || element->isIntegerTy(32) || element->isIntegerTy(64)))
      return nullptr;
    return at.CreatePtrAdd(
        step->getPointerOperand(), emitGEPOffset(&at, each.getDataLayout(), step), "",
        step->isInBounds() ? GEPNoWrapFlags::inBounds() : GEPNoWrapFlags::none());
  }
  if (auto* const load = dyn_cast<LoadInst>(&each); load && load->getType()->isPointerTy()) {
    return at.CreateIntToPtr(at.CreateAlignedLoad(at.getInt64Ty(), load->getPointerOperand(),
                                                  load->getAlign(), load->isVolatile()),
                             load->getType());
  }
  if (isa<StoreInst>(each) && each.getOperand(0)->getType()->isPointerTy())
    each.setOperand(0, as_number(each.getOperand(0)));
  if (isa<ICmpInst>(each) && each.getOperand(0)->getType()->isPointerTy()) {
    for (Use& side : each.operands()) side = as_number(side);
  }
  if (auto* const room = dyn_cast<AllocaInst>(&each))
    room->setAllocatedType(
        words_for(room->getAllocatedType(), room->getAlign(), each.getDataLayout()));
  return nullptr;
}

} // namespace

void split_accesses(Function& entry) {
  for (Instruction* const each : all_of_kind(entry)) {
    if (auto* const call = dyn_cast<MemIntrinsic>(each)) {
      expand(*call);
      replace(*call, nullptr);
    } else if (isa<LoadInst, StoreInst>(each) && getLoadStoreType(each)->isAggregateType()) {
      split(*each);
    }
  }
}

void make_memory_plain(Function& entry, kernel& described) {
  SmallVector<Constant*> variables;
  for (GlobalVariable& each : entry.getParent()->globals()) {
    if (each.getAddressSpace() != constant_space) make_plain(each, entry, described);
    variables.push_back(&each);
  }
  convertUsersOfConstantsToInstructions(variables, &entry);
  for (Instruction* const each : all_of_kind(entry)) {
    if (Value* const plain = plain_form(*each)) replace(*each, plain);
  }
}

} // namespace quiesce::spirv_kernels
