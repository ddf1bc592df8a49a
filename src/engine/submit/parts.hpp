// Cuts data into cells as parts need them, and joins the cells when only the whole is used again.
//
// Neither waits. Where a cell is in use, sync nodes carry its order and its poison over to the new
// ones, and bring its contents to the host, whose storage they all share.
#pragma once

#include "engine/submit/graph_edit.hpp"

namespace quiesce::detail {

std::span<datum* const> find_cells(graph_edit& edit, datum& subject);

/// The cells that a whole or a part covers, having been cut if need be. Valid until the next cut.
inline std::span<datum* const> cells_of(graph_edit& edit, datum& subject) {
  return subject.whole->cells ? find_cells(edit, subject) : std::span(&subject.whole, 1);
}

/// The first poison in those cells, or null. It takes the submission lock.
handle<failure> poison_of(datum& subject);

/// A whole that one of the accesses writes, and whose cells are worth joining; or null. It lives as
/// long as the edit.
datum* due_for_joining(graph_edit& edit, std::span<const use> accesses);
/// Right after a task that writes all of `subject`, which leaves every cell in the same state.
void join_cells(graph_edit& edit, datum& subject) noexcept;

/// Sets `indirect` to what the rest of the datum says.
void update_indirect(datum& subject) noexcept;

/// Throws `usage_error` if `area` is out of range.
handle<datum> add_part(graph_edit& edit, datum& of, const rectangle& area, location where);

/// Passes the dependencies and errors of some cells on to others that replace them.
/// Readers of the new cells follow the old ones' writers. Only their writers follow the old ones'
/// readers and copies under way, and they do so even if poison has cancelled the first sync node.
void carry_over(graph_edit& edit, std::span<datum* const> from, std::span<datum* const> to,
                const char* name, location where) noexcept;

} // namespace quiesce::detail
