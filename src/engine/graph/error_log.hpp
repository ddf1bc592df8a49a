// The errors that waits have yet to take, by task scope. Any thread may call any member.
//
// A wait covers the tasks on its task scope's fences up to the one that it closed. It takes all
// their errors, throws the first, and leaves the others for the program to ask for until the next
// wait.
#pragma once

#include "engine/graph/task_scope.hpp"
#include "engine/graph/unseen_errors.hpp"

#include <map>
#include <mutex>
#include <set>
#include <tuple>
#include <unordered_set>
#include <vector>

namespace quiesce::detail {

class error_log {
public:
  error_log() noexcept;

  /// The task has failed with its `cause`.
  void add(const node& task);
  /// The task was cancelled by its `cause`. If that error is somebody else's, the task's wait still
  /// has to say that its work was not done.
  void add_cancellation(const node& task);
  /// An error that is no task's. It is only kept to be printed if nobody looks at it.
  void keep(const handle<failure>& cause);

  /// Takes the errors of the tasks up to `fence`, which may be null, and rethrows the first.
  void deliver(const task_scope& tasks, const node* fence);
  /// What the task scope's last wait took and did not throw. They then count as seen.
  std::vector<std::exception_ptr> others(const task_scope& tasks);
  /// The group has gone: its errors, later ones included, become the runtime's.
  void dissolve(task_scope& group);
  /// Empties the log, and returns the report of the errors that nobody looked at.
  std::string take_unseen();

  /// What a rank brings to a collective wait.
  struct share {
    /// What `deliver` would take for the runtime.
    failure_list due;
    /// What the program has been given on this rank, and perhaps not on the others.
    failure_list caught;
    /// Other ranks' errors that have cancelled tasks here. Those ranks say whether they are due.
    failure_list remote;
  };
  /// From here on the log remembers errors until a collective wait. For the start of a cluster.
  void serve_cluster() noexcept { has_cluster_ = true; }
  /// It takes nothing, since the wait may yet end in a deadlock.
  share share_up_to(const node* fence);
  /// Takes `own`. Then rethrows the first of `agreed`, which all ranks have, if there is one.
  void deliver_collective(const share& own, failure_list agreed);

private:
  struct entry {
    handle<failure> cause;
    /// The numbers of the task's fences.
    std::uint64_t fence;
    std::uint64_t group_fence;

    auto key() const noexcept { return std::tuple(cause.get(), fence, group_fence); }
  };

  struct account {
    std::vector<entry> own;
    std::vector<entry> outside;
    std::set<std::tuple<failure*, std::uint64_t, std::uint64_t>> in_outside;
    failure_list others;
    /// What is no longer needed is swept out when the lists have grown to this.
    std::size_t sweep_at = 16;
  };

  static std::uint64_t scope_id(const node& task) noexcept;
  static entry entry_for(const node& task) noexcept;
  bool is_due(const failure& cause, std::uint64_t id, bool own) const noexcept;
  failure_list due_in(const account& errors, std::uint64_t id, const node* fence) const;
  void mark_taken(failure& cause, std::uint64_t id) const noexcept;
  void sweep(account& errors, std::uint64_t id, failure_list& swept);
  void remember(const handle<failure>& cause, failure_list& swept);
  void sweep_history(failure_list& swept);
  void throw_first(std::uint64_t id, failure_list taken);
  void note_unseen(failure_list errors);

  /// Tells this runtime's errors from another's.
  const std::uint64_t number_;
  bool has_cluster_ = false;
  unseen_errors unseen_;

  /// Guards the rest.
  std::mutex mutex_;
  std::map<std::uint64_t, account> accounts_;
  /// On a cluster, the errors that this rank has met and that not all ranks are known to have.
  failure_list history_;
  std::unordered_set<const failure*> in_history_;
  std::size_t sweep_history_at_ = 16;
  /// Stands for the errors that were caught here and that `history_` had no room for.
  handle<failure> overflow_;
};

} // namespace quiesce::detail
