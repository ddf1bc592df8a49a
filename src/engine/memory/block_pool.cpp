#include "engine/memory/block_pool.hpp"

#include "engine/interfaces/backend.hpp"

#include <algorithm>

namespace quiesce::detail {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t alignment_allowance = std::size_t{64} * 1024;
constexpr std::size_t smallest_arena = std::size_t{32} << 20;
constexpr std::size_t largest_arena = std::size_t{1} << 30;

constexpr std::size_t padded(std::size_t size) {
  return (size + alignment - 1) / alignment * alignment;
}

} // namespace

std::size_t block_pool::largest_block() const noexcept {
  return source_.largest_block() / alignment * alignment;
}

bool block_pool::allocate(std::span<const std::size_t> sizes, std::span<void*> addresses) {
  std::size_t total = 0;
  std::size_t padded_total = 0;
  for (const std::size_t size : sizes) {
    if (size > limit() - used_ - total) return false;
    total += size;
    padded_total += padded(size);
  }
  if (used_ == 0 && padded_total > 0 && !has_gap(padded_total)) {
    // Whatever shape the arenas have grown into, one that holds everything will do.
    ask_again_ = {};
    if (!grow(padded_total)) return false;
  }
  std::size_t taken = 0;
  const auto give_back = [&] {
    while (taken-- > 0) free(addresses[taken], sizes[taken]);
  };
  try {
    for (; taken < sizes.size(); ++taken) {
      addresses[taken] = sizes[taken] == 0 ? nullptr : take(padded(sizes[taken]));
      if (!addresses[taken] && sizes[taken] > 0) {
        give_back();
        return false;
      }
      used_ += sizes[taken];
    }
  } catch (...) {
    give_back();
    throw;
  }
  peak_ = std::max(peak_, used_);
  return true;
}

bool block_pool::has_gap(std::size_t size) const noexcept {
  return !gaps_by_size_.empty() && gaps_by_size_.rbegin()->first >= size;
}

char* block_pool::take(std::size_t size) {
  if (!has_gap(size) && !grow(size)) return nullptr;
  const auto [found_size, first] = *gaps_by_size_.lower_bound({size, nullptr});
  if (!source_.commit(first, size)) return nullptr;
  remove_gap(gaps_.find(first));
  if (found_size > size) add_gap(first + size, found_size - size);
  return first;
}

bool block_pool::grow(std::size_t size) {
  const std::size_t room = std::max(limit() + alignment_allowance, reserved_) - reserved_;
  const auto now = std::chrono::steady_clock::now();
  if (size <= room && now >= ask_again_) {
    // A whole number of blocks like this one, since most programs have one size of tile.
    const std::size_t wanted = std::clamp(reserved_ / 2, smallest_arena, largest_arena);
    const std::size_t generous = std::min(wanted, room) / size * size;
    if ((generous > size && add_arena(generous)) || add_arena(size)) return true;
    ask_again_ = now + std::chrono::milliseconds(100);
  }
  wants_trim_ =
      std::ranges::any_of(arenas_, [this](const auto& each) { return is_empty(each.first); });
  return false;
}

void* block_pool::allocate_apart(std::size_t size) {
  if (size > limit() - used_ || !add_arena(padded(size))) return nullptr;
  char* const first = take(padded(size));
  if (first) used_ += size;
  peak_ = std::max(peak_, used_);
  return first;
}

bool block_pool::set_aside(std::size_t bytes, bool last_resort) noexcept {
  const std::size_t left = budget_ - set_aside_;
  const std::size_t arenas = reserved_ - std::min(reserved_, alignment_allowance);
  if (bytes > left - std::min(left, last_resort ? used_ : std::max(used_, arenas))) return false;
  set_aside_ += bytes;
  return true;
}

bool block_pool::add_arena(std::size_t size) {
  auto* const first = static_cast<char*>(source_.allocate(size));
  if (!first) return false;
  arenas_.emplace(first, size);
  reserved_ += size;
  add_gap(first, size);
  return true;
}

void block_pool::free(void* address, std::size_t size) noexcept {
  if (size == 0) return;
  source_.decommit(address);
  used_ -= size;
  auto* first = static_cast<char*>(address);
  size = padded(size);
  if (const auto after = gaps_.find(first + size);
      after != gaps_.end() && !arenas_.contains(after->first)) {
    size += after->second;
    remove_gap(after);
  }
  if (auto before = gaps_.lower_bound(first); before != gaps_.begin() && !arenas_.contains(first)) {
    --before;
    if (before->first + before->second == first) {
      first = before->first;
      size += before->second;
      remove_gap(before);
    }
  }
  add_gap(first, size);
  if (reserved_ > limit() + alignment_allowance && is_empty(first)) wants_trim_ = true;
}

bool block_pool::is_empty(char* arena) const noexcept {
  const auto gap = gaps_.find(arena);
  const auto whole = arenas_.find(arena);
  return gap != gaps_.end() && whole != arenas_.end() && gap->second == whole->second;
}

std::vector<void*> block_pool::take_empty_arenas() {
  std::vector<void*> taken;
  std::erase_if(arenas_, [&](const auto& arena) {
    if (!is_empty(arena.first)) return false;
    remove_gap(gaps_.find(arena.first));
    taken.push_back(arena.first);
    reserved_ -= arena.second;
    return true;
  });
  wants_trim_ = false;
  ask_again_ = {};
  return taken;
}

void block_pool::add_gap(char* first, std::size_t size) {
  gaps_.emplace(first, size);
  gaps_by_size_.emplace(size, first);
}

void block_pool::remove_gap(gap_map::iterator gap) noexcept {
  gaps_by_size_.erase({gap->second, gap->first});
  gaps_.erase(gap);
}

} // namespace quiesce::detail
