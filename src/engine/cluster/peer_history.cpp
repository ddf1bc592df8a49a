#include "engine/cluster/peer_history.hpp"

#include "engine/graph/node.hpp"

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

/// More than the credit window, so that the first difference is usually still remembered when a
/// divergence is found.
constexpr std::size_t most_recent = 4 * credit_window;
constexpr std::size_t most_names = 1024;

} // namespace

std::uint64_t peer_history::balance_term(int peer, const task_digest& digest) const noexcept {
  const auto low = static_cast<std::uint64_t>(std::min(rank_, peer));
  const auto high = static_cast<std::uint64_t>(std::max(rank_, peer));
  const std::uint64_t share = digest.tasks == 0 ? 0 : mix_hash(mix_hash(digest.hash, low), high);
  return rank_ < peer ? share : 0 - share;
}

void peer_history::add(int peer, std::uint64_t hash, std::string_view name, location where) {
  const std::lock_guard lock(mutex_);
  peer_state& both = peers_[peer];
  balance_ -= balance_term(peer, both.digest);
  both.digest = {both.digest.tasks + 1, mix_hash(both.digest.hash, hash)};
  balance_ += balance_term(peer, both.digest);
  auto known = names_.find(name);
  if (known == names_.end() && names_.size() < most_names) known = names_.emplace(name).first;
  both.recent.push_back({both.digest.hash, known == names_.end() ? nullptr : &*known, where});
  if (both.recent.size() > most_recent) both.recent.pop_front();
}

transfer_tag peer_history::next_sent(int peer) {
  const std::lock_guard lock(mutex_);
  peer_state& both = peers_[peer];
  return {peer, both.sent++, both.digest};
}

transfer_tag peer_history::next_expected(int peer) {
  const std::lock_guard lock(mutex_);
  peer_state& both = peers_[peer];
  return {peer, both.expected++, both.digest};
}

task_digest peer_history::digest_with(int peer) {
  const std::lock_guard lock(mutex_);
  return peers_[peer].digest;
}

std::vector<int> peer_history::peers() {
  const std::lock_guard lock(mutex_);
  std::vector<int> all;
  all.reserve(peers_.size());
  for (const auto& [peer, both] : peers_) all.push_back(peer);
  return all;
}

std::uint64_t peer_history::balance() {
  const std::lock_guard lock(mutex_);
  return balance_;
}

void peer_history::forget_history() {
  const std::lock_guard lock(mutex_);
  for (auto& [peer, both] : peers_) both.recent.clear();
  names_.clear();
}

std::pair<std::uint64_t, std::vector<std::uint64_t>> peer_history::hashes(int peer) {
  const std::lock_guard lock(mutex_);
  const peer_state& both = peers_[peer];
  std::vector<std::uint64_t> all;
  all.reserve(both.recent.size());
  for (const entry& each : both.recent) all.push_back(each.hash);
  return {both.first(), std::move(all)};
}

std::uint64_t peer_history::first_difference(int peer, std::uint64_t first,
                                             std::span<const std::uint64_t> theirs) {
  const std::lock_guard lock(mutex_);
  const peer_state& both = peers_[peer];
  const std::uint64_t end = std::min(both.digest.tasks, first + theirs.size());
  std::uint64_t number = std::max(first, both.first());
  while (number < end && theirs[number - first] == both.recent[number - both.first()].hash)
    ++number;
  return std::min(number, end);
}

std::string peer_history::describe(int peer, std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  const peer_state& both = peers_[peer];
  if (number >= both.digest.tasks) return "has submitted no more of them";
  if (number < both.first()) return "no longer remembers that far back";
  const entry& task = both.recent[number - both.first()];
  const std::string line = detail::describe(task.where);
  const bool may_be_earlier = number == both.first() && both.recent.size() == most_recent;
  return fmt::format("submitted {}{}",
                     task.name && !task.name->empty()
                         ? fmt::format("task \"{}\" ({})", *task.name, line)
                         : fmt::format("the task ({})", line),
                     may_be_earlier ? ", the oldest that it remembers" : "");
}

} // namespace quiesce::detail
