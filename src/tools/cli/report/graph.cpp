// The task graph in Graphviz's language.
#include "base/text/escape.hpp"
#include "tools/cli/report/drawings.hpp"
#include "tools/cli/report/units.hpp"
#include "tools/io/error.hpp"

#include <unordered_map>

namespace quiesce::cli::reporting {
namespace {

constexpr std::string_view critical_style = R"(, color="#c2410c", penwidth=2)";
constexpr std::string_view failed_style = R"(, style="rounded,dashed")";
/// The cheaper names share one node.
constexpr std::size_t most_merged_nodes = 200;

/// For the inside of a quoted label, where Graphviz also reads backslashes and HTML's entities.
std::string dot_text(std::string_view text) {
  std::string result;
  for (const char each : detail::one_line(text)) {
    if (each == '"' || each == '\\') result += '\\';
    result += each;
    if (each == '&') result += "amp;";
  }
  return result;
}

void write_tasks(const io::byte_sink& out, const trace& run, const analysis& facts) {
  std::vector<bool> critical(run.slices.size());
  std::vector<index> next_on_path(run.slices.size(), none);
  for (std::size_t i = 0; i < facts.path.size(); ++i) {
    critical[facts.path[i]] = true;
    if (i > 0) next_on_path[facts.path[i - 1]] = facts.path[i];
  }
  for (index i = 0; i < run.slices.size(); ++i) {
    const slice& each = run.slices[i];
    if (!each.is_task()) continue;
    const lane& row = run.lanes[each.lane];
    out(fmt::format("  n{} [label=\"{}\\n{} on {}\"{}{}];\n", i, dot_text(run.name_of(each)),
                    show_time(static_cast<double>(each.duration())),
                    dot_text(run.qualified(row.owner, row.device)),
                    critical[i] ? critical_style : "", each.failed ? failed_style : ""));
  }
  for (const auto [from, to] : run.dependencies) {
    out(next_on_path[from] == to
            ? fmt::format("  n{} -> n{} [{}];\n", from, to, critical_style.substr(2))
            : fmt::format("  n{} -> n{};\n", from, to));
  }
}

void write_names(const io::byte_sink& out, const trace& run, const analysis& facts) {
  const std::span<const name_cost> names = facts.names;
  const std::size_t own = std::min(names.size(), most_merged_nodes);
  std::unordered_map<std::string_view, std::size_t> nodes;
  const auto add_node = [&](std::size_t node, const name_cost& cost) {
    out(fmt::format("  n{} [label=\"{}\\n{} in {}\"];\n", node, dot_text(cost.name),
                    show_count(cost.tasks, "task"), show_time(cost.total)));
  };
  for (std::size_t i = 0; i < own; ++i) add_node(nodes[names[i].name] = i, names[i]);
  if (own < names.size()) add_node(own, sum_of_others(names.subspan(own)));

  const auto node_of = [&](index task) {
    const auto found = nodes.find(run.name_of(run.slices[task]));
    return found == nodes.end() ? own : found->second;
  };
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> edges;
  for (const auto [from, to] : run.dependencies) ++edges[{node_of(from), node_of(to)}];
  for (const auto& [ends, count] : edges)
    out(fmt::format("  n{} -> n{} [label=\" {}\"];\n", ends.first, ends.second, show_count(count)));
}

} // namespace

void write_graph(const io::byte_sink& out, const trace& run, const analysis& facts, bool merged) {
  out("digraph tasks {\n"
      "  node [shape=box, style=rounded, fontname=\"sans-serif\"];\n"
      "  edge [fontname=\"sans-serif\"];\n");
  (merged ? write_names : write_tasks)(out, run, facts);
  out("}\n");
}

} // namespace quiesce::cli::reporting
