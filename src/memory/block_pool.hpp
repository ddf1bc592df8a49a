// Device memory, taken from the driver in arenas and handed out by best fit. Driver allocations
// are slow and freeing one stalls the device, so arenas go back only when they are in the way.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <span>

namespace quiesce::detail {

class backend;

/// Not thread-safe. Only `free` makes no driver call.
class block_pool {
public:
  explicit block_pool(backend& source) noexcept : source_(source) {}
  block_pool(const block_pool&) = delete;

  /// The limit applies to the sizes asked for. Alignment may add up to 64 KiB to it.
  void set_limit(std::size_t bytes) noexcept { limit_ = bytes; }
  std::size_t limit() const noexcept { return limit_; }
  std::size_t used() const noexcept { return used_; }

  /// Fills `addresses` with a block for each of `sizes`, or returns false having taken none. An
  /// unused pool always succeeds if the total is within the limit and the driver has it. A size of
  /// zero gets null.
  bool allocate(std::span<const std::size_t> sizes, std::span<void*> addresses);
  void free(void* address, std::size_t size) noexcept;
  /// Returns the arenas that hold no block to the driver.
  void trim() noexcept;

private:
  using gap_map = std::map<char*, std::size_t>;

  char* take(std::size_t size);
  bool grow(std::size_t size);
  bool add_arena(std::size_t size);
  bool has_gap(std::size_t size) const noexcept;
  void add_gap(char* first, std::size_t size);
  void remove_gap(gap_map::iterator gap) noexcept;

  backend& source_;
  std::size_t limit_ = 0;
  std::size_t used_ = 0;
  std::size_t reserved_ = 0;
  /// The driver refused while blocks were in use; asking again has to wait until none is.
  bool refused_ = false;
  std::map<char*, std::size_t> arenas_;
  /// The free ranges, by address and by size. None spans two arenas.
  gap_map gaps_;
  std::set<std::pair<std::size_t, char*>> gaps_by_size_;
};

} // namespace quiesce::detail
