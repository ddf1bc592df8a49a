// The files that a report can write.
#pragma once

#include "tools/cli/report/tables.hpp"

namespace quiesce::cli::reporting {

/// An HTML page that needs no other file: a timeline, and the tables.
void write_page(const io::byte_sink& out, const trace& run, const analysis& facts,
                const report_text& text);

/// Graphviz takes minutes to lay out more nodes than this.
inline constexpr std::size_t most_drawn_tasks = 10'000;

/// The graph in DOT, with a node for each task or, if `merged`, for each name.
void write_graph(const io::byte_sink& out, const trace& run, const analysis& facts, bool merged);

} // namespace quiesce::cli::reporting
