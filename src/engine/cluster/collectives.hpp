// Collective calls, and the detection of ranks that have diverged.
//
// A call is two reductions up a binary tree, and then a broadcast. On entering the call, each rank
// adds which call it is and its `peer_history::balance`, and the root checks that the balances add
// up to zero. Once its own work is done, each rank adds its `contribution`, and the root broadcasts
// the result. The first reduction reveals a divergence without waiting for work that may never end.
#pragma once

#include "engine/cluster/comm_context.hpp"
#include "engine/cluster/contribution.hpp"
#include "engine/graph/thread_state.hpp"

namespace quiesce::detail {

class collectives {
public:
  explicit collectives(comm_context& comm) noexcept : comm_(comm) {}

  /// `call` is the same on all ranks that make the same call, and `text` describes it.
  void enter(std::uint64_t call, std::string text, std::uint64_t balance);
  /// `completion` ends once `own` has the result; or with an error, if the call cannot complete. It
  /// comes with a reference for the graph.
  void contribute(node& completion, std::shared_ptr<contribution> own);
  /// Makes the call that this rank is in throw `deadlock_error` on every rank.
  void interrupt_all(const std::string& explanation);
  void leave() noexcept;
  void read(const control_message& message);

  /// Sends `peer` our digest of the tasks that involve both, for it to compare with its own.
  void check_with(int peer);
  /// Finds the first task in which `peer` and this rank differ, and then aborts all ranks.
  void find_divergence(int peer);
  void abort_all(const std::exception_ptr& error);
  /// After an abort: fails the call that is under way.
  void cancel_all();

  bool inside() const noexcept { return inside_; }
  bool waits() const noexcept { return completion_ != nullptr; }
  /// The explanation, if this rank's call is deadlocked and its caller has not been told yet.
  const std::string* deadlock() const noexcept;
  void list(std::vector<activity>& waits) const;

private:
  /// What has come in for one call, from this rank and its children.
  struct call_state {
    int entered = 0;
    std::uint64_t call = 0;
    std::uint64_t balance = 0;
    std::string text;
    /// By rank.
    std::map<int, std::vector<std::byte>> contributions;
    bool diverged = false;
    std::optional<std::string> deadlock;
  };

  int participants() const noexcept;
  void add_entry(const control::collective_enter& header, const std::string& text);
  void add_contribution(int from, std::uint64_t number, std::span<const std::byte> packed);
  void broadcast_result(std::uint64_t number, std::span<const std::byte> packed);
  void complete(const handle<failure>& cause);
  void compare(int peer, const control::digest_check& theirs);

  comm_context& comm_;
  std::map<std::uint64_t, call_state> pending_;
  /// The number of the latest call that this rank has entered, counted from 1.
  std::uint64_t call_number_ = 0;
  bool inside_ = false;
  node* completion_ = nullptr;
  std::shared_ptr<contribution> own_;
  double contributed_at_ = 0;
  std::set<int> diverged_peers_;
};

} // namespace quiesce::detail
