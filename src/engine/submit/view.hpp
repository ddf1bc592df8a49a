// The program's own use of a datum, as a node: behind a view, or the end of a loan.
//
// It is submitted like a task. When its turn has come and the data is in place it is granted, and
// it ends when the program lets go.
#pragma once

#include "engine/graph/datum.hpp"
#include "engine/graph/holder_list.hpp"

namespace quiesce::detail {

class graph_edit;
class marker;
struct wait_request;

/// The payload of a view or a relay. `begun` belongs to the node's lock.
struct view_state {
  holder_list holders;
  std::atomic<bool> granted{false};
  /// Somebody has begun to end it.
  std::atomic<bool> closed{false};
  /// Its turn has come, so it is too late to defer it.
  bool begun = false;
  /// It ends a loan of device memory: it moves nothing, but waits for the copies under way.
  /// After such a relay, the devices forget the loan.
  bool stays = false;
  /// For a relay: the device that is to drop the data, or 0.
  int evicted_from = 0;
  /// For a relay: a point in the program's stream for its device to wait for. Owned.
  marker* followed = nullptr;
  /// For a view on a device: the program's stream.
  void* stream = nullptr;
  buffer storage{};
  /// Once a view is open, its whole, with a reference for the program's `host_view` to take over.
  datum* shown = nullptr;
  /// If every rank has such a view to write, its number in the cluster's `lost_write_check`.
  std::uint64_t checked_as = 0;
};

inline view_state& state_of(const node& view) noexcept {
  return *static_cast<view_state*>(view.payload());
}

/// A view or a relay, with blank uses.
handle<node> make_access_node(core& owner, node_kind kind, std::string_view name, std::size_t uses,
                              location where, std::size_t afters = 0);
/// Ends one, and drops the graph's reference to it.
void end_access(node& subject, status outcome, ready_list& ready) noexcept;
/// What the `cause` of one that has had its turn makes of it.
inline status outcome_of(const node& subject) noexcept {
  return !subject.cause ? status::done : subject.at_fault() ? status::failed : status::cancelled;
}

/// A view with its uses bound, that is not linked yet. One that `ends_loan` ignores poison.
handle<node> make_view(graph_edit& edit, use what, const char* name, bool ends_loan,
                       location where);
/// A granted host view of this rank's data.
handle<node> acquire_here(core& owner, use what, location where);
/// Returns false if the view was left to end a loan by itself, or exit has given up on it.
bool await_grant(const wait_request& request);
/// Leaves a view to end its loan by itself, and has the runtime's waits cover that as they would a
/// child of the calling task. False if its turn has come after all.
bool defer(node& view);

/// For a view whose turn has come. False if it had been abandoned, and has now ended.
bool begin_view(node& view, ready_list& ready) noexcept;
void grant_view(node& view, ready_list& ready) noexcept;
/// Ends a granted view, unless that has been done.
void close_view(node& view, status outcome) noexcept;

} // namespace quiesce::detail
