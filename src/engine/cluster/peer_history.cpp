#include "engine/cluster/peer_history.hpp"

#include "engine/graph/node.hpp"

#include <fmt/core.h>

namespace quiesce::detail {
namespace {

/// More than a rank's backlog of notices, so that a difference is usually still known when it
/// shows.
constexpr std::size_t most_recent = 4 * notice_window;
constexpr std::size_t most_names = 1024;

} // namespace

std::uint64_t pair_log::share_of(int peer, const tally& history) const noexcept {
  const auto low = static_cast<std::uint64_t>(std::min(rank_, peer));
  const auto high = static_cast<std::uint64_t>(std::max(rank_, peer));
  const std::uint64_t share = history.tasks == 0 ? 0 : mix_hash(mix_hash(history.hash, low), high);
  return rank_ < peer ? share : 0 - share;
}

void pair_log::add(int peer, std::uint64_t hash, std::string_view name, location where) {
  const std::lock_guard lock(mutex_);
  pair& both = pairs_[peer];
  balance_ -= share_of(peer, both.history);
  both.history = {both.history.tasks + 1, mix_hash(both.history.hash, hash)};
  balance_ += share_of(peer, both.history);
  auto known = names_.find(name);
  if (known == names_.end() && names_.size() < most_names) known = names_.emplace(name).first;
  both.recent.push_back({both.history.hash, known == names_.end() ? nullptr : &*known, where});
  if (both.recent.size() > most_recent) both.recent.pop_front();
}

ticket pair_log::next_sent(int peer) {
  const std::lock_guard lock(mutex_);
  pair& both = pairs_[peer];
  return {peer, both.sent++, both.history};
}

ticket pair_log::next_expected(int peer) {
  const std::lock_guard lock(mutex_);
  pair& both = pairs_[peer];
  return {peer, both.expected++, both.history};
}

tally pair_log::tally_with(int peer) {
  const std::lock_guard lock(mutex_);
  return pairs_[peer].history;
}

std::vector<int> pair_log::peers() {
  const std::lock_guard lock(mutex_);
  std::vector<int> all;
  all.reserve(pairs_.size());
  for (const auto& [peer, both] : pairs_) all.push_back(peer);
  return all;
}

std::uint64_t pair_log::balance() {
  const std::lock_guard lock(mutex_);
  return balance_;
}

void pair_log::forget_history() {
  const std::lock_guard lock(mutex_);
  for (auto& [peer, both] : pairs_) both.recent.clear();
  names_.clear();
}

std::pair<std::uint64_t, std::vector<std::uint64_t>> pair_log::hashes(int peer) {
  const std::lock_guard lock(mutex_);
  const pair& both = pairs_[peer];
  std::vector<std::uint64_t> all;
  all.reserve(both.recent.size());
  for (const entry& each : both.recent) all.push_back(each.hash);
  return {both.first(), std::move(all)};
}

std::uint64_t pair_log::first_difference(int peer, std::uint64_t first,
                                         std::span<const std::uint64_t> theirs) {
  const std::lock_guard lock(mutex_);
  const pair& both = pairs_[peer];
  const std::uint64_t end = std::min(both.history.tasks, first + theirs.size());
  std::uint64_t number = std::max(first, both.first());
  while (number < end && theirs[number - first] == both.recent[number - both.first()].hash)
    ++number;
  return std::min(number, end);
}

std::string pair_log::describe(int peer, std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  const pair& both = pairs_[peer];
  if (number >= both.history.tasks) return "has submitted no more of them";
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
