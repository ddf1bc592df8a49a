// A report's sentences and tables, which the terminal and the page both show. All their text is
// printable.
#pragma once

#include "tools/cli/report/analysis.hpp"

#include <optional>

namespace quiesce::cli::reporting {

/// So many names are listed, and have colours of their own on the page.
inline constexpr std::size_t listed_names = 10;

struct report_row {
  std::string name;
  std::vector<std::string> figures;
  /// It is a part of the row above.
  bool is_detail = false;
  /// The rank of a task name among the costliest.
  std::optional<std::size_t> colour{}; // NOLINT(readability-redundant-member-init)
};

struct report_table {
  std::string title;
  /// A sentence under the title, or nothing.
  std::string remark;
  report_row headings;
  std::vector<report_row> rows;
};

struct report_text {
  std::string overview;
  std::string limit;
  std::vector<report_table> tables;
};

report_text put_in_words(const trace& run, const analysis& facts);
std::string for_terminal(const report_text& text);

/// One entry for the names that are not listed.
name_cost sum_of_others(std::span<const name_cost> costs);
/// The rank of `name`, if it is one of those listed.
std::optional<std::size_t> colour_of(const analysis& facts, const std::string& name);

} // namespace quiesce::cli::reporting
