// The receiving side of transfers.
//
// A task that needs other ranks' data comes after a receive node, and its uses of that data point
// to a placeholder. Only the owner knows which version the task gets, since this rank may have left
// out tasks that write. So each use is pointed at a copy once its `ready_to_send` has come and the
// copy is complete. The receive node ends when the last input has been resolved in this way.
//
// Tasks are admitted to the budget in the order of submission, with all their inputs at once. No
// `clear_to_send` is sent for a task before that, so the oldest always gets its room.
//
// Of one reduction, one share at a time is fetched. Those that become ready meanwhile, or have no
// room yet, are paired and folded where they are (combiner.hpp). Nothing waits for a share that is
// not ready, which might depend on another's send.
#pragma once

#include "engine/cluster/comm_context.hpp"
#include "engine/cluster/copy_cache.hpp"
#include "engine/graph/thread_state.hpp"

#include <list>
#include <unordered_map>

namespace quiesce::detail {

struct receiving_task;

struct remote_input {
  transfer_tag tag;
  /// Empty if the input is only the outcome of a task on another rank.
  std::optional<global_region> what;
  shape extent;
  /// Only this task will ever want it, so it is not cached.
  bool single_use = false;
  /// The indices of the task's uses of this input.
  std::vector<std::uint32_t> uses{}; // NOLINT(readability-redundant-member-init)
  /// If it is a share of a reduction that may be folded in any order: that reduction's epoch.
  const datum* epoch = nullptr;
  /// Where it is best received.
  int memory_node = host_memory_node;

  // The rest belongs to `inbound`.
  receiving_task* task = nullptr;
  copy_cache::slot* slot = nullptr;
  std::optional<control::ready_to_send> offer{}; // NOLINT(readability-redundant-member-init)
  received_copy* copy = nullptr;
  bool resolved = false;
};

struct receiving_task {
  /// It has a second reference, for the graph.
  handle<node> receive_node;
  handle<node> task;
  /// If `task` only makes a working copy: the task that uses that copy. The room stays reserved
  /// until it has ended.
  handle<node> user;
  std::vector<remote_input> inputs;
  double since = 0;

  std::size_t unresolved = 0;
  bool admitted = false;
  handle<failure> cause;
};

class inbound {
public:
  /// `on_divergence` is called with a rank whose `ready_to_send` has another digest than ours.
  inbound(comm_context& comm, copy_cache& cache, std::function<void(int)> on_divergence)
      : comm_(comm), cache_(cache), on_divergence_(std::move(on_divergence)) {}
  inbound(const inbound&) = delete;
  ~inbound();

  /// Takes the task out of `one`.
  void expect(std::list<receiving_task>& one);
  void read(const control_message& message);
  /// Frees what ended tasks held, and admits others. True if anything changed.
  bool make_room();
  /// See `copy_cache::forget`.
  void forget(int owner, std::uint64_t id) { cache_.forget(owner, id); }
  /// For when all ranks are stuck: doubles the budget, until the tasks that wait for room have it.
  void grow_budget() noexcept;
  void cancel_all();
  /// For when the network has failed, so that no payload will come.
  void unpin_all();

  bool waits() const noexcept {
    return !expected_.empty() || !incoming_.empty() || !combining_.empty();
  }
  bool waits_for_room() const noexcept { return !queued_.empty() || !short_of_room_.empty(); }
  void list(std::vector<activity>& waits) const;
  void list_peers(std::set<int>& peers) const;

private:
  using key = std::pair<int, std::uint64_t>;
  struct unexpected_message {
    control::ready_to_send header;
    std::vector<std::byte> body;
  };
  /// The shares of one reduction that are ready, and not being combined.
  struct ready_shares {
    remote_input* fetched = nullptr;
    remote_input* unpaired = nullptr;
  };

  void match(remote_input& input, const control::ready_to_send& offer,
             std::span<const std::byte> body);
  bool is_oldest(const receiving_task& task) const noexcept;
  void admit();
  void fetch(remote_input& input);
  void add_share(remote_input& share);
  void fetch_share(const datum* epoch);
  void on_combined(const control_message& message);
  void post_clear_to_send();
  void clear_on_device(const key& transfer, received_copy& copy);
  void unpin(received_copy& copy);
  void receive(int from, const control::payload& header);
  void complete(received_copy& copy, const handle<failure>& cause);
  void forward(int owner, const control::forward& request);
  void send_on(int owner, const control::forward& request, received_copy& copy,
               const std::optional<network_pin>& pin);
  void resolve(remote_input& input, const handle<datum>& contents);
  void fail(remote_input& input, const handle<failure>& cause);
  void retire(std::list<receiving_task>::iterator task);

  comm_context& comm_;
  copy_cache& cache_;
  std::function<void(int)> on_divergence_;
  std::list<receiving_task> queued_;
  std::list<receiving_task> admitted_;
  /// As in MPI: the posted receives that wait for their `ready_to_send`, and the unexpected
  /// messages that wait for their receive.
  std::map<key, remote_input*> expected_;
  std::map<key, unexpected_message> unexpected_;
  /// Copies whose payload is due.
  std::map<key, received_copy*> incoming_;
  /// Those of them whose `clear_to_send` has not been sent yet, by the task that needs them.
  std::multimap<std::uint64_t, key> uncleared_;
  /// Admitted inputs that turned out to need more room than they were given.
  std::vector<remote_input*> short_of_room_;
  std::map<const datum*, ready_shares> shares_;
  /// By the transfer that is to stand for both: the two shares.
  std::map<key, std::pair<remote_input*, remote_input*>> combining_;
  std::size_t sweep_at_ = 64;
  std::chrono::steady_clock::time_point swept_;
};

} // namespace quiesce::detail
