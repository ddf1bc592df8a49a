#include "engine/graph/task_scope.hpp"

#include <algorithm>
#include <mutex>

namespace quiesce::detail {

void task_scope::open() {
  const bool follows = last_ && !last_->ended();
  node* const fence = make_node(owner, node_kind::fence,
                                {.afters = follows ? 1U : 0U,
                                 .payload_size = sizeof(void*),
                                 .payload_alignment = alignof(void*),
                                 .name = title},
                                {});
  fence->sequence = last_ ? last_->sequence + 1 : 1;
  *static_cast<task_scope**>(fence->payload()) = this;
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

handle<node> task_scope::close(ready_list& ready) noexcept {
  if (open_) {
    last_ = std::move(open_);
    count_down(*last_, ready, std::exchange(credit_, 0) + 1);
  }
  return last_;
}

void task_scope::cancel(const node& fence, handle<failure> cause) noexcept {
  const std::lock_guard lock(cancel_lock_);
  std::swap(cancellation_, cause);
  cancelled_through = std::max(cancelled_through.load(), fence.sequence);
}

handle<failure> task_scope::cancellation() noexcept {
  const std::lock_guard lock(cancel_lock_);
  return cancellation_;
}

void retain(task_scope* object) noexcept { ++object->references; }

void release(task_scope* object) noexcept {
  if (--object->references > 0) return;
  const auto runtime = handle<context>::adopt(object->id == root_scope ? nullptr : &object->owner);
  delete object;
}

} // namespace quiesce::detail
