// A runtime's place in a cluster of several ranks, as the rest of the engine sees it.
#pragma once

#include "engine/cluster/progress_engine.hpp"
#include "engine/cluster/lost_write_check.hpp"

#include <quiesce/event.hpp>

namespace quiesce::detail {

class membership {
public:
  membership(core& runtime, std::unique_ptr<transport> connection, std::size_t budget);
  /// Once the runtime is whole.
  void start();

  /// The collective end, in two steps with the end of the rank's own tasks in between. Only the
  /// first call of each does anything.
  void begin_leaving() noexcept;
  void finish_leaving() noexcept;
  bool has_left() const noexcept { return leaving_; }

  /// Makes sure that the program submits and waits for the cluster from one thread at a time, and
  /// not from a task. Throws `usage_error`.
  class turn {
  public:
    turn(membership& cluster, const char* what, location where);
    turn(const turn&) = delete;
    ~turn() { cluster_.busy_.store(false, std::memory_order_release); }

  private:
    membership& cluster_;
  };

  core& owner;
  const int rank;
  const int ranks;
  /// Tells this runtime's events from another's.
  const std::uint32_t number;
  exchange network;
  view_audit views;
  /// What a use points to until its copy has arrived.
  handle<datum> stand_in;

private:
  bool end_with_network() noexcept;

  std::atomic<bool> busy_{false};
  std::atomic<bool> leaving_{false};
  std::mutex leave_mutex_;
  bool left_ = false;
};

/// For a task with a rank or with owned data. Defined in distribute.cpp.
event submit_to_cluster(const task_settings& settings, int runner, std::span<const use> accesses,
                        const body_table& table, void* closure, location where);

/// `runtime::wait`, and `runtime::acquire` of owned data, which gives null to the ranks that get no
/// view.
void wait_together(membership& cluster, location where);
handle<node> acquire_together(membership& cluster, use what, std::optional<int> viewer,
                              location where);

/// A message node has had its turn: a send whose data is in place or will never be, or any that the
/// exchange has finished with.
void offer_send(node& send) noexcept;
void end_message(node& message, ready_list& ready) noexcept;

} // namespace quiesce::detail
