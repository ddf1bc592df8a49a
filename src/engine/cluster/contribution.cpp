#include "engine/cluster/contribution.hpp"

#include "engine/cluster/control_messages.hpp"

#include <quiesce/packing.hpp>

namespace quiesce::detail {
namespace {

/// An error's bytes begin with its rank and its number there.
std::uint64_t identity_of_error(const std::string& encoded) noexcept {
  return std::hash<std::string>{}(encoded);
}

} // namespace

void vote_count::propose(std::string encoded, std::uint64_t likeness) {
  if (likeness == 0) {
    const auto same = [&](const auto& each) { return each.second == 0 && each.first == encoded; };
    if (uncaught_ == most_shared_errors || std::ranges::any_of(errors_, same)) return;
    ++uncaught_;
  }
  errors_.emplace_back(std::move(encoded), likeness);
}

void vote_count::add_error(std::span<const std::byte> encoded, std::uint64_t likeness,
                           bool remote) {
  std::string text = text_of(encoded);
  if (likeness != 0 && likeness != like_no_other) {
    catchers_[identity_of_error(text)] = 1;
    if (remote) return;
    catchers_[likeness] = 1;
  }
  propose(std::move(text), likeness);
}

void vote_count::add_caught(std::uint64_t sum) { sums_[sum] = 1; }

void vote_count::add_note(const std::string& note, int rank) { notes_[note] = {1, rank}; }

void vote_count::merge(std::span<const std::byte> packed) {
  if (packed.empty()) return;
  vote_count other;
  unpacker{packed}(other.errors_, other.catchers_, other.sums_, other.rows_, other.notes_);
  for (auto& [encoded, likeness] : other.errors_) propose(std::move(encoded), likeness);
  for (const auto& [key, count] : other.catchers_) catchers_[key] += count;
  for (const auto& [sum, count] : other.sums_) sums_[sum] += count;
  if (!other.rows_.empty()) rows_ = other.rows_;
  for (const auto& [note, makers] : other.notes_) {
    auto& [count, first] = notes_.try_emplace(note, 0, makers.second).first->second;
    count += makers.first;
    first = std::min(first, makers.second);
  }
}

void vote_count::close(int ranks) {
  uncaught_ = 0;
  const bool all_alike = !sums_.empty() && sums_.begin()->second == ranks;
  const auto all_caught = [&](const std::string& encoded, std::uint64_t likeness) {
    return likeness != like_no_other &&
           (catchers_[identity_of_error(encoded)] == ranks || catchers_[likeness] == ranks);
  };
  for (auto& [encoded, likeness] : std::exchange(errors_, {})) {
    const bool all_have_it = likeness != 0 && (all_alike || all_caught(encoded, likeness));
    if (!all_have_it) propose(std::move(encoded), 0);
  }
  catchers_.clear();
  sums_.clear();
}

std::vector<std::byte> vote_count::pack() const {
  packer out;
  if (!errors_.empty() || !catchers_.empty() || !sums_.empty() || !rows_.empty() || !notes_.empty())
    out(errors_, catchers_, sums_, rows_, notes_);
  return out.take();
}

std::vector<std::string> vote_count::errors() const {
  std::vector<std::string> all;
  all.reserve(errors_.size());
  for (const auto& [encoded, likeness] : errors_) all.push_back(encoded);
  return all;
}

} // namespace quiesce::detail
