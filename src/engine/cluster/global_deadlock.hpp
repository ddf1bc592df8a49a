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
enum class blockage : std::uint8_t { own_wait, collective, destructor };

/// One look at a rank's runtime, taken without the exchange's lock.
struct sighting {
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
enum class ruling : std::uint8_t {
  /// Tasks wait for room in a budget, which is to give way.
  give_way,
  /// The ranks that are not in a collective call throw. The others go on waiting for them.
  interrupt_own_waits,
  interrupt_collective,
  /// Nobody can throw.
  give_up,
};

struct thread_state;

/// Nothing unless the runtime is idle, and the thread that submits to it waits for it.
std::optional<sighting> look_at(core& owner, const thread_state* submitter, bool explains);

class watchdog {
public:
  struct orders {
    ruling what;
    std::string explanation;
    /// The waiter to interrupt, if this rank has one.
    std::optional<std::uint64_t> waiter;
  };

  explicit watchdog(post_office& office) noexcept : office_(office) {}

  /// Whether rank 0 has asked, so that the next sighting is due now and needs its explanation.
  bool is_asked() const noexcept { return asked_; }
  /// Nothing if the rank is not stuck. True if it has been so for long enough to check with its
  /// peers.
  bool observe(const std::optional<sighting>& seen, bool in_collective, bool starved,
               bool explained);
  /// Returns what a verdict means for this rank.
  std::optional<orders> read(const envelope& mail);

private:
  struct answer {
    static constexpr letter_kind kind = letter_kind::answer;
    /// Letters sent less letters received.
    std::uint64_t balance;
    std::uint64_t state;
    std::uint32_t unmoved;
    std::uint16_t provable;
    std::uint8_t starved;
    blockage where;
  };

  void decide();

  post_office& office_;
  /// What tells that the rank has not moved, and since when it has not.
  std::optional<std::uint64_t> state_;
  double since_ = 0;
  bool told_ = false;
  bool asked_ = false;
  std::optional<std::uint64_t> own_waiter_;

  // These are rank 0's.
  std::set<int> stuck_;
  bool probing_ = false;
  std::map<int, std::pair<answer, std::string>> answers_;
  std::uint64_t reported_state_ = 0;
};

} // namespace quiesce::detail
