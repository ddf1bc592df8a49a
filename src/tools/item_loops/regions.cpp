#include "tools/item_loops/regions.hpp"

#include "tools/item_loops/carried_values.hpp"
#include "tools/item_loops/lockstep.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace quiesce::item_loops {
namespace {

using builder = llvm::IRBuilder<>;

/// The state of an item that has returned. Any other is the number of the region that it runs next.
constexpr std::uint8_t returned = 63;

/// The usual length of a row in a group of two or three dimensions. It is one or two vectors, so a
/// loop over it costs as much as its body. Small regions get a version that knows this length.
constexpr unsigned usual_row = 16;

/// A loop that runs from 0 to a limit of at least 1.
class counted_loop {
public:
  counted_loop(builder& at, Value* limit) : limit_(limit) {
    BasicBlock* const before = at.GetInsertBlock();
    auto* const body = BasicBlock::Create(at.getContext(), "", before->getParent());
    at.CreateBr(body);
    at.SetInsertPoint(body);
    index = at.CreatePHI(at.getInt32Ty(), 2);
    index->addIncoming(at.getInt32(0), before);
  }

  /// Returns the branch back.
  Instruction* close(builder& at) const {
    Value* const next = at.CreateAdd(index, at.getInt32(1), "", true, true);
    index->addIncoming(next, at.GetInsertBlock());
    auto* const after = BasicBlock::Create(at.getContext(), "", index->getFunction());
    Instruction* const back =
        at.CreateCondBr(at.CreateICmpULT(next, limit_), index->getParent(), after);
    at.SetInsertPoint(after);
    return back;
  }

  llvm::PHINode* index;

private:
  Value* limit_;
};

/// Rows are short, so one vector at a time wastes the fewest lanes. The loop is not marked as
/// parallel, since that would let the vectoriser reorder one item's own accesses. One of a known
/// length would be unrolled before the vectoriser sees it.
void mark_as_short(Instruction* back, bool is_known) {
  llvm::LLVMContext& context = back->getContext();
  auto* const one = llvm::ConstantAsMetadata::get(builder(context).getInt32(1));
  llvm::MDNode* const hints = llvm::MDNode::getDistinct(
      context,
      {nullptr,
       llvm::MDNode::get(context,
                         {llvm::MDString::get(context, "llvm.loop.interleave.count"), one}),
       llvm::MDNode::get(
           context, llvm::MDString::get(context, is_known ? "llvm.loop.unroll.disable"
                                                          : "llvm.loop.unroll.runtime.disable"))});
  hints->replaceOperandWith(0, hints);
  back->setMetadata(llvm::LLVMContext::MD_loop, hints);
}

struct region {
  BasicBlock* start;
  block_set blocks;
  /// Null for the first.
  const CallBase* wait;
  /// Where its loop starts.
  BasicBlock* entrance;
  bool retires_some = false;
  /// Whether its loop has to pass over items that are elsewhere.
  bool is_guarded = false;
};

class loop_maker {
public:
  loop_maker(kernel& of, const bounded_regions& bounded);
  void run();

private:
  BasicBlock* new_block() const {
    return BasicBlock::Create(function_.getContext(), "", &function_);
  }
  Value* extent(unsigned axis) const { return extents_[axis]; }
  std::size_t number_after(BasicBlock* wait) const;
  void find_guards();
  Value* limit_of_x(builder& at, const region& of) const;
  bool gains_from_usual_rows(const region& of) const;
  void add_nest(builder& at, std::size_t number, Value* width, Value* length,
                llvm::function_ref<void()> before_item);
  void add_loop(builder& at, std::size_t number);
  void add_item(builder& at, const region& of, const std::array<Value*, 4>& ids,
                BasicBlock* next_item);
  void add_uniform_steps(builder& at, const region& of);
  void add_rounds(builder& at);

  kernel& kernel_;
  Function& function_;
  const bounded_regions& bounded_;
  divergence divergence_;
  const bool is_convergent_;
  llvm::SmallVector<region, 8> regions_;
  /// The regions that follow steps, the earliest first.
  llvm::SmallVector<std::size_t> after_steps_;
  BasicBlock* setup_;
  BasicBlock* end_;
  std::optional<carried_values> carried_;
  std::array<Value*, 3> extents_{};
  /// Each item's state, and in rounds that at the start of the round.
  Value* states_ = nullptr;
  Value* round_states_ = nullptr;
  Value* any_waits_ = nullptr;
};

loop_maker::loop_maker(kernel& of, const bounded_regions& bounded)
    : kernel_(of), function_(of.function), bounded_(bounded), divergence_(of),
      is_convergent_(divergence_.is_convergent()) {
  for (BasicBlock* const start : of.region_starts()) {
    BasicBlock* const before = start->getSinglePredecessor();
    regions_.push_back(
        {start, kernel::region_from(start), before ? kernel::wait_in(before) : nullptr, nullptr});
  }
  for (BasicBlock* const each : steps_in_order(function_))
    after_steps_.push_back(number_after(each));
  setup_ = new_block();
  carried_.emplace(of, is_convergent_ ? &divergence_ : nullptr, setup_);
  for (region& each : regions_) each.entrance = new_block();
  end_ = new_block();
  find_guards();
}

std::size_t loop_maker::number_after(BasicBlock* wait) const {
  const auto* const found = llvm::find_if(
      regions_, [=](const region& each) { return each.start == wait->getSingleSuccessor(); });
  return static_cast<std::size_t>(found - regions_.begin());
}

void loop_maker::find_guards() {
  block_set later;
  for (region& each : regions_) {
    each.retires_some = is_convergent_ && llvm::any_of(each.blocks, [this](BasicBlock* block) {
                          return divergence_.retires_some(block);
                        });
    if (each.retires_some) later.insert_range(successors(each.start));
  }
  for (std::size_t next = 0; next < later.size(); ++next)
    later.insert_range(successors(later[next]));
  for (region& each : llvm::drop_begin(regions_))
    each.is_guarded = !is_convergent_ || later.contains(each.start);
}

Value* loop_maker::limit_of_x(builder& at, const region& of) const {
  const auto found = bounded_.find(of.wait);
  if (found == bounded_.end()) return extent(x_axis);
  Value* limit = found->second.condition->getOperand(1);
  if (auto* const load = llvm::dyn_cast<llvm::LoadInst>(limit);
      load && load->getParent() == of.start)
    limit = at.Insert(load->clone());
  if (found->second.condition->isSigned())
    limit = at.CreateBinaryIntrinsic(llvm::Intrinsic::smax, limit,
                                     llvm::Constant::getNullValue(limit->getType()));
  limit = at.CreateBinaryIntrinsic(llvm::Intrinsic::umin, limit,
                                   at.CreateZExt(extent(x_axis), limit->getType()));
  return at.CreateTrunc(limit, at.getInt32Ty());
}

/// A region that writes shared memory needs checks for overlap, and the vectoriser gives up on
/// those once it knows how short the loop is.
bool loop_maker::gains_from_usual_rows(const region& of) const {
  constexpr std::size_t largest_copied = 400;
  std::size_t size = 0;
  for (const BasicBlock* const block : of.blocks) {
    size += block->size();
    for (const Instruction& each : *block) {
      const auto* const store = llvm::dyn_cast<llvm::StoreInst>(&each);
      const bool is_carried = store && llvm::isa<llvm::AllocaInst>(store->getPointerOperand());
      if (each.mayWriteToMemory() && !is_carried && !is_marker(&each, marker::wait)) return false;
    }
  }
  return kernel_.dimensions > 1 && !of.is_guarded && !bounded_.contains(of.wait) &&
         size <= largest_copied;
}

/// Runs the first `length` items of each row of `width`.
void loop_maker::add_nest(builder& at, std::size_t number, Value* width, Value* length,
                          llvm::function_ref<void()> before_item) {
  const region& of = regions_[number];
  const counted_loop z(at, extent(z_axis));
  const counted_loop y(at, extent(y_axis));
  const auto add = [&at](Value* a, Value* b) { return at.CreateAdd(a, b, "", true, true); };
  const auto times = [&at](Value* a, Value* b) { return at.CreateMul(a, b, "", true, true); };
  Value* const row = times(add(times(z.index, extent(y_axis)), y.index), width);
  const counted_loop x(at, length);
  Value* const index = add(row, x.index);
  BasicBlock* const next_item = new_block();
  if (of.is_guarded) {
    Value* const state =
        at.CreateLoad(at.getInt8Ty(), at.CreateInBoundsGEP(at.getInt8Ty(), round_states_, index));
    BasicBlock* const body = new_block();
    at.CreateCondBr(is_convergent_
                        ? at.CreateICmpNE(state, at.getInt8(returned))
                        : at.CreateICmpEQ(state, at.getInt8(static_cast<std::uint8_t>(number))),
                    body, next_item);
    at.SetInsertPoint(body);
  }
  before_item();
  add_item(at, of, {x.index, y.index, z.index, index}, next_item);
  at.SetInsertPoint(next_item);
  mark_as_short(x.close(at), llvm::isa<llvm::Constant>(length));
  y.close(at);
  z.close(at);
}

void loop_maker::add_loop(builder& at, std::size_t number) {
  const region& of = regions_[number];
  // An item's steps may change a uniform variable, and the next item needs it as it was.
  llvm::SmallVector<std::pair<Value*, Value*>> uniform;
  for (const carried_value& each : carried_->needed_at(of.start)) {
    if (!each.array)
      uniform.emplace_back(at.CreateLoad(each.variable->getAllocatedType(), each.variable),
                           each.variable);
  }
  const auto restore = [&] {
    for (const auto& [value, variable] : uniform) at.CreateStore(value, variable);
  };
  at.CreateStore(at.getFalse(), any_waits_);
  Value* const length = limit_of_x(at, of);
  BasicBlock* const loops = new_block();
  BasicBlock* const after = new_block();
  at.CreateCondBr(at.CreateIsNull(length), after, loops);
  at.SetInsertPoint(loops);

  if (gains_from_usual_rows(of)) {
    BasicBlock* const usual = new_block();
    BasicBlock* const other = new_block();
    at.CreateCondBr(at.CreateICmpEQ(length, at.getInt32(usual_row)), usual, other);
    at.SetInsertPoint(usual);
    add_nest(at, number, at.getInt32(usual_row), at.getInt32(usual_row), restore);
    at.CreateBr(after);
    at.SetInsertPoint(other);
  }
  add_nest(at, number, extent(x_axis), length, restore);
  at.CreateBr(after);
  at.SetInsertPoint(after);
  restore();
}

void loop_maker::add_item(builder& at, const region& of, const std::array<Value*, 4>& ids,
                          BasicBlock* next_item) {
  Value* const index = at.CreateZExt(ids[linear_index], at.getInt64Ty());
  const auto element_type = [](const carried_value& each) {
    return each.array->getAllocatedType()->getArrayElementType();
  };
  const auto element = [&](const carried_value& each) {
    return at.CreateInBoundsGEP(element_type(each), each.array, index);
  };
  const auto set_state = [&](std::size_t state) {
    at.CreateStore(at.getInt8(static_cast<std::uint8_t>(state)),
                   at.CreateInBoundsGEP(at.getInt8Ty(), states_, index));
  };
  for (const carried_value& each : carried_->needed_at(of.start)) {
    if (!each.array) continue;
    Value* const saved = at.CreateLoad(element_type(each), element(each));
    llvm::Type* const type = each.variable->getAllocatedType();
    at.CreateStore(type == saved->getType() ? saved : at.CreateIsNotNull(saved), each.variable);
  }

  llvm::ValueToValueMapTy copies;
  llvm::SmallVector<BasicBlock*> blocks;
  for (BasicBlock* const each : of.blocks)
    copies[each] = blocks.emplace_back(llvm::CloneBasicBlock(each, copies, "", &function_));
  for (BasicBlock* const each : blocks) {
    for (llvm::PHINode& phi : each->phis())
      phi.removeIncomingValueIf(
          [&](unsigned i) { return !of.blocks.contains(phi.getIncomingBlock(i)); }, false);
  }
  llvm::remapInstructionsInBlocks(blocks, copies);
  at.CreateBr(blocks.front());
  if (const auto found = bounded_.find(of.wait); found != bounded_.end())
    copies[found->second.condition]->replaceAllUsesWith(at.getTrue());

  for (const auto& [original, block] : llvm::zip(of.blocks, blocks)) {
    const bool waits = kernel::wait_in(original) != nullptr;
    for (Instruction& each : llvm::make_early_inc_range(*block)) {
      if (is_marker(&each, marker::id))
        each.replaceAllUsesWith(ids[constant_argument(llvm::cast<CallBase>(each))]);
      if (is_marker(&each, marker::id) || is_marker(&each, marker::wait)) each.eraseFromParent();
    }
    if (!waits && !llvm::isa<llvm::ReturnInst>(block->getTerminator())) continue;
    block->getTerminator()->eraseFromParent();
    at.SetInsertPoint(block);
    for (const carried_value& each :
         carried_->needed_at(waits ? original->getSingleSuccessor() : nullptr)) {
      if (!each.array || !of.blocks.contains(each.defined_in)) continue;
      Value* const value = at.CreateLoad(each.variable->getAllocatedType(), each.variable);
      at.CreateStore(value->getType()->isIntegerTy(1) ? at.CreateZExt(value, at.getInt8Ty())
                                                      : value,
                     element(each));
    }
    if (!is_convergent_ || (of.retires_some && !waits))
      set_state(waits ? number_after(original) : returned);
    if (of.retires_some && waits) at.CreateStore(at.getTrue(), any_waits_);
    at.CreateBr(next_item);
  }
}

/// Some item has just taken the same steps, and nothing that they load has changed.
void loop_maker::add_uniform_steps(builder& at, const region& of) {
  if (of.retires_some) {
    BasicBlock* const goes_on = new_block();
    at.CreateCondBr(at.CreateLoad(at.getInt1Ty(), any_waits_), goes_on, end_);
    at.SetInsertPoint(goes_on);
  }
  llvm::ValueToValueMapTy copies;
  llvm::SmallVector<BasicBlock*> originals;
  llvm::SmallVector<BasicBlock*> blocks;
  for (BasicBlock* const each : of.blocks) {
    if (!divergence_.leads_to_wait(each) || divergence_.is_conditional(each)) continue;
    originals.push_back(each);
    copies[each] = blocks.emplace_back(new_block());
  }
  const auto target = [&](BasicBlock* block) {
    if (!divergence_.leads_to_wait(block)) return end_;
    while (divergence_.is_conditional(block)) block = divergence_.join_of(block);
    return llvm::cast<BasicBlock>(copies[block]);
  };
  at.CreateBr(target(of.start));
  for (const auto& [original, block] : llvm::zip(originals, blocks)) {
    at.SetInsertPoint(block);
    for (Instruction& each : *original) {
      if (divergence_.is_uniform(&each) && !each.isTerminator())
        copies[&each] = at.Insert(each.clone());
    }
    for (llvm::PHINode& phi : block->phis())
      phi.removeIncomingValueIf(
          [&](unsigned i) { return copies.count(phi.getIncomingBlock(i)) == 0; }, false);
    if (kernel::wait_in(original)) {
      at.CreateBr(regions_[number_after(original)].entrance);
    } else if (divergence_.has_uniform_branch(original)) {
      Instruction* const branch = at.Insert(original->getTerminator()->clone());
      branch->setMetadata(llvm::LLVMContext::MD_loop, nullptr);
      for (unsigned i = 0; i < branch->getNumSuccessors(); ++i)
        branch->setSuccessor(i, target(branch->getSuccessor(i)));
    } else {
      at.CreateBr(target(divergence_.join_of(original)));
    }
  }
  llvm::remapInstructionsInBlocks(blocks, copies);
}

/// As on fibers, an item passes a wait only once all that it may be waiting for have reached one.
void loop_maker::add_rounds(builder& at) {
  BasicBlock* const round = new_block();
  at.CreateBr(round);
  at.SetInsertPoint(round);
  Value* const occupied = builder(setup_, setup_->begin()).CreateAlloca(at.getInt64Ty());
  at.CreateStore(at.getInt64(0), occupied);
  const counted_loop items(
      at, at.CreateMul(at.CreateMul(extent(x_axis), extent(y_axis)), extent(z_axis)));
  Value* const state =
      at.CreateLoad(at.getInt8Ty(), at.CreateInBoundsGEP(at.getInt8Ty(), states_, items.index));
  at.CreateStore(state, at.CreateInBoundsGEP(at.getInt8Ty(), round_states_, items.index));
  at.CreateStore(at.CreateOr(at.CreateLoad(at.getInt64Ty(), occupied),
                             at.CreateShl(at.getInt64(1), at.CreateZExt(state, at.getInt64Ty()))),
                 occupied);
  items.close(at);

  Value* due = at.getInt64(0);
  const auto prefer = [&](std::uint64_t bits) {
    Value* const waiting = at.CreateAnd(at.CreateLoad(at.getInt64Ty(), occupied), bits);
    due = at.CreateSelect(at.CreateIsNull(waiting), due, waiting);
  };
  const auto regions_after = [&](level kind) {
    std::uint64_t bits = 0;
    for (std::size_t i = 1; i < regions_.size(); ++i) {
      if (constant_argument(*regions_[i].wait) == kind) bits |= std::uint64_t{1} << i;
    }
    return bits;
  };
  prefer(regions_after(group_level));
  prefer(regions_after(sub_group_level));
  prefer(regions_after(collective_level));
  for (const std::size_t each : llvm::reverse(after_steps_)) prefer(std::uint64_t{1} << each);
  for (std::size_t i = 1; i < regions_.size(); ++i) {
    BasicBlock* const next = new_block();
    at.CreateCondBr(at.CreateIsNull(at.CreateAnd(due, std::uint64_t{1} << i)), next,
                    regions_[i].entrance);
    at.SetInsertPoint(regions_[i].entrance);
    add_loop(at, i);
    at.CreateBr(next);
    at.SetInsertPoint(next);
  }
  at.CreateCondBr(at.CreateIsNull(due), end_, round);
}

void loop_maker::run() {
  builder at(end_);
  at.CreateRet(at.getTrue());
  states_ = add_item_array(at.getInt8Ty(), setup_);
  round_states_ = is_convergent_ ? states_ : add_item_array(at.getInt8Ty(), setup_);
  at.SetInsertPoint(setup_);
  any_waits_ = at.CreateAlloca(at.getInt1Ty());
  for (unsigned axis = 0; axis < extents_.size(); ++axis) {
    // That lets the optimiser see how large an id can be.
    extents_[axis] = axis < kernel_.dimensions
                         ? at.CreateBinaryIntrinsic(llvm::Intrinsic::umin,
                                                    function_.getArg(first_extent_argument + axis),
                                                    at.getInt32(most_items))
                         : at.getInt32(1);
  }
  at.CreateMemSet(states_, at.getInt8(0), most_items, {});
  for (Instruction& each : *setup_) {
    if (kernel::is_zeroed(&each))
      at.CreateMemSet(&each, at.getInt8(0),
                      llvm::cast<llvm::AllocaInst>(each).getAllocatedType()->getArrayNumElements(),
                      {});
  }
  at.CreateBr(regions_.front().entrance);

  for (std::size_t i = 0; i < (is_convergent_ ? regions_.size() : 1); ++i) {
    at.SetInsertPoint(regions_[i].entrance);
    add_loop(at, i);
    is_convergent_ ? add_uniform_steps(at, regions_[i]) : add_rounds(at);
  }
  setup_->moveBefore(&function_.getEntryBlock());
  llvm::EliminateUnreachableBlocks(function_);
}

} // namespace

void make_loops(kernel& of, const bounded_regions& bounded) {
  of.name_results_of_invokes();
  loop_maker(of, bounded).run();
  // A row is too short for a call to pay, so a loop that copies or fills one stays a loop.
  if (of.dimensions > 1) {
    for (const char* const each : {"no-builtin-memcpy", "no-builtin-memmove", "no-builtin-memset"})
      of.function.addFnAttr(each);
  }
}

} // namespace quiesce::item_loops
