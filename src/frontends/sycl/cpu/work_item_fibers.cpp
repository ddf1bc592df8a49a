// Runs the items of a forked work-group in turns, each on a fiber.
#include "frontends/sycl/cpu/work_item_fibers.hpp"

#include "frontends/sycl/cpu/fiber_stacks.hpp"
#include "frontends/sycl/cpu/per_thread.hpp"
#include "frontends/sycl/cpu/work_item_scheduler.hpp"

#include <sycl/detail/launch/cpu.hpp>

#include <boost/context/detail/fcontext.hpp>

namespace sycl::detail {
namespace {

namespace fibers = boost::context::detail;

/// Under this type the jump is a tail call, which converting its result would prevent.
auto jump() noexcept {
  static_assert(sizeof(resumption) == sizeof(fibers::transfer_t));
  return reinterpret_cast<resumption (*)(void* to, void* slot)>(
      reinterpret_cast<void (*)()>(&fibers::jump_fcontext));
}

/// The context to go on in, and where the current one is to be noted. If the item that stops is the
/// only one left to run, there is nowhere to go.
struct hop {
  void* to;
  void** slot;
};

} // namespace

/// One for each thread that has met a barrier.
class item_ring {
public:
  /// If it throws, the group has not forked.
  void fork(group_frame& frame, unsigned running) {
    stacks_.reserve(frame.items - running - 1);
    turns_.start(frame.items, frame.lanes, running);
    std::fill_n(contexts_.begin(), frame.items, nullptr);
    frame_ = &frame;
    first_ = running;
    frame.ring = this;
  }

  bool steady() const noexcept { return turns_.steady(); }
  hop step_from(unsigned item) noexcept {
    return {contexts_[turns_.step_from(item)], &contexts_[item]};
  }
  template <bool WholeGroup> hop yield() noexcept {
    void** const own = &contexts_[turns_.current()];
    if (!WholeGroup) turns_.gather();
    return hop_to(turns_.advance(), own);
  }

  void join() noexcept {
    flush_item_text();
    if (turns_.retire()) {
      const resumption from =
          jump()(hop_to(turns_.advance(), &joiner_).to, static_cast<void*>(&joiner_));
      *from.slot = from.context;
    }
    frame_ = nullptr;
  }

  void offer(membership self, contribution& mine) noexcept {
    offers_[self.whole_group][self.index] = &mine;
  }
  std::span<contribution* const> collect(membership self, const void* kind) noexcept {
    const unsigned first = self.whole_group ? 0 : self.index & ~(frame_->lanes - 1);
    const unsigned size =
        self.whole_group ? frame_->items : std::min(frame_->lanes, frame_->items - first);
    for (unsigned i = 0; i < size; ++i) {
      contribution*& offered = offers_[self.whole_group][first + i];
      collected_[i] = offered && offered->kind == kind ? std::exchange(offered, nullptr) : nullptr;
      if (collected_[i]) collected_[i]->served = true;
    }
    return {collected_.data(), size};
  }

  unsigned running() const noexcept {
    return frame_ && turns_.current() != first_ ? turns_.current() + 1 : 0;
  }

  std::exception_ptr failure;

private:
  hop hop_to(unsigned item, void** own) noexcept {
    if (&contexts_[item] == own) [[unlikely]]
      return {nullptr, &ended_};
    return {contexts_[item] ? contexts_[item] : new_fiber(), own};
  }
  void* new_fiber() noexcept {
    starting_ = stacks_.take();
    return fibers::make_fcontext(starting_, fiber_stacks::size, enter);
  }

  static void enter(fibers::transfer_t from);
  /// Runs the current item, and any after it that have not begun. Returns where to go on.
  void* run_items() noexcept {
    for (unsigned item = turns_.current();;) {
      try {
        frame_->run_item(*frame_, item);
      } catch (...) {
        if (!failure) failure = std::current_exception();
      }
      flush_item_text();
      if (!turns_.retire()) return joiner_;
      item = turns_.advance();
      if (contexts_[item]) return contexts_[item];
    }
  }

  /// Null between groups.
  group_frame* frame_ = nullptr;
  /// The item on the thread's own stack, and that stack's context once the item has ended.
  unsigned first_ = 0;
  void* joiner_ = nullptr;
  /// Takes the contexts that nobody will resume.
  void* ended_ = nullptr;
  std::byte* starting_ = nullptr;
  fiber_stacks stacks_;
  item_turns turns_;
  /// Null for an item that has not begun.
  std::array<void*, max_group_size> contexts_{};
  /// To the sub-group's collectives, and to the work-group's.
  std::array<std::array<contribution*, max_group_size>, 2> offers_{};
  std::array<contribution*, max_group_size> collected_{};
};

namespace {

item_ring* own_ring() noexcept { return per_thread<item_ring>::if_made(); }

[[gnu::noinline]] void fork_group(group_frame& frame, unsigned running) {
  per_thread<item_ring>::get().fork(frame, running);
}

} // namespace

// It never returns, so the sanitizers must not count it as entered.
[[gnu::no_sanitize("thread", "address")]] void item_ring::enter(fibers::transfer_t from) {
  *static_cast<void**>(from.data) = from.fctx;
  item_ring& ring = *own_ring();
  std::byte* const stack = ring.starting_;
  void* const next = ring.run_items();
  ring.stacks_.give_back(stack);
  fibers::jump_fcontext(next, static_cast<void*>(&ring.ended_));
}

// Each has the jump in its own body, since g++ makes no tail call from an inlined one.
[[gnu::noinline]] static resumption yield_unsteadily(group_frame& frame, unsigned index) {
  if (!frame.ring) [[unlikely]]
    fork_group(frame, index);
  const hop next = frame.ring->yield<true>();
  if (!next.to) return {nullptr, next.slot};
  return jump()(next.to, static_cast<void*>(next.slot));
}

[[gnu::noinline]] resumption yield_in_group(group_frame& frame, unsigned index) {
  if (!frame.ring || !frame.ring->steady()) return yield_unsteadily(frame, index);
  const hop next = frame.ring->step_from(index);
  return jump()(next.to, static_cast<void*>(next.slot));
}

[[gnu::noinline]] resumption yield_in_sub_group(group_frame& frame, unsigned index) {
  if (!frame.ring) [[unlikely]]
    fork_group(frame, index);
  const hop next = frame.ring->yield<false>();
  if (!next.to) return {nullptr, next.slot};
  return jump()(next.to, static_cast<void*>(next.slot));
}

resumption yield_with(membership self, contribution& mine) {
  if (!self.frame->ring) fork_group(*self.frame, self.index);
  self.frame->ring->offer(self, mine);
  if (self.whole_group) return yield_in_group(*self.frame, self.index);
  return yield_in_sub_group(*self.frame, self.index);
}

std::span<contribution* const> collect(membership self, const contribution& mine) {
  return self.frame->ring->collect(self, mine.kind);
}

void join_items() noexcept { own_ring()->join(); }

unsigned running_item() noexcept { return own_ring() ? own_ring()->running() : 0; }

void forget_item_failure() noexcept {
  if (own_ring()) own_ring()->failure = nullptr;
}

void rethrow_item_failure() {
  if (own_ring() && own_ring()->failure)
    std::rethrow_exception(std::exchange(own_ring()->failure, nullptr));
}

} // namespace sycl::detail
