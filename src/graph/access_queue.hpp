// The unfinished uses of one datum, in order of submission: the whole of dependency inference.
//
// It is a fair reader-writer queue. A use is granted when all earlier ones that conflict with it
// have left, so N readers before M writers cost N + M, and what has finished leaves nothing behind.
//
// Two frontiers move along the queue. Uses leave the first when their task ends, and the second as
// soon as it is issued, that is, enqueued on a device or ended. The second runs ahead, which lets a
// device be handed a task whose predecessors it has not finished yet. A runtime without devices
// does not keep it.
#pragma once

#include "graph/node.hpp"

namespace quiesce::detail {

class frontier {
public:
  /// For a use that has just been appended. True if it is granted at once.
  bool admit(edge& use) noexcept {
    if (waiting_) return false;
    if (holders_ > 0 && (exclusive_ || writes(use.how))) {
      waiting_ = &use;
      return false;
    }
    ++holders_;
    exclusive_ = writes(use.how);
    return true;
  }

  /// One holder leaves. Calls `grant` on each use whose turn that brings.
  template <class Grant> void leave(Grant&& grant) noexcept {
    if (--holders_ > 0 || !waiting_) return;
    exclusive_ = writes(waiting_->how);
    do {
      ++holders_;
      grant(*std::exchange(waiting_, waiting_->next));
    } while (!exclusive_ && waiting_ && !writes(waiting_->how));
  }

  bool has_granted(const edge& use) const noexcept {
    return !waiting_ || use.owner().sequence < waiting_->owner().sequence;
  }

  /// Takes out a use that may not have been granted, before it is removed from the queue.
  template <class Grant> void withdraw(edge& use, Grant&& grant) noexcept {
    if (has_granted(use)) return leave(grant);
    if (waiting_ != &use) return;
    for (waiting_ = use.next; !exclusive_ && waiting_ && !writes(waiting_->how); ++holders_) {
      grant(*std::exchange(waiting_, waiting_->next));
    }
  }

private:
  /// The first use that has not been granted.
  edge* waiting_ = nullptr;
  std::uint32_t holders_ = 0;
  bool exclusive_ = false;
};

/// Every member needs the datum's lock.
class access_queue {
public:
  frontier finished;
  frontier issued;

  bool empty() const noexcept { return first_ == nullptr; }
  edge* first() const noexcept { return first_; }

  void append(edge& use) noexcept {
    use.previous = last_;
    use.linked = true;
    (last_ ? last_->next : first_) = &use;
    last_ = &use;
  }
  void remove(edge& use) noexcept {
    (use.previous ? use.previous->next : first_) = use.next;
    (use.next ? use.next->previous : last_) = use.previous;
  }

private:
  edge* first_ = nullptr;
  edge* last_ = nullptr;
};

} // namespace quiesce::detail
