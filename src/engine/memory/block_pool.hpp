// Device memory, taken from the driver in arenas and handed out by best fit. Driver allocations
// are slow and freeing one stalls the device, so arenas go back only when they are in the way.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <vector>

namespace quiesce::detail {

class backend;

/// Not thread-safe. The only driver calls that it makes are to allocate and to commit.
class block_pool {
public:
  explicit block_pool(backend& source) noexcept : source_(source) {}
  block_pool(const block_pool&) = delete;

  /// The limit applies to the sizes asked for. Alignment may add up to 64 KiB to it.
  void set_limit(std::size_t bytes) noexcept { limit_ = bytes; }
  /// That limit, or what the program's allocations leave of the budget if that is less.
  std::size_t limit() const noexcept { return std::min(limit_, budget_ - set_aside_); }
  std::size_t largest_block() const noexcept;
  std::size_t used() const noexcept { return used_; }
  std::size_t peak() const noexcept { return peak_; }

  /// Fills `addresses` with a block for each of `sizes`, or returns false having taken none. An
  /// unused pool, once trimmed, always succeeds if the total is within the limit and the driver has
  /// it. A size of zero gets null.
  bool allocate(std::span<const std::size_t> sizes, std::span<void*> addresses);
  void free(void* address, std::size_t size) noexcept;
  /// A last resort: one block in an arena of its own, even if the arenas then add up to more than
  /// the limit until the next trim. Null if that fails.
  void* allocate_apart(std::size_t size);

  /// The most that the blocks and the program's allocations may take together. The allocations may
  /// go beyond the limit, which leaves room for libraries.
  void set_budget(std::size_t bytes) noexcept { budget_ = bytes; }
  std::size_t budget() const noexcept { return budget_; }
  /// Takes bytes of the budget for an allocation, or returns false. The arenas' free ranges count
  /// as used, unless this is the `last_resort`; the total may then exceed the budget until they go.
  bool set_aside(std::size_t bytes, bool last_resort) noexcept;
  void put_back(std::size_t bytes) noexcept { set_aside_ -= bytes; }
  std::size_t bytes_set_aside() const noexcept { return set_aside_; }
  /// Whether allocations have lowered the limit.
  bool is_squeezed() const noexcept { return limit() < limit_; }

  /// Whether arenas that hold no block are in the way.
  bool wants_trim() const noexcept { return wants_trim_; }
  void request_trim() noexcept { wants_trim_ = true; }
  /// Gives those up, for the caller to free.
  std::vector<void*> take_empty_arenas();

private:
  using gap_map = std::map<char*, std::size_t>;

  char* take(std::size_t size);
  bool grow(std::size_t size);
  bool add_arena(std::size_t size);
  bool is_empty(char* arena) const noexcept;
  bool has_gap(std::size_t size) const noexcept;
  void add_gap(char* first, std::size_t size);
  void remove_gap(gap_map::iterator gap) noexcept;

  backend& source_;
  std::size_t limit_ = 0;
  std::size_t budget_ = SIZE_MAX;
  std::size_t set_aside_ = 0;
  std::size_t used_ = 0;
  std::size_t reserved_ = 0;
  std::size_t peak_ = 0;
  bool wants_trim_ = false;
  /// A refusal is slow, so the driver is not asked again before this while there is a block to
  /// evict.
  std::chrono::steady_clock::time_point ask_again_;
  std::map<char*, std::size_t> arenas_;
  /// The free ranges, by address and by size. None spans two arenas.
  gap_map gaps_;
  std::set<std::pair<std::size_t, char*>> gaps_by_size_;
};

} // namespace quiesce::detail
