// Detects a deadlock across ranks, and explains it once.
//
// A rank is stuck while the thread that submits for it is blocked and its runtime makes no
// progress. A rank that has been stuck for a while tells rank 0. Once all have, rank 0 asks each
// for its status. If none has made progress and no message is in flight, they are deadlocked.
#pragma once

#include "engine/cluster/comm_context.hpp"

#include <optional>

namespace quiesce::detail {

/// Where the thread that submits for a rank is blocked.
enum class blocked_in : std::uint8_t { own_wait, collective, destructor };

/// The state of a rank's runtime at one moment. It is taken without the progress engine's lock.
struct rank_snapshot {
  /// The waiter, by its number in the registry.
  std::uint64_t waiter;
  bool in_destructor;
  /// Changes whenever the runtime makes progress.
  std::uint64_t progress;
  /// No promise, view or other runtime could still unblock it.
  bool provable;
  std::string explanation;
};

/// What rank 0 decides.
enum class deadlock_action : std::uint8_t {
  /// Tasks wait for room, so their ranks enlarge the receive budget.
  grow_budget,
  /// The ranks that are not in a collective call throw. The others go on waiting for them.
  interrupt_own_waits,
  interrupt_collective,
  /// No rank can throw, so all abort.
  abort_all,
};

struct thread_state;

/// Empty unless the runtime is idle and the thread that submits to it is waiting for it.
std::optional<rank_snapshot> take_snapshot(context& owner, const thread_state* submitter,
                                           bool explains);

class global_deadlock_detector {
public:
  struct decision {
    deadlock_action what;
    std::string explanation;
    /// The waiter to interrupt, if this rank has one.
    std::optional<std::uint64_t> waiter;
  };

  explicit global_deadlock_detector(comm_context& comm) noexcept : comm_(comm) {}

  /// If rank 0 has asked, the next snapshot is due now and has to include its explanation.
  bool is_status_requested() const noexcept { return status_requested_; }
  /// `seen` is empty if the rank is not stuck. True if it has been stuck for long enough to compare
  /// digests with its peers.
  bool observe(const std::optional<rank_snapshot>& seen, bool in_collective, bool waits_for_room,
               bool explained);
  /// If the message is rank 0's decision, returns what this rank has to do.
  std::optional<decision> read(const control_message& message);

private:
  struct status_reply {
    static constexpr control_kind kind = control_kind::status_reply;
    /// Messages sent minus messages received.
    std::uint64_t balance;
    std::uint64_t state;
    std::uint32_t unchanged;
    std::uint16_t provable;
    std::uint8_t waits_for_room;
    blocked_in where;
  };

  void decide();

  comm_context& comm_;
  /// A hash that changes with any progress, and the time at which it last changed.
  std::optional<std::uint64_t> state_;
  double since_ = 0;
  bool reported_stuck_ = false;
  bool status_requested_ = false;
  std::optional<std::uint64_t> own_waiter_;

  // Only rank 0 uses these.
  std::set<int> stuck_;
  bool polling_ = false;
  std::map<int, std::pair<status_reply, std::string>> replies_;
  std::uint64_t reported_state_ = 0;
};

} // namespace quiesce::detail
