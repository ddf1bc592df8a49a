// Sync nodes: uses of data that the engine makes for itself or for a hint.
//
// A sync node needs no worker, and the runtime's waits do not cover it. So one that is stuck behind
// a host view holds up only the tasks that really need that view to end.
#pragma once

#include "engine/submit/graph_edit.hpp"
#include "engine/submit/view.hpp"

namespace quiesce::detail {

/// With blank uses. It brings its data to the host unless it is pinned to a device.
handle<node> make_sync_node(context& owner, std::string_view name, std::size_t uses, location where,
                            std::size_t afters = 0);
/// Has a view or a sync node that is not linked yet take its data to a device.
void pin_to(node& subject, const device& place) noexcept;
/// Throws `usage_error` unless `place` is one of the runtime's devices.
void check_device(const context& owner, const device& place);

/// Its data is in place, or it has failed or been cancelled. A view that a device has finished with
/// ends in the same way.
void finish_sync_node(node& sync_node, ready_list& ready) noexcept;

} // namespace quiesce::detail
