// Proves that the ranks are stuck on one another, and explains it once.
//
// A rank is stuck while the thread that submits for it is blocked and nothing of its runtime moves.
// Each tells rank 0 when it has been so for a while. Once all have, rank 0 asks them again. If none
// has moved and no letter is on its way, nothing ever will.
#pragma once

#include "engine/cluster/comm_context.hpp"

#include <optional>

namespace quiesce::detail {

/// Where the thread that submits for a rank is blocked.
enum class blocked_in : std::uint8_t { own_wait, collective, destructor };

/// One look at a rank's runtime, taken without the exchange's lock.
struct rank_snapshot {
  /// The waiter, by its number in the registry.
  std::uint64_t waiter;
  bool in_destructor;
  /// Changes when the runtime has moved.
  std::uint64_t progress;
  /// No promise, view or other runtime could still set it going.
  bool provable;
  std::string explanation;
};

/// What rank 0 decides.
enum class deadlock_action : std::uint8_t {
  /// Tasks wait for room in a budget, which is to give way.
  grow_budget,
  /// The ranks that are not in a collective call throw. The others go on waiting for them.
  interrupt_own_waits,
  interrupt_collective,
  /// Nobody can throw.
  abort_all,
};

struct thread_state;

/// Nothing unless the runtime is idle, and the thread that submits to it waits for it.
std::optional<rank_snapshot> take_snapshot(core& owner, const thread_state* submitter,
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

  /// Whether rank 0 has asked, so that the next sighting is due now and needs its explanation.
  bool is_status_requested() const noexcept { return status_requested_; }
  /// Nothing if the rank is not stuck. True if it has been so for long enough to check with its
  /// peers.
  bool observe(const std::optional<rank_snapshot>& seen, bool in_collective, bool waits_for_room,
               bool explained);
  /// Returns what a verdict means for this rank.
  std::optional<decision> read(const control_message& message);

private:
  struct status_reply {
    static constexpr control_kind kind = control_kind::status_reply;
    /// Letters sent less letters received.
    std::uint64_t balance;
    std::uint64_t state;
    std::uint32_t unchanged;
    std::uint16_t provable;
    std::uint8_t waits_for_room;
    blocked_in where;
  };

  void decide();

  comm_context& comm_;
  /// What tells that the rank has not moved, and since when it has not.
  std::optional<std::uint64_t> state_;
  double since_ = 0;
  bool reported_stuck_ = false;
  bool status_requested_ = false;
  std::optional<std::uint64_t> own_waiter_;

  // These are rank 0's.
  std::set<int> stuck_;
  bool polling_ = false;
  std::map<int, std::pair<status_reply, std::string>> replies_;
  std::uint64_t reported_state_ = 0;
};

} // namespace quiesce::detail
