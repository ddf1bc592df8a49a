// Lets the tasks that commute on a datum run one at a time.
//
// The queue grants them together. A task that is ready then takes the commute locks of all such
// data at once or of none. So it holds no lock while it waits, and the locks cannot form a cycle of
// their own.
#pragma once

#include "engine/graph/datum.hpp"

namespace quiesce::detail {

/// Any thread may call any member.
class commute_lock_table {
public:
  /// Whether a task whose predecessors have ended has its locks. If not, it is made ready again
  /// when it has.
  bool take(node& task) noexcept;
  /// For a task that has ended, and is still in its queues.
  void give_back(const node& task, ready_list& ready) noexcept;

private:
  static bool take_or_queue(node& task) noexcept;

  spin_lock lock_;
};

} // namespace quiesce::detail
