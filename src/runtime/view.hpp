// The program's own use of a datum, as a node: behind a host view, or the end of a loan.
//
// It is submitted like a task. When its turn has come and the data is in host memory it is granted,
// and it ends when the program lets go.
#pragma once

#include "graph/datum.hpp"

namespace quiesce::detail {

/// A view's payload. `begun` belongs to the node's lock.
struct view_state {
  /// Where the program's `host_view` lives.
  std::atomic<const void*> holder{nullptr};
  std::atomic<bool> granted{false};
  /// Somebody has begun to end it.
  std::atomic<bool> closed{false};
  /// Its turn has come, so it is too late to defer it.
  bool begun = false;
};

inline view_state& state_of(const node& view) noexcept {
  return *static_cast<view_state*>(view.payload());
}

/// For a view whose turn has come. False if it had been abandoned, and has now ended.
bool begin_view(node& view, ready_list& ready) noexcept;
void grant_view(node& view, ready_list& ready) noexcept;
/// Ends a granted view, unless that has been done.
void close_view(node& view, status outcome) noexcept;

} // namespace quiesce::detail
