// For each other rank, the tasks that have involved both it and this rank. They number the
// transfers, and show a divergence. Any thread may call any member.
#pragma once

#include "engine/cluster/control_messages.hpp"

#include <quiesce/location.hpp>

#include <deque>
#include <mutex>
#include <set>
#include <unordered_map>

namespace quiesce::detail {

constexpr std::uint64_t mix_hash(std::uint64_t hash, std::uint64_t value) noexcept {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return (hash ^ (hash >> 29)) + 1;
}

/// Matches a send with its receive: the other rank, the transfer's number between the two, and the
/// digest that both should have at that point.
struct transfer_tag {
  int peer;
  std::uint64_t number;
  task_digest digest;
};

class peer_history {
public:
  explicit peer_history(int rank) noexcept : rank_(rank) {}

  /// Records one more task that involves `peer`.
  void add(int peer, std::uint64_t hash, std::string_view name, location where);
  /// For a transfer of that task.
  transfer_tag next_sent(int peer);
  transfer_tag next_expected(int peer);

  task_digest digest_with(int peer);
  std::vector<int> peers();
  /// The sum of this over all ranks is zero if every pair of ranks has the same digest.
  std::uint64_t balance();
  /// For when all ranks are known to agree so far. The digests stay.
  void forget_history();

  /// The number of the oldest task that is remembered, counted from 0, and the hashes from there
  /// on.
  std::pair<std::uint64_t, std::vector<std::uint64_t>> hashes(int peer);
  /// The first task in which the peer's hashes differ from ours, as far as can be told.
  std::uint64_t first_difference(int peer, std::uint64_t first,
                                 std::span<const std::uint64_t> theirs);
  /// `submitted task "x" (a.cpp:3)`, or what this rank did instead.
  std::string describe(int peer, std::uint64_t number);

private:
  struct entry {
    std::uint64_t hash;
    const std::string* name;
    location where;
  };
  struct peer_state {
    task_digest digest;
    std::uint64_t sent = 0;
    std::uint64_t expected = 0;
    std::deque<entry> recent;

    std::uint64_t first() const noexcept { return digest.tasks - recent.size(); }
  };

  std::uint64_t balance_term(int peer, const task_digest& digest) const noexcept;

  const int rank_;
  std::mutex mutex_;
  std::unordered_map<int, peer_state> peers_;
  std::set<std::string, std::less<>> names_;
  std::uint64_t balance_ = 0;
};

} // namespace quiesce::detail
