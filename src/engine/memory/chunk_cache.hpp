// Which chunks are in host memory, and which move to and from the disk next.
//
// It starts no transfer itself: it lists the ones it wants, and is told when they end. A pinned
// chunk is never evicted, and is brought in as room appears. The chunk that goes is the one whose
// next use is furthest away. Every member needs the pager's mutex.
#pragma once

#include "engine/memory/paged_block.hpp"
#include "engine/memory/spill_file.hpp"

#include <quiesce/device.hpp>

#include <deque>
#include <map>

namespace quiesce::detail {

/// Keeps a chunk's block alive.
using chunk_ref = std::shared_ptr<chunk>;

class chunk_cache {
public:
  /// Without a file, nothing is evicted.
  chunk_cache(std::size_t cap, spill_file* file) noexcept : cap_(cap), file_(file) {}

  std::size_t cap() const noexcept { return cap_; }
  /// The bytes in memory, with those that are set aside.
  std::size_t used() const noexcept { return used_; }
  /// Those that are set aside or pinned; and without a file, all the others too.
  std::size_t committed() const noexcept { return file_ ? aside_ + pinned_ : used_ + wanted_; }
  /// What pinning a chunk would add to that.
  std::size_t cost_of_pin(const chunk& piece) const noexcept {
    return piece.pins > 0 || (!file_ && piece.takes_memory()) ? 0 : piece.size;
  }
  /// Counts memory that is not in chunks.
  void set_aside(std::size_t bytes) noexcept;
  void put_back(std::size_t bytes) noexcept;

  /// The block has to be mapped.
  void pin(chunk& piece, bool is_overwritten);
  void unpin(chunk& piece, std::uint64_t next_use) noexcept;
  /// Has the chunk kept, or loaded, if that pushes out nothing that is needed sooner.
  void expect(chunk& piece, std::uint64_t next_use);
  /// Frees a block that has lost its owner, whether or not it is pinned.
  void free(paged_block& block) noexcept;

  /// Evicts, and gives room to the chunks that wait for it. False if some cannot get any, because a
  /// write has failed. Once that has been answered, `retry_writes` has the disk tried again.
  bool make_room();
  void retry_writes() noexcept { writes_fail_ = false; }
  /// Whether a transfer is listed or under way.
  bool is_moving() const noexcept { return moving_ > 0; }
  /// Whether `make_room` or `take_transfer` has anything to do ahead of need.
  bool has_plans() const noexcept { return !expected_.empty() || !transfers_.empty(); }
  bool has_transfer() const noexcept { return !transfers_.empty(); }
  /// A chunk that is `loading` or `storing`.
  chunk_ref take_transfer() noexcept;
  void finish_transfer(chunk& piece, bool succeeded) noexcept;

  device_usage usage;

private:
  class recount;

  chunk* next_victim() noexcept;
  void rank(chunk& piece, std::uint64_t next_use) noexcept;
  void evict(chunk& piece);
  void drop(chunk& piece) noexcept;
  void bring_in(chunk& piece);
  void start(chunk& piece, chunk::state transfer);
  void prefetch();
  void count(chunk& piece, bool adds) noexcept;

  const std::size_t cap_;
  spill_file* const file_;
  /// In bytes. `wanted_` is what is pinned and not in memory, and `leaving_` what the writes under
  /// way will free.
  std::size_t used_ = 0;
  std::size_t aside_ = 0;
  std::size_t pinned_ = 0;
  std::size_t wanted_ = 0;
  std::size_t leaving_ = 0;
  std::size_t prefetched_ = 0;
  std::size_t moving_ = 0;
  bool writes_fail_ = false;
  std::uint64_t clock_ = 0;
  std::map<eviction_key, chunk*> evictable_;
  /// Some of these may have been unpinned or loaded since.
  std::deque<chunk_ref> wanting_;
  std::deque<chunk_ref> expected_;
  std::deque<chunk_ref> transfers_;
};

/// The sequence number of the first node in a datum's queue that has not ended, other than
/// `except`.
std::uint64_t next_host_use(datum& subject, const node* except = nullptr) noexcept;

} // namespace quiesce::detail
