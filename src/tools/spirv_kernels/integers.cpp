#include "tools/spirv_kernels/integers.hpp"

#include <llvm/ADT/PostOrderIterator.h>

namespace quiesce::spirv_kernels {
namespace {

unsigned width_of(const Value* value) { return value->getType()->getIntegerBitWidth(); }

bool is_odd(const Value* value) {
  return value->getType()->isIntegerTy() && !is_contained({1U, 8U, 16U, 32U, 64U}, width_of(value));
}

/// A number of 128 bits.
struct word_pair {
  Value* low = nullptr;
  Value* high = nullptr;
};

/// Each odd value is kept as a pair, with zeros above its width.
class pair_arithmetic {
public:
  explicit pair_arithmetic(LLVMContext& context) : at_(context) {}

  bool lower(Instruction& each) {
    at_.SetInsertPoint(&each);
    if (is_odd(&each)) {
      const word_pair result = width_of(&each) <= 128 ? odd_result(each) : word_pair();
      if (result.low) pairs_[&each] = isa<PHINode>(each) ? result : cut(result, width_of(&each));
      return result.low != nullptr;
    }
    if (auto* const store = dyn_cast<StoreInst>(&each)) return write(*store);
    Value* result = nullptr;
    if (isa<TruncInst, ZExtInst, SExtInst>(each)) {
      result = at_.CreateTrunc(operand(each, 0, isa<SExtInst>(each)).low, each.getType());
    } else if (const auto* const comparison = dyn_cast<ICmpInst>(&each)) {
      const bool is_signed = comparison->isSigned();
      result = compare(comparison->getPredicate(), operand(each, 0, is_signed),
                       operand(each, 1, is_signed));
    } else if (isa<UIToFPInst, SIToFPInst>(each) && width_of(each.getOperand(0)) < 64) {
      result = at_.CreateSIToFP(operand(each, 0, isa<SIToFPInst>(each)).low, each.getType());
    }
    if (result) each.replaceAllUsesWith(result);
    return result != nullptr;
  }

  void connect(PHINode& old) {
    const word_pair made = pairs_[&old];
    for (unsigned i = 0; i < old.getNumIncomingValues(); ++i) {
      const word_pair from = operand(old, i);
      cast<PHINode>(made.low)->addIncoming(from.low, old.getIncomingBlock(i));
      cast<PHINode>(made.high)->addIncoming(from.high, old.getIncomingBlock(i));
    }
  }

private:
  Value* word(std::uint64_t bits) { return at_.getInt64(bits); }
  word_pair constant(const APInt& bits) {
    const APInt all = bits.zext(128);
    return {word(all.extractBitsAsZExtValue(64, 0)), word(all.extractBitsAsZExtValue(64, 64))};
  }
  word_pair bitwise(Instruction::BinaryOps how, word_pair a, word_pair b) {
    return {at_.CreateBinOp(how, a.low, b.low), at_.CreateBinOp(how, a.high, b.high)};
  }
  word_pair cut(word_pair x, unsigned width) {
    return bitwise(Instruction::And, x, constant(APInt::getAllOnes(width)));
  }
  word_pair choose(Value* first, word_pair a, word_pair b) {
    return {at_.CreateSelect(first, a.low, b.low), at_.CreateSelect(first, a.high, b.high)};
  }

  word_pair operand(Instruction& of, unsigned index, bool is_signed = false) {
    Value* const value = of.getOperand(index);
    word_pair x{word(0), word(0)};
    if (const auto* const known = dyn_cast<ConstantInt>(value)) {
      x = constant(known->getValue());
    } else if (!is_odd(value)) {
      x.low = at_.CreateZExt(value, at_.getInt64Ty());
    } else if (!isa<UndefValue>(value)) {
      x = pairs_.at(value);
    }
    if (!is_signed) return x;
    const word_pair sign = constant(APInt::getSignMask(width_of(value)));
    return subtract(bitwise(Instruction::Xor, x, sign), sign);
  }

  Value* is_below(Value* a, Value* b) {
    return at_.CreateZExt(at_.CreateICmpULT(a, b), a->getType());
  }
  word_pair add(word_pair a, word_pair b) {
    Value* const low = at_.CreateAdd(a.low, b.low);
    return {low, at_.CreateAdd(at_.CreateAdd(a.high, b.high), is_below(low, a.low))};
  }
  word_pair subtract(word_pair a, word_pair b) {
    return {at_.CreateSub(a.low, b.low),
            at_.CreateSub(at_.CreateSub(a.high, b.high), is_below(a.low, b.low))};
  }
  word_pair multiply(word_pair a, word_pair b) {
    Value* const carried =
        call_built_in(at_, "_Z20__spirv_ocl_u_mul_himm", at_.getInt64Ty(), {a.low, b.low});
    Value* const crossed =
        at_.CreateAdd(at_.CreateMul(a.low, b.high), at_.CreateMul(a.high, b.low));
    return {at_.CreateMul(a.low, b.low), at_.CreateAdd(carried, crossed)};
  }
  word_pair shift(Instruction::BinaryOps how, word_pair x, Value* count) {
    Value* const within = at_.CreateAnd(count, 63);
    Value* const is_far = at_.CreateICmpUGT(count, word(63));
    // What crosses from one word to the other moves in two steps, since a shift by 64 is undefined.
    const auto crossing = [&](Instruction::BinaryOps back, Value* from) {
      return at_.CreateBinOp(back, at_.CreateBinOp(back, from, word(1)), at_.CreateXor(within, 63));
    };
    if (how == Instruction::Shl) {
      Value* const low = at_.CreateShl(x.low, within);
      return choose(
          is_far, {word(0), low},
          {low, at_.CreateOr(at_.CreateShl(x.high, within), crossing(Instruction::LShr, x.low))});
    }
    Value* const high = at_.CreateBinOp(how, x.high, within);
    return choose(
        is_far, {high, how == Instruction::AShr ? at_.CreateAShr(x.high, 63) : word(0)},
        {at_.CreateOr(at_.CreateLShr(x.low, within), crossing(Instruction::Shl, x.high)), high});
  }
  Value* compare(CmpInst::Predicate how, word_pair a, word_pair b) {
    return at_.CreateSelect(at_.CreateICmpEQ(a.high, b.high),
                            at_.CreateICmp(ICmpInst::getUnsignedPredicate(how), a.low, b.low),
                            at_.CreateICmp(how, a.high, b.high));
  }

  word_pair read(LoadInst& load) {
    word_pair x{word(0), word(0)};
    for (unsigned bit = 0; bit < width_of(&load); bit += 8) {
      Value* const byte =
          at_.CreateLoad(at_.getInt8Ty(), at_.CreatePtrAdd(load.getPointerOperand(), word(bit / 8)),
                         load.isVolatile());
      Value*& into = bit < 64 ? x.low : x.high;
      into = at_.CreateOr(into, at_.CreateShl(at_.CreateZExt(byte, at_.getInt64Ty()), bit % 64));
    }
    return x;
  }
  bool write(StoreInst& store) {
    const unsigned width = width_of(store.getValueOperand());
    if (width > 128) return false;
    const word_pair x = operand(store, 0);
    for (unsigned bit = 0; bit < width; bit += 8) {
      Value* const rest = at_.CreateLShr(bit < 64 ? x.low : x.high, bit % 64);
      at_.CreateStore(at_.CreateTrunc(rest, at_.getInt8Ty()),
                      at_.CreatePtrAdd(store.getPointerOperand(), word(bit / 8)),
                      store.isVolatile());
    }
    return true;
  }

  word_pair binary_result(BinaryOperator& each) {
    const Instruction::BinaryOps how = each.getOpcode();
    const bool is_signed = is_contained({Instruction::SDiv, Instruction::SRem}, how);
    const word_pair a = operand(each, 0, is_signed || how == Instruction::AShr);
    const word_pair b = operand(each, 1, is_signed);
    if (each.isShift()) return shift(how, a, b.low);
    if (each.isBitwiseLogicOp()) return bitwise(how, a, b);
    if (how == Instruction::Add) return add(a, b);
    if (how == Instruction::Sub) return subtract(a, b);
    if (how == Instruction::Mul) return multiply(a, b);
    return {width_of(&each) < 64 ? at_.CreateBinOp(how, a.low, b.low) : nullptr, word(0)};
  }

  /// Its words are null if it is not provided for.
  word_pair odd_result(Instruction& each) {
    if (isa<TruncInst, ZExtInst, SExtInst>(each)) return operand(each, 0, isa<SExtInst>(each));
    if (auto* const binary = dyn_cast<BinaryOperator>(&each)) return binary_result(*binary);
    if (auto* const load = dyn_cast<LoadInst>(&each)) return read(*load);
    if (isa<SelectInst>(each))
      return choose(each.getOperand(0), operand(each, 1), operand(each, 2));
    if (isa<PHINode>(each))
      return {at_.CreatePHI(at_.getInt64Ty(), 2), at_.CreatePHI(at_.getInt64Ty(), 2)};
    if (const auto* const extreme = dyn_cast<MinMaxIntrinsic>(&each)) {
      const word_pair a = operand(each, 0, extreme->isSigned());
      const word_pair b = operand(each, 1, extreme->isSigned());
      return choose(compare(extreme->getPredicate(), a, b), a, b);
    }
    return {};
  }

  IRBuilder<> at_;
  DenseMap<const Value*, word_pair> pairs_;
};

} // namespace

bool lower_odd_integers(Function& entry) {
  std::vector<Instruction*> odd;
  for (BasicBlock* const block : ReversePostOrderTraversal<Function*>(&entry)) {
    for (Instruction& each : *block) {
      if (is_odd(&each) || any_of(each.operands(), is_odd)) odd.push_back(&each);
    }
  }
  pair_arithmetic pairs(entry.getContext());
  if (!all_of(odd, [&](Instruction* each) { return pairs.lower(*each); })) return false;
  for (Instruction* const each : odd) {
    if (auto* const phi = dyn_cast<PHINode>(each)) pairs.connect(*phi);
  }
  for (Instruction* const each : odd) each->dropAllReferences();
  for (Instruction* const each : odd) each->eraseFromParent();
  return true;
}

} // namespace quiesce::spirv_kernels
