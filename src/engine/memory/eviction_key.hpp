// The order in which copies leave a memory that is full.
#pragma once

#include <compare>
#include <cstdint>

namespace quiesce::detail {

/// For a next use: none has been submitted.
inline constexpr std::uint64_t never_used = UINT64_MAX;

/// The least goes first: the copy whose next use is furthest away, then the longest unused.
struct eviction_key {
  std::uint64_t next_use;
  std::uint64_t last_use;

  std::strong_ordering operator<=>(const eviction_key& other) const noexcept {
    return next_use != other.next_use ? other.next_use <=> next_use : last_use <=> other.last_use;
  }
};

} // namespace quiesce::detail
