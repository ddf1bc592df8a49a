#include "engine/memory/chunk_cache.hpp"

#include <algorithm>
#include <mutex>

namespace quiesce::detail {
namespace {

using enum chunk::state;

chunk_ref share(chunk& piece) { return {piece.block->shared_from_this(), &piece}; }

} // namespace

std::uint64_t next_host_use(datum& subject, const node* except) noexcept {
  const std::lock_guard lock(subject.queue.lock);
  for (const edge* use = subject.queue.first(); use; use = use->later()) {
    if (&use->owner() != except && !use->owner().ended()) return use->owner().sequence;
  }
  return never_used;
}

/// Surrounds every change to a chunk, and keeps the totals and the order of eviction true.
class chunk_cache::recount {
public:
  recount(chunk_cache& cache, chunk& piece) noexcept : cache_(cache), piece_(piece) {
    cache_.count(piece_, false);
  }
  recount(const recount&) = delete;
  ~recount() {
    cache_.count(piece_, true);
    cache_.usage.peak_memory = std::max(cache_.usage.peak_memory, cache_.used_);
    // So that `ulimit -v` counts only what is in memory.
    paged_block& block = *piece_.block;
    if (block.active > 0 || (block.keeps_address && block.owner)) return;
    if (block.owner && block.owner->pages.get() == &block) block.owner->host = nullptr;
    block.unmap();
  }

private:
  chunk_cache& cache_;
  chunk& piece_;
};

void chunk_cache::count(chunk& piece, bool adds) noexcept {
  const auto tally = [adds](std::size_t& total, bool counts, std::size_t amount) {
    if (counts) total = adds ? total + amount : total - amount;
  };
  const bool is_pinned = piece.pins > 0;
  tally(used_, piece.takes_memory(), piece.size);
  tally(pinned_, is_pinned, piece.size);
  tally(wanted_, is_pinned && !piece.takes_memory(), piece.size);
  tally(leaving_, !is_pinned && piece.at == storing, piece.size);
  tally(prefetched_, piece.prefetched, piece.size);
  tally(moving_, piece.is_moving(), 1);
  tally(piece.block->active, is_pinned || piece.takes_memory(), 1);
  if (!file_ || is_pinned || piece.at != resident) return;
  adds ? void(evictable_.emplace(piece.key, &piece)) : void(evictable_.erase(piece.key));
}

void chunk_cache::set_aside(std::size_t bytes) noexcept {
  aside_ += bytes;
  used_ += bytes;
  usage.peak_memory = std::max(usage.peak_memory, std::min(used_, cap_));
}

void chunk_cache::put_back(std::size_t bytes) noexcept {
  aside_ -= bytes;
  used_ -= bytes;
}

void chunk_cache::pin(chunk& piece, bool is_overwritten) {
  {
    const recount changing(*this, piece);
    piece.is_overwritten = is_overwritten && piece.pins == 0;
    piece.prefetched = false;
    ++piece.pins;
  }
  if (!piece.takes_memory() && !std::exchange(piece.is_queued, true))
    wanting_.push_back(share(piece));
}

void chunk_cache::unpin(chunk& piece, std::uint64_t next_use) noexcept {
  if (!piece.block->owner) return;
  const recount changing(*this, piece);
  --piece.pins;
  piece.is_overwritten = false;
  piece.key = {next_use, ++clock_};
}

void chunk_cache::rank(chunk& piece, std::uint64_t next_use) noexcept {
  const recount changing(*this, piece);
  piece.key = {next_use, piece.key.last_use == 0 ? ++clock_ : piece.key.last_use};
}

void chunk_cache::expect(chunk& piece, std::uint64_t next_use) {
  constexpr std::size_t most_expected = 1024;
  if (piece.pins > 0 || piece.at == unwritten) return;
  if (next_use < piece.key.next_use) rank(piece, next_use);
  if (piece.at == on_disk && expected_.size() < most_expected) expected_.push_back(share(piece));
}

/// For a chunk that is not moving.
void chunk_cache::drop(chunk& piece) noexcept {
  paged_block& block = *piece.block;
  const recount changing(*this, piece);
  if (piece.takes_memory() && (block.active > 0 || block.keeps_address)) block.discard(piece);
  if (!block.owner && piece.extent >= 0)
    file_->give_back(std::exchange(piece.extent, -1), piece.size);
  piece.at = piece.extent >= 0 ? on_disk : unwritten;
  piece.dirty = piece.prefetched = false;
}

void chunk_cache::free(paged_block& block) noexcept {
  for (chunk& piece : block.chunks) {
    {
      const recount changing(*this, piece);
      piece.pins = 0;
      piece.key.last_use = ++clock_;
    }
    if (!piece.is_moving()) drop(piece);
  }
}

void chunk_cache::start(chunk& piece, chunk::state transfer) {
  const recount changing(*this, piece);
  piece.at = transfer;
  transfers_.push_back(share(piece));
}

chunk_ref chunk_cache::take_transfer() noexcept {
  chunk_ref next = std::move(transfers_.front());
  transfers_.pop_front();
  return next;
}

void chunk_cache::finish_transfer(chunk& piece, bool succeeded) noexcept {
  const bool was_load = piece.at == loading;
  if (succeeded) (was_load ? usage.bytes_in : usage.bytes_out) += piece.size;
  if (!was_load && !succeeded) writes_fail_ = true;
  {
    const recount changing(*this, piece);
    piece.at = resident;
    piece.dirty = !was_load && !succeeded;
    piece.key.last_use = ++clock_;
    if (piece.dirty) file_->give_back(std::exchange(piece.extent, -1), piece.size);
  }
  if (!piece.block->owner || (was_load ? !succeeded : succeeded && piece.pins == 0)) drop(piece);
}

chunk* chunk_cache::next_victim() noexcept {
  if (writes_fail_) {
    const auto clean =
        std::ranges::find_if(evictable_, [](const auto& each) { return !each.second->dirty; });
    return clean == evictable_.end() ? nullptr : clean->second;
  }
  // A use that has happened elsewhere since leaves a key in the past, which sorts last.
  while (!evictable_.empty()) {
    chunk& last = *evictable_.rbegin()->second;
    if (last.block->keeps_address) break; // Its uses may be in the queues of cells.
    const std::uint64_t next_use = next_host_use(*last.block->owner);
    if (next_use <= last.key.next_use) break;
    rank(last, next_use);
  }
  while (!evictable_.empty()) {
    // A use may have been submitted since it was ranked.
    chunk& first = *evictable_.begin()->second;
    const std::uint64_t next_use = next_host_use(*first.block->owner);
    if (next_use >= first.key.next_use) return &first;
    rank(first, next_use);
  }
  return nullptr;
}

void chunk_cache::evict(chunk& piece) {
  ++usage.evictions;
  if (!piece.dirty) return drop(piece);
  if (piece.extent < 0) piece.extent = file_->take_extent(piece.size);
  start(piece, storing);
}

void chunk_cache::bring_in(chunk& piece) {
  if (piece.at == on_disk && !piece.is_overwritten) return start(piece, loading);
  const recount changing(*this, piece);
  piece.at = resident;
}

bool chunk_cache::make_room() {
  while (used_ + wanted_ > cap_ + leaving_) {
    chunk* const victim = next_victim();
    if (!victim) break;
    evict(*victim);
  }
  for (; !wanting_.empty(); wanting_.pop_front()) {
    chunk& piece = *wanting_.front();
    if (piece.pins > 0 && !piece.takes_memory()) {
      if (used_ + piece.size > cap_ && moving_ > 0) return true;
      if (used_ + piece.size > cap_ && writes_fail_) return false;
      // If there is still no room, memory that cannot wait has been set aside since it was pinned.
      bring_in(piece);
    }
    piece.is_queued = false;
  }
  if (used_ > cap_) return moving_ > 0 || !writes_fail_;
  prefetch();
  return true;
}

void chunk_cache::prefetch() {
  for (; !expected_.empty() && !writes_fail_; expected_.pop_front()) {
    chunk& piece = *expected_.front();
    if (piece.at != on_disk || piece.pins > 0 || prefetched_ + piece.size > cap_ / 8) continue;
    while (used_ + piece.size > cap_ + leaving_) {
      chunk* const victim = next_victim();
      if (!victim || victim->key.next_use <= piece.key.next_use) break;
      evict(*victim);
    }
    if (used_ + piece.size > cap_ && leaving_ > 0) return;
    if (used_ + piece.size > cap_ || !piece.block->map()) continue;
    start(piece, loading);
    const recount changing(*this, piece);
    piece.prefetched = true;
  }
}

} // namespace quiesce::detail
