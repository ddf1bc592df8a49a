#include "tools/cli/report/tables.hpp"

#include "base/text/escape.hpp"
#include "tools/cli/report/units.hpp"
#include "tools/io/error.hpp"

#include <algorithm>

namespace quiesce::cli::reporting {
namespace {

report_table devices_table(const trace& run, const analysis& facts) {
  report_table table{"Workers and devices", "", {"name", {"tasks", "busy", "use"}}, {}};
  const auto figures = [&facts](std::size_t tasks, double busy, std::size_t width) {
    return std::vector{show_count(tasks), show_time(busy * static_cast<double>(width)),
                       show_share(busy, facts.span)};
  };
  for (const device_use& each : facts.devices) {
    const std::string threads = each.device == "cpu" ? ", " + show_count(each.width, "thread") : "";
    table.rows.push_back({each.name + threads, figures(each.tasks, each.busy, each.width)});
    for (const lane_use& row : each.lanes)
      table.rows.push_back({run.lanes[row.lane].name, figures(row.tasks, row.busy, 1), true});
    if (each.device == "cpu" && each.lanes.size() < each.width) {
      table.rows.push_back(
          {fmt::format("({})", show_count(each.width - each.lanes.size(), "other thread")),
           figures(0, 0, 1), true});
    }
  }
  return table;
}

report_table names_table(std::string title, const analysis& facts, std::span<const name_cost> costs,
                         double whole) {
  report_table table{
      std::move(title), "", {"name", {"tasks", "time", "share", "mean", "longest"}}, {}};
  const auto add = [&](const name_cost& cost, std::optional<std::size_t> colour) {
    table.rows.push_back(
        {cost.name,
         {show_count(cost.tasks), show_time(cost.total), show_share(cost.total, whole),
          show_time(cost.total / static_cast<double>(cost.tasks)), show_time(cost.longest)},
         false,
         colour});
  };
  const std::size_t listed = std::min(costs.size(), listed_names);
  for (const name_cost& each : costs.first(listed)) add(each, colour_of(facts, each.name));
  if (listed < costs.size()) add(sum_of_others(costs.subspan(listed)), {});
  return table;
}

report_table path_table(const analysis& facts) {
  report_table table = names_table("Critical path", facts, facts.path_names, facts.path_time);
  table.remark = fmt::format("{} in {}, {} of the run. All the work is {:.1f} times that.",
                             show_count(facts.path.size(), "task"), show_time(facts.path_time),
                             show_share(facts.path_time, facts.span),
                             facts.path_time > 0 ? facts.work / facts.path_time : 1);
  return table;
}

report_table links_table(const analysis& facts) {
  report_table table{"Bytes moved",
                     facts.links.empty() ? "None." : "",
                     {"link", {"transfers", "bytes", "busy", "use", "rate"}},
                     {}};
  for (const link_use& each : facts.links) {
    table.rows.push_back({each.name,
                          {show_count(each.transfers), show_bytes(each.bytes), show_time(each.busy),
                           show_share(each.busy, facts.span),
                           each.busy > 0 ? show_bytes(1e9 * each.bytes / each.busy) + "/s" : "-"}});
  }
  return table;
}

report_table memory_table(const trace& run) {
  report_table table{"Most memory held", "", {"memory", {"bytes"}}, {}};
  for (index i = 0; i < run.processes.size(); ++i) {
    for (const auto& [name, bytes] : run.processes[i].peak_bytes)
      table.rows.push_back({run.qualified(i, name), {show_bytes(bytes)}});
  }
  return table;
}

std::size_t width_of(const std::string& figure) {
  return figure.size() - (figure.find("µ") == std::string::npos ? 0 : 1);
}

/// The name comes last, since its width on a terminal cannot be known.
std::string lay_out(const report_table& table) {
  std::string text = fmt::format("\n{}\n", table.title);
  if (!table.remark.empty()) text += fmt::format("  {}\n", table.remark);
  if (table.rows.empty()) return text;
  std::vector<report_row> rows{table.headings};
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  std::vector<std::size_t> widths(table.headings.figures.size());
  for (const report_row& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], width_of(row.figures[i]));
  }
  for (const report_row& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      text += std::string(2 + widths[i] - width_of(row.figures[i]), ' ') + row.figures[i];
    text += fmt::format("{}{}\n", row.is_detail ? "    " : "  ", row.name);
  }
  return text;
}

} // namespace

name_cost sum_of_others(std::span<const name_cost> costs) {
  name_cost sum{fmt::format("({})", show_count(costs.size(), "other name"))};
  for (const name_cost& each : costs) {
    sum.tasks += each.tasks;
    sum.total += each.total;
    sum.longest = std::max(sum.longest, each.longest);
  }
  return sum;
}

std::optional<std::size_t> colour_of(const analysis& facts, const std::string& name) {
  for (std::size_t i = 0; i < std::min(facts.names.size(), listed_names); ++i) {
    if (facts.names[i].name == name) return i;
  }
  return {};
}

report_text put_in_words(const trace& run, const analysis& facts) {
  const std::string failed =
      facts.failed == 0 ? ""
                        : fmt::format("; {} did not succeed, {}\"{}\"", show_count(facts.failed),
                                      facts.failed > 1 ? "such as " : "", facts.failed_name);
  report_text text{
      detail::one_line(fmt::format("{}: {} in {}{}.", run.file, show_count(facts.tasks, "task"),
                                   show_time(facts.span), failed)),
      detail::one_line(likeliest_limit(facts)),
      {}};
  if (facts.tasks == 0) return text;
  text.tables = {devices_table(run, facts), path_table(facts),
                 names_table("Costliest tasks", facts, facts.names, facts.work),
                 links_table(facts)};
  if (report_table memory = memory_table(run); !memory.rows.empty())
    text.tables.push_back(std::move(memory));
  for (report_table& table : text.tables) {
    for (report_row& row : table.rows) row.name = detail::one_line(row.name);
  }
  return text;
}

std::string for_terminal(const report_text& text) {
  std::string all = text.overview + '\n';
  for (const report_table& table : text.tables) all += lay_out(table);
  return fmt::format("{}\n{}\n", all, text.limit);
}

} // namespace quiesce::cli::reporting
