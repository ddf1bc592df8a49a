// The receiving side of transfers.
//
// A task that needs other ranks' data comes after a gate, and its uses of that data point to a
// stand-in. Only the owner knows which version the task gets, since this rank may have left out
// tasks that write. So each use is pointed at a copy when its notice has come and the copy is
// complete, and the gate ends with the last.
//
// Tasks are admitted to the budget in the order of submission, with all their inputs at once, and
// nothing is pulled for one before that. The oldest therefore always gets its room.
#pragma once

#include "engine/cluster/copy_cache.hpp"
#include "engine/cluster/comm_context.hpp"
#include "engine/wait/thread_state.hpp"

#include <deque>
#include <list>
#include <unordered_map>

namespace quiesce::detail {

struct awaited_task;

struct awaited_input {
  ticket place;
  /// Nothing if only the outcome of a task is awaited.
  std::optional<piece> what;
  shape extent;
  /// Only this task will ever want it.
  bool single = false;
  /// The task's uses that are for it.
  std::vector<std::uint32_t> uses{}; // NOLINT(readability-redundant-member-init)

  // The rest is the inbound side's own.
  awaited_task* task = nullptr;
  copy_cache::slot* slot = nullptr;
  std::optional<letter::notice> notice{}; // NOLINT(readability-redundant-member-init)
  received_copy* copy = nullptr;
  bool settled = false;
};

struct awaited_task {
  /// It has a second reference, for the graph.
  handle<node> gate;
  handle<node> task;
  /// If `task` only makes a working copy, the one that it is for, which keeps the room meanwhile.
  handle<node> user;
  std::vector<awaited_input> inputs;
  double since = 0;

  std::size_t unsettled = 0;
  bool admitted = false;
  handle<failure> cause;
};

class inbound {
public:
  /// `disagree` is told of a rank whose notice shows other tasks than ours.
  inbound(post_office& office, std::size_t budget, std::function<void(int)> disagree)
      : office_(office), cache_(office, budget), disagree_(std::move(disagree)) {}
  inbound(const inbound&) = delete;
  ~inbound();

  /// Takes the task out of `one`.
  void expect(std::list<awaited_task>& one);
  void read(const envelope& mail);
  /// Lets go of what ended tasks held, and admits others. True if anything changed.
  bool make_room();
  /// See `copy_cache::forget`.
  void forget(int owner, std::uint64_t id) { cache_.forget(owner, id); }
  /// Nothing else can move, so the budget is doubled until the tasks that wait for room have it.
  void give_way() noexcept;
  void cancel_all();

  bool waits() const noexcept { return !expected_.empty() || !pulled_.empty(); }
  bool starved() const noexcept { return !queued_.empty() || !cramped_.empty(); }
  void list(std::vector<activity>& waits) const;
  void list_peers(std::set<int>& peers) const;

private:
  using key = std::pair<int, std::uint64_t>;
  struct early_notice {
    letter::notice head;
    std::vector<std::byte> tail;
  };

  void match(awaited_input& input, const letter::notice& notice, std::span<const std::byte> tail);
  bool is_oldest(const awaited_task& task) const noexcept;
  void admit();
  void serve(awaited_input& input);
  void ask();
  void receive(int from, const letter::payload& head);
  void complete(received_copy& copy, const handle<failure>& cause);
  void forward(int owner, const letter::forward& request);
  void settle(awaited_input& input, const handle<datum>& contents);
  void fail(awaited_input& input, const handle<failure>& cause);
  void retire(std::list<awaited_task>::iterator task);

  post_office& office_;
  copy_cache cache_;
  std::function<void(int)> disagree_;
  std::list<awaited_task> queued_;
  std::list<awaited_task> admitted_;
  /// Inputs without a notice, and notices without an input.
  std::map<key, awaited_input*> expected_;
  std::map<key, early_notice> early_;
  /// Copies whose payload is due.
  std::map<key, received_copy*> pulled_;
  /// Those of them that wait for their turn to be asked for, oldest first.
  std::deque<key> unasked_;
  /// Admitted inputs that turned out to need more room than they were given.
  std::vector<awaited_input*> cramped_;
  std::size_t sweep_at_ = 64;
  std::chrono::steady_clock::time_point swept_;
};

} // namespace quiesce::detail
