// What a wait, and the end of a body, have to do for the children that take their parent's place.
// submit/nested_tasks.hpp implements it.
#pragma once

#include "engine/graph/thread_state.hpp"
#include "engine/wait/wait.hpp"

namespace quiesce::detail {

class child_tasks {
public:
  /// Lets the children start that `target` depends on. It may miss some, which the search for
  /// deadlocks then finds.
  virtual void release_for(node& target) = 0;
  virtual void release(node& child) = 0;
  /// Once `request` is reached: waits until the parent may touch what those children have used.
  virtual wait_end reclaim(const wait_request& request) = 0;
  /// The body has returned. This destroys the object.
  virtual void close() noexcept = 0;

protected:
  ~child_tasks() = default;
};

/// Surrounds the call of a task's body, inside its `frame_scope`.
class body_scope {
public:
  body_scope() noexcept : frame_(*this_thread.frames.load(std::memory_order_relaxed)) {
    frame_.body = &frame_;
  }
  body_scope(const body_scope&) = delete;
  ~body_scope() {
    frame_.body = nullptr;
    if (child_tasks* const children = frame_.children.load(std::memory_order_acquire))
      children->close();
  }

private:
  frame& frame_;
};

} // namespace quiesce::detail
