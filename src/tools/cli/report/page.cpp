// The page: its tables as plain HTML, and the slices as JSON for timeline.js to draw.
#include "base/text/escape.hpp"
#include "page_parts.hpp"
#include "tools/cli/report/drawings.hpp"
#include "tools/io/error.hpp"

#include <algorithm>

namespace quiesce::cli::reporting {
namespace {

/// Slices that are nested deeper are drawn in this row.
constexpr std::size_t deepest_row = 7;

std::string html_text(std::string_view text) {
  std::string result;
  for (const char each : text) {
    const bool special = std::string_view("&<>\"'").find(each) != std::string_view::npos;
    result += special ? fmt::format("&#{};", int{each}) : std::string(1, each);
  }
  return result;
}

/// A JSON string that cannot end the script element around it.
std::string script_text(std::string_view text) {
  return detail::json_string(detail::one_line(text), "<");
}

void write_table(const io::byte_sink& out, const report_table& table) {
  out(fmt::format("<section>\n<h2>{}</h2>\n", html_text(table.title)));
  if (!table.remark.empty()) out(fmt::format("<p>{}</p>\n", html_text(table.remark)));
  const auto write_row = [&out](const report_row& row, std::string_view cell) {
    const std::string swatch =
        row.colour ? fmt::format(R"x(<i style="background: var(--name{})"></i>)x", *row.colour)
                   : "";
    out(fmt::format("<tr{0}><{1}>{2}<bdi>{3}</bdi></{1}>",
                    row.is_detail ? R"( class="detail")" : "", cell, swatch, html_text(row.name)));
    for (const std::string& each : row.figures)
      out(fmt::format("<{0}>{1}</{0}>", cell, html_text(each)));
    out("</tr>\n");
  };
  if (!table.rows.empty()) {
    out("<table>\n");
    write_row(table.headings, "th");
    for (const report_row& row : table.rows) write_row(row, "td");
    out("</table>\n");
  }
  out("</section>\n");
}

/// A row has four numbers for each slice: its start less that of the one before, its duration, its
/// label, and for a transfer its bytes; else 1 if it is critical, plus 2 if it failed, plus 4 for a
/// wait.
void write_rows(const io::byte_sink& out, const trace& run, const lane& row,
                const std::vector<bool>& critical) {
  std::vector<std::vector<index>> rows;
  std::vector<std::size_t> depths;
  for (index i = row.first; i < row.last; ++i) {
    const index parent = run.slices[i].parent;
    depths.push_back(parent == none ? 0 : std::min(depths[parent - row.first] + 1, deepest_row));
    rows.resize(std::max(rows.size(), depths.back() + 1));
    rows[depths.back()].push_back(i);
  }
  for (const std::vector<index>& members : rows) {
    out(&members == rows.data() ? "[" : ",[");
    nanoseconds previous = 0;
    for (const index i : members) {
      const slice& each = run.slices[i];
      out(fmt::format("{}{},{},{},{}", i == members[0] ? "" : ",", each.start - previous,
                      each.duration(), each.label,
                      each.kind != activity::transfer
                          ? (critical[i] ? 1 : 0) + (each.failed ? 2 : 0) + (each.is_task() ? 0 : 4)
                          : each.bytes));
      previous = each.start;
    }
    out("]");
  }
}

void write_slices(const io::byte_sink& out, const trace& run, const analysis& facts) {
  out(fmt::format(R"({{"span":{},"labels":[)", run.span));
  for (const label& each : run.labels) {
    out(fmt::format("{}[{},{},{}]", &each == run.labels.data() ? "" : ",", script_text(each.name),
                    script_text(each.source), colour_of(facts, each.name).value_or(listed_names)));
  }
  out(R"(],"lanes":[)");
  std::vector<bool> critical(run.slices.size());
  for (const index task : facts.path) critical[task] = true;
  for (const lane& row : run.lanes) {
    out(fmt::format(R"({}{{"name":{},"tasks":{},"rows":[)", &row == run.lanes.data() ? "" : ",\n",
                    script_text(run.qualified(row.owner, row.name)), run.runs_tasks(row)));
    write_rows(out, run, row, critical);
    out("]}");
  }
  out("]}");
}

} // namespace

void write_page(const io::byte_sink& out, const trace& run, const analysis& facts,
                const report_text& text) {
  out(fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{0}</title>
<style>
{1}</style>
</head>
<body>
<h1>{0}</h1>
<p id="limit">{2}</p>
<nav>
<button id="zoom-in">Zoom in</button><button id="zoom-out">Zoom out</button><button id="zoom-all">Whole run</button>
<label><input type="checkbox" id="critical"> Critical path</label>
<span>Wheel or + and - to zoom; drag or arrow keys to move. Failed tasks are red.</span>
<output id="range"></output>
</nav>
<div id="timeline" tabindex="0"><div id="rows"><canvas aria-label="Timeline of the tasks"></canvas></div></div>
<div id="tip" hidden></div>
<main>
)",
                  html_text(text.overview), page_style, html_text(text.limit)));
  for (const report_table& table : text.tables) write_table(out, table);
  out("</main>\n<script type=\"application/json\" id=\"slices\">");
  write_slices(out, run, facts);
  out(fmt::format("</script>\n<script>\n{}</script>\n</body>\n</html>\n", page_script));
}

} // namespace quiesce::cli::reporting
