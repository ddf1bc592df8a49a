#include "engine/graph/task_scope.hpp"

#include <algorithm>
#include <mutex>

namespace quiesce::detail {

void ledger::open() {
  const bool follows = last_ && !last_->ended();
  node* const fence = make_node(owner, node_kind::fence,
                                {.afters = follows ? 1U : 0U,
                                 .payload_size = sizeof(void*),
                                 .payload_alignment = alignof(void*),
                                 .name = title},
                                {});
  fence->sequence = last_ ? last_->sequence + 1 : 1;
  *static_cast<ledger**>(fence->payload()) = this;
  retain(this);
  // One count keeps it open, and one stands for the fence before it.
  fence->pending = 1;
  if (follows) {
    edge& after = fence->afters().front();
    after.source = last_.get();
    retain(after.source);
    const std::lock_guard lock(last_->lock);
    if (!last_->ended()) {
      ++fence->pending;
      after.next = std::exchange(last_->followers, &after);
    }
  }
  open_ = handle<node>::share(fence);
}

handle<node> ledger::close(ready_list& ready) noexcept {
  if (open_) {
    last_ = std::move(open_);
    count_down(*last_, ready, std::exchange(credit_, 0) + 1);
  }
  return last_;
}

void ledger::cancel(const node& fence, handle<failure> cause) noexcept {
  const std::lock_guard lock(cancel_lock_);
  std::swap(cancellation_, cause);
  cancelled_through = std::max(cancelled_through.load(), fence.sequence);
}

handle<failure> ledger::cancellation() noexcept {
  const std::lock_guard lock(cancel_lock_);
  return cancellation_;
}

void retain(ledger* object) noexcept { ++object->references; }

void release(ledger* object) noexcept {
  if (--object->references > 0) return;
  const auto runtime =
      handle<context>::adopt(object->id == runtime_ledger ? nullptr : &object->owner);
  delete object;
}

} // namespace quiesce::detail
