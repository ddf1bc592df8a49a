// Collective calls, and the proof that ranks have diverged.
//
// A call goes up a binary tree twice. On entering it, each rank adds what it is calling and a
// balance of its running hashes; only the root looks at those. Having done its share, each adds its
// ballot, and the root sends the outcome down. So a difference shows without waiting for work that
// may never end.
#pragma once

#include "engine/cluster/comm_context.hpp"
#include "engine/cluster/contribution.hpp"
#include "engine/wait/thread_state.hpp"

namespace quiesce::detail {

class collectives {
public:
  explicit collectives(comm_context& comm) noexcept : comm_(comm) {}

  /// `call` is the same on all ranks that make the same call, and `text` describes it.
  void enter(std::uint64_t call, std::string text, std::uint64_t balance);
  /// `outcome` ends once `own` has its verdict; or with an error, if the ranks cannot get that far.
  /// It has a reference for the graph.
  void contribute(node& completion, std::shared_ptr<contribution> own);
  /// Makes the call that this rank is in throw `deadlock_error` on every rank.
  void interrupt_all(const std::string& explanation);
  void leave() noexcept;
  void read(const control_message& message);

  /// Has a peer compare its tasks with ours.
  void check_with(int peer);
  /// Finds the first difference, and then has all ranks give up.
  void find_divergence(int peer);
  void abort_all(const std::exception_ptr& error);
  /// The ranks have given up on one another.
  void cancel_all();

  bool inside() const noexcept { return inside_; }
  bool waits() const noexcept { return completion_ != nullptr; }
  /// The explanation, if the call that this rank is in is deadlocked and has yet to hear of it.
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
  /// The calls entered so far. The last has this number.
  std::uint64_t call_number_ = 0;
  bool inside_ = false;
  node* completion_ = nullptr;
  std::shared_ptr<contribution> own_;
  double contributed_at_ = 0;
  std::set<int> diverged_peers_;
};

} // namespace quiesce::detail
