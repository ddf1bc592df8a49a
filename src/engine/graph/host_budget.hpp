// The cap on the host memory of a runtime's data, as the graph sees it. memory/host_pager.hpp
// implements it. Any thread may call any member.
#pragma once

#include "engine/graph/datum.hpp"

namespace quiesce::detail {

/// Smaller data is counted, but stays in memory.
inline constexpr std::size_t smallest_paged = 4096;

class host_budget {
public:
  /// The address of a whole that is paged, which then never changes; or null if it is not paged.
  /// Only what a node has pinned may be touched there. Throws `out_of_memory`.
  virtual void* fix_address(datum& whole) = 0;
  /// The same for a whole that has been given storage by a resize, if it has.
  virtual void keep_address(datum& whole) noexcept = 0;
  /// For the task that is resizing a whole: gives it new, paged storage with its contents so far.
  /// It may block. Throws `out_of_memory`.
  virtual void reallocate(datum& whole, std::size_t bytes) = 0;
  /// Frees a whole's paged storage, in memory and on disk.
  virtual void free_pages(datum& whole) noexcept = 0;

  /// Counts storage that is not paged. Throws `out_of_memory`.
  virtual void charge(datum& subject, std::size_t bytes) = 0;
  virtual void refund(std::size_t bytes) noexcept = 0;

  /// The node is ending, and its uses are still in their queues.
  virtual void unpin(const node& subject) noexcept = 0;

protected:
  ~host_budget() = default;
};

} // namespace quiesce::detail
