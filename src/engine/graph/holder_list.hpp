// Where the program keeps the copies of one view.
#pragma once

#include "base/sync/spin_lock.hpp"

#include <quiesce/host_view.hpp>

#include <mutex>
#include <vector>

namespace quiesce::detail {

/// The links, which are in the copies, belong to `lock_`.
class holder_list {
public:
  void add(grant& copy) noexcept {
    const std::lock_guard lock(lock_);
    copy.previous_ = nullptr;
    copy.next_ = std::exchange(first_, &copy);
    if (copy.next_) copy.next_->previous_ = &copy;
  }
  /// True if it was the last.
  bool remove(grant& copy) noexcept {
    const std::lock_guard lock(lock_);
    (copy.previous_ ? copy.previous_->next_ : first_) = copy.next_;
    if (copy.next_) copy.next_->previous_ = copy.previous_;
    return first_ == nullptr;
  }
  std::vector<const void*> addresses() {
    std::vector<const void*> all;
    const std::lock_guard lock(lock_);
    for (const grant* each = first_; each; each = each->next_) all.push_back(each);
    return all;
  }

private:
  spin_lock lock_;
  grant* first_ = nullptr;
};

} // namespace quiesce::detail
