// Opens and closes the epochs of reductions; graph/reduction_epoch.hpp says what one is.
//
// Epochs that ran far ahead of their merges would each hold their copies. So one merge in every few
// also writes a milestone, another datum with no storage, and a new epoch waits for the last
// milestone but one. A task's children never do, since that merge may be waiting for their parent.
#pragma once

#include "engine/graph/reduction_epoch.hpp"
#include "engine/submit/graph_edit.hpp"

#include <quiesce/reduce.hpp>

namespace quiesce::detail {

/// The open epoch that a task reducing into `target` joins, having been opened if need be.
datum& epoch_for(graph_edit& edit, datum& target, const reducer& folding, location where);
/// Closes the cell's open epoch.
void close_epoch(graph_edit& edit, datum& cell) noexcept;

/// How many devices need a private copy.
std::size_t devices_for(const datum& model) noexcept;

} // namespace quiesce::detail
