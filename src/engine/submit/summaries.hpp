// Lets many tasks read an area of many cells for the cost of one use each.
//
// A summary is one more cell that covers the whole area, and that is only read. A sync node writes
// it once the real cells are ready. Before anything writes one of those again, another sync node
// makes that wait for the summary's readers. The real cells stay, so no dependency is added, and
// poison still goes by element.
#pragma once

#include "engine/graph/partition.hpp"
#include "engine/submit/graph_edit.hpp"

namespace quiesce::detail {

/// An area of fewer cells is cheaper to use as it is.
inline constexpr std::size_t fewest_summarised = 16;

/// For an access that reads so many cells, once the summaries that `accesses` write have been
/// closed: its summary, which is opened if that has become worth it; or nothing.
std::span<datum* const> summary_for(graph_edit& edit, const node& reader, const use& access,
                                    std::span<const use> accesses);

void close_overlapping_summaries(graph_edit& edit, datum& subject) noexcept;

/// Before anything writes a whole or a part.
inline void close_summaries(graph_edit& edit, datum& subject) noexcept {
  partition* const cells = subject.whole->cells.get();
  if (!cells) return;
  ++cells->writes;
  if (!cells->summaries.empty()) close_overlapping_summaries(edit, subject);
}

} // namespace quiesce::detail
