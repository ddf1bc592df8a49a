// Collective calls, and the proof that ranks have diverged.
//
// A call goes up a binary tree twice. On entering it, each rank adds what it is calling and a
// balance of its running hashes; only the root looks at those. Having done its share, each adds its
// ballot, and the root sends the outcome down. So a difference shows without waiting for work that
// may never end.
#pragma once

#include "engine/cluster/contribution.hpp"
#include "engine/cluster/comm_context.hpp"
#include "engine/wait/thread_state.hpp"

namespace quiesce::detail {

class agreement {
public:
  explicit agreement(post_office& office) noexcept : office_(office) {}

  /// `call` is the same on all ranks that make the same call, and `text` describes it.
  void enter(std::uint64_t call, std::string text, std::uint64_t balance);
  /// `outcome` ends once `own` has its verdict; or with an error, if the ranks cannot get that far.
  /// It has a reference for the graph.
  void vote(node& outcome, std::shared_ptr<ballot> own);
  /// Makes the call that this rank is in throw `deadlock_error` on every rank.
  void interrupt_all(const std::string& explanation);
  void leave() noexcept;
  void read(const envelope& mail);

  /// Has a peer compare its tasks with ours.
  void check_with(int peer);
  /// Finds the first difference, and then has all ranks give up.
  void disagree(int peer);
  void give_up_all(const std::exception_ptr& error);
  /// The ranks have given up on one another.
  void cancel_all();

  bool inside() const noexcept { return inside_; }
  bool waits() const noexcept { return outcome_ != nullptr; }
  /// The explanation, if the call that this rank is in is deadlocked and has yet to hear of it.
  const std::string* interruption() const noexcept;
  void list(std::vector<activity>& waits) const;

private:
  /// What has come in for one call, from this rank and its children.
  struct round {
    int arrivals = 0;
    std::uint64_t call = 0;
    std::uint64_t balance = 0;
    std::string text;
    /// By rank.
    std::map<int, std::vector<std::byte>> votes;
    bool disputed = false;
    std::optional<std::string> interruption;
  };

  int voters() const noexcept;
  void add_arrival(const letter::arrival& head, const std::string& text);
  void add_vote(int from, std::uint64_t number, std::span<const std::byte> packed);
  void announce(std::uint64_t number, std::span<const std::byte> packed);
  void end_outcome(const handle<failure>& cause);
  void compare(int peer, const letter::check& theirs);

  post_office& office_;
  std::map<std::uint64_t, round> rounds_;
  /// The calls entered so far. The last has this number.
  std::uint64_t calls_ = 0;
  bool inside_ = false;
  node* outcome_ = nullptr;
  std::shared_ptr<ballot> ballot_;
  double voted_at_ = 0;
  std::set<int> disagreeing_;
};

} // namespace quiesce::detail
