#include "tools/spirv_kernels/atomics.hpp"

namespace quiesce::spirv_kernels {
namespace {

std::uint32_t scope_of(const Instruction& atomic) {
  const std::optional<StringRef> name =
      atomic.getContext().getSyncScopeName(getAtomicSyncScopeID(&atomic).value_or(0));
  constexpr std::uint32_t all_devices = 0;
  constexpr std::uint32_t device = 1;
  constexpr std::uint32_t work_group = 2;
  return name == "" ? all_devices : name == "device" ? device : work_group;
}

std::uint32_t semantics_of(AtomicOrdering order) {
  constexpr std::uint32_t local_and_global = 0x100 | 0x200;
  switch (order) {
  case AtomicOrdering::Acquire: return 0x2 | local_and_global;
  case AtomicOrdering::Release: return 0x4 | local_and_global;
  case AtomicOrdering::AcquireRelease: return 0x8 | local_and_global;
  case AtomicOrdering::SequentiallyConsistent: return 0x10 | local_and_global;
  default: return 0;
  }
}

/// Null if SPIR-V has no such instruction without an extension.
const char* name_of(AtomicRMWInst::BinOp change) {
  switch (change) {
  case AtomicRMWInst::Xchg: return "Exchange";
  case AtomicRMWInst::Add: return "IAdd";
  case AtomicRMWInst::Sub: return "ISub";
  case AtomicRMWInst::And: return "And";
  case AtomicRMWInst::Or: return "Or";
  case AtomicRMWInst::Xor: return "Xor";
  case AtomicRMWInst::Min: return "SMin";
  case AtomicRMWInst::Max: return "SMax";
  case AtomicRMWInst::UMin: return "UMin";
  case AtomicRMWInst::UMax: return "UMax";
  default: return nullptr;
  }
}

/// One instruction on a word of 32 or 64 bits.
class atomic_call {
public:
  atomic_call(Instruction& old, Value* address, Type* type)
      : at_(&old), old_(old), address_(address), type_(type),
        word_(at_.getIntNTy(
            static_cast<unsigned>(old.getDataLayout().getTypeSizeInBits(type).getFixedValue()))) {}

  unsigned bits() const { return word_->getBitWidth(); }

  Value* make(StringRef operation, ArrayRef<AtomicOrdering> orders, ArrayRef<Value*> operands) {
    const std::string name = "__spirv_Atomic" + operation.str();
    const char letter = bits() == 32 ? 'i' : 'l';
    std::string mangled = "_Z" + std::to_string(name.size()) + name + 'P';
    if (const unsigned space = address_->getType()->getPointerAddressSpace(); space != own_space)
      mangled += "U3AS" + std::to_string(space);
    mangled += letter + std::string(1 + orders.size(), 'i') + std::string(operands.size(), letter);

    SmallVector<Value*> arguments{address_, at_.getInt32(scope_of(old_))};
    for (const AtomicOrdering each : orders) arguments.push_back(at_.getInt32(semantics_of(each)));
    for (Value* const each : operands) arguments.push_back(at_.CreateBitOrPointerCast(each, word_));
    if (operation == "Store") return call_built_in(at_, mangled, at_.getVoidTy(), arguments);
    return at_.CreateBitOrPointerCast(call_built_in(at_, mangled, word_, arguments), type_);
  }

  Value* make(AtomicCmpXchgInst& exchange) {
    Value* const expected = exchange.getCompareOperand();
    Value* const old =
        make("CompareExchange", {exchange.getMergedOrdering(), exchange.getFailureOrdering()},
             {exchange.getNewValOperand(), expected});
    Value* const pair = at_.CreateInsertValue(PoisonValue::get(exchange.getType()), old, 0);
    return at_.CreateInsertValue(pair, at_.CreateICmpEQ(old, expected), 1);
  }

private:
  IRBuilder<> at_;
  Instruction& old_;
  Value* address_;
  Type* type_;
  IntegerType* word_;
};

} // namespace

void lower_atomics(Function& entry, kernel& described) {
  for (Instruction* const each : all_of_kind(entry)) {
    if (!each->isAtomic()) continue;
    if (const auto* const fence = dyn_cast<FenceInst>(each)) {
      IRBuilder<> at(each);
      call_built_in(
          at, "_Z21__spirv_MemoryBarrierii", at.getVoidTy(),
          {at.getInt32(scope_of(*each)), at.getInt32(semantics_of(fence->getOrdering()))});
      replace(*each, nullptr);
      continue;
    }
    auto* const store = dyn_cast<StoreInst>(each);
    auto* const change = dyn_cast<AtomicRMWInst>(each);
    atomic_call call(*each, each->getOperand(store ? 1 : 0), each->getAccessType());
    if ((call.bits() != 32 && call.bits() != 64) || (change && !name_of(change->getOperation()))) {
      described.obstacle = "has an atomic operation on other than 32 or 64 bits, or one that "
                           "sycl::atomic_ref does not make";
      return;
    }
    if (call.bits() == 64) described.code.needs |= spirv::atomic64;
    if (store) {
      call.make("Store", store->getOrdering(), store->getValueOperand());
      replace(*each, nullptr);
    } else if (change) {
      replace(*each, call.make(name_of(change->getOperation()), change->getOrdering(),
                               change->getValOperand()));
    } else if (auto* const exchange = dyn_cast<AtomicCmpXchgInst>(each)) {
      replace(*each, call.make(*exchange));
    } else {
      replace(*each, call.make("Load", cast<LoadInst>(each)->getOrdering(), {}));
    }
  }
}

} // namespace quiesce::spirv_kernels
