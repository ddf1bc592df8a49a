// Counts the tasks of a runtime or a group, so that one can wait for "all submitted so far".
//
// Tasks are counted on the open fence. A wait closes it, and later tasks go to a new fence that
// comes after the old one; so a wait ends even while other threads keep submitting. A child is
// counted on its parent's fence, open or not, which is how a wait covers descendants.
#pragma once

#include "base/loader/loaded_objects.hpp"
#include "engine/graph/node.hpp"

namespace quiesce::detail {

inline constexpr std::uint64_t root_scope = 1;

/// `enter` and `close` need the runtime's submission lock.
class task_scope {
public:
  task_scope(context& runtime, std::uint64_t number, std::string text) noexcept
      : owner(runtime), id(number), title(std::move(text)) {}

  /// Makes sure that `enter` cannot fail.
  void prepare() {
    if (!open_) open();
  }
  /// Counts one more task, and returns the fence that it has to count down.
  node* enter() noexcept {
    if (credit_ == 0) {
      // Counting in advance keeps the submitter off the line that the workers count down on.
      // Relaxed: the fence is open, so its count cannot reach zero meanwhile.
      credit_ = 1024;
      open_->pending.fetch_add(credit_, std::memory_order_relaxed);
    }
    --credit_;
    return open_.get();
  }
  /// The fence that ends after all tasks so far; null if there has never been one.
  handle<node> close(ready_list& ready) noexcept;
  bool is_open() const noexcept { return bool(open_); }
  /// Whether every task so far has ended, as far as closed fences tell.
  bool settled() const noexcept { return !open_ && (!last_ || last_->ended()); }

  /// Cancels what is counted on `fence` and before it.
  void cancel(const node& fence, handle<failure> cause) noexcept;
  /// The cause of the latest cancellation.
  handle<failure> cancellation() noexcept;

  /// A group's task scope counts a reference to it.
  context& owner;
  const std::uint64_t id;
  /// What a wait on it waits for, in words.
  const std::string title;
  /// If its group was made inside a task, that task's sequence number.
  std::uint64_t made_by = 0;
  /// The runtime's last sequence number when a fence was last closed. It belongs to the submission
  /// lock.
  std::uint64_t closed_after = 0;
  /// The plug-in whose destructors end the group, if one's do.
  address_range plugin;
  /// Tasks on fences up to this number that have not started are cancelled.
  std::atomic<std::uint64_t> cancelled_through{0};
  /// Its group has gone, so its errors are the runtime's. It belongs to the error log's mutex.
  bool dissolved = false;
  /// Each submission writes this and `credit_`, while workers read `cancelled_through` for each
  /// task.
  alignas(cache_line) std::atomic<std::size_t> references{1};

private:
  void open();

  handle<node> open_;
  handle<node> last_;
  std::uint32_t credit_ = 0;
  spin_lock cancel_lock_;
  handle<failure> cancellation_;
};

/// A fence holds a reference to its task scope until it ends.
inline task_scope& scope_of(const node& fence) noexcept {
  return **static_cast<task_scope**>(fence.payload());
}

inline bool group_cancelled(const node& task) noexcept {
  return task.group_fence &&
         task.group_fence->sequence <= scope_of(*task.group_fence).cancelled_through.load();
}

/// Whether `fence` ends after `earlier` because the two are of one scope. It may have ended.
inline bool is_in_scope(const node& earlier, const node& fence) noexcept {
  return earlier.sequence <= fence.sequence && *static_cast<task_scope**>(earlier.payload()) ==
                                                   *static_cast<task_scope**>(fence.payload());
}

} // namespace quiesce::detail
