// The host storage of one datum under a cap: a range of addresses, in chunks that are each in
// memory or on disk. A chunk comes back to the same address, so parts and aliases need not know.
//
// All of it belongs to the pager's mutex.
#pragma once

#include "engine/graph/datum.hpp"
#include "engine/memory/eviction_key.hpp"

#include <optional>
#include <vector>

namespace quiesce::detail {

/// One huge page.
inline constexpr std::size_t chunk_size = std::size_t{2} << 20;

class paged_block;

struct chunk {
  enum class state : std::uint8_t { unwritten, on_disk, loading, resident, storing };

  bool takes_memory() const noexcept { return at >= state::loading; }
  bool is_moving() const noexcept { return at == state::loading || at == state::storing; }

  paged_block* block = nullptr;
  std::size_t size = 0;
  state at = state::unwritten;
  /// It has changed since it was last on disk.
  bool dirty = false;
  /// It was loaded ahead of need, and has not been pinned since.
  bool prefetched = false;
  /// Whoever has pinned it sets all of it, so it need not be loaded.
  bool is_overwritten = false;
  /// It is among the chunks that wait for room.
  bool is_queued = false;
  /// One of its pins is for its datum's anchors.
  bool is_anchored = false;
  std::uint32_t pins = 0;
  /// In the spill file, or -1.
  std::int64_t extent = -1;
  /// Its next use, as far as that is known. While it is resident and not pinned, this is its place
  /// in the order of eviction.
  eviction_key key{never_used, 0};
};

class paged_block : public std::enable_shared_from_this<paged_block> {
public:
  paged_block(datum& whole, std::size_t capacity);
  paged_block(const paged_block&) = delete;
  ~paged_block() { unmap(); }

  /// Gives it addresses, unless it has them. False if the system refuses.
  bool map() noexcept;
  void unmap() noexcept;
  std::byte* address() const noexcept { return address_; }
  std::size_t size() const noexcept { return size_; }
  std::span<std::byte> memory_of(const chunk& piece) const noexcept {
    return {address_ + (static_cast<std::size_t>(&piece - chunks.data()) * chunk_size), piece.size};
  }
  /// Gives a chunk's pages back to the system.
  void discard(const chunk& piece) const noexcept;

  /// Null once that has been freed, or has other storage.
  datum* owner;
  /// Its owner's, as they were. A task may be resizing that.
  const std::size_t bytes;
  const std::size_t ld;
  std::vector<chunk> chunks;
  /// The chunks that take memory or are pinned. Without any, it needs no addresses.
  std::size_t active = 0;
  /// Cells or aliases have its address.
  bool keeps_address = false;
  /// A load that no node waits for has been requested.
  bool is_requested = false;

private:
  std::size_t size_;
  std::byte* address_ = nullptr;
};

/// The chunks of a block that a use needs.
struct chunk_run {
  std::shared_ptr<paged_block> block;
  std::span<chunk> chunks;
  /// Those of them of which it sets every byte, without reading any.
  std::span<chunk> overwritten;
  bool writes;
  /// The datum in whose queue its next use is.
  datum* used;
};

/// For a use of a whole, a cell or an alias. A block of a matrix needs all from its first element
/// to its last.
chunk_run run_of(const std::shared_ptr<paged_block>& block, datum& used, mode how) noexcept;

} // namespace quiesce::detail
