// What the end of a runtime does for the loans that outlive it.
#pragma once

#include "engine/submit/graph_edit.hpp"

namespace quiesce::detail {

/// Submits the merges of their reductions, while there are workers to run them.
void merge_into_loans(graph_edit& edit) noexcept;
/// Once all tasks have ended: has the results of loans of device memory copied there.
void send_loans_home(context& owner) noexcept;

} // namespace quiesce::detail
