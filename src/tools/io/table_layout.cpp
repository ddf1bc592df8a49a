#include "tools/io/table_layout.hpp"

#include "base/text/text.hpp"
#include "tools/io/cells.hpp"
#include "tools/io/error.hpp"
#include "tools/io/spelling.hpp"
#include "tools/io/words.hpp"

#include <algorithm>
#include <array>

namespace quiesce::io {
namespace {

constexpr std::size_t most_titles = 100;

struct title {
  std::size_t line_number;
  std::string text;
};

/// A line, cut at one separator.
class trial_row {
public:
  trial_row(std::string_view line, char separator, char decimal) : decimal_(decimal) {
    split_cells(line, separator, cells_);
    while (margin_ < cells_.size() && cells_[margin_].empty()) ++margin_;
  }

  std::size_t size() const { return cells_.size(); }
  std::size_t margin() const { return margin_; }
  bool is_number(std::size_t i) const { return parse_cell(cells_[i], decimal_).has_value(); }

  std::size_t numbers_from(std::size_t first) const {
    std::size_t count = 0;
    for (std::size_t i = first; i < size(); ++i) count += is_number(i) ? 1 : 0;
    return count;
  }
  bool is_numbers_from(std::size_t first) const {
    return first < size() && numbers_from(first) == size() - first;
  }
  /// pandas calls the columns 0, 1, 2 and so on, after an empty corner.
  bool counts_columns() const {
    for (std::size_t i = 1; i < size(); ++i) {
      if (cells_[i] != std::to_string(i - 1)) return false;
    }
    return margin_ == 1 && size() > 1;
  }
  /// Why it is no row of numbers.
  std::string flaw() const {
    std::size_t i = margin_;
    while (i + 1 < size() && is_number(i)) ++i;
    return cells_[i].empty() ? fmt::format("cell {} is empty", i + 1)
                             : excerpt(cells_[i]) + " is not a number";
  }

private:
  std::vector<std::string> cells_;
  std::size_t margin_ = 0;
  char decimal_;
};

/// The layout, if `line` is a row of numbers with that separator.
std::optional<table_layout> try_separator(std::string_view line, std::string_view above,
                                          char separator, char decimal) {
  const trial_row row(line, separator, decimal);
  const trial_row header(above, separator, decimal);
  if (row.counts_columns() && above.empty()) return {};
  const bool named = header.size() == row.size();
  const bool has_corner = named && header.margin() == row.margin() + 1;
  // R's write.table quotes the labels, and leaves the corner out.
  const bool lacks_corner = header.size() + 1 == row.size() && above.starts_with('"') &&
                            line.starts_with('"') && !line.ends_with('"');
  const bool labelled = has_corner || lacks_corner;
  const std::size_t margin = row.margin() + (labelled ? 1 : 0);
  if (!row.is_numbers_from(margin)) return {};
  return table_layout{separator, margin, labelled, named || labelled, std::string(line)};
}

/// Such as #N/A, #DIV/0! or the ### of a narrow column. None of them starts a comment.
bool is_spreadsheet_error(std::string_view word) {
  const std::string_view cell = word.substr(0, word.find_first_of(",;|"));
  if (cell.find_first_not_of('#') == std::string_view::npos)
    return cell.size() > 1 && cell.size() < word.size();
  return cell == "#N/A" || cell.ends_with('!') || cell.ends_with('?');
}

/// In a table of one column, a spoilt first value looks much like a header.
bool may_be_a_value(std::string_view line) {
  constexpr std::array<std::string_view, 6> missing{"na", "n/a", "null", "none", "-", "?"};
  return line.starts_with('#') ||
         std::ranges::count(missing, detail::lower_case(detail::trimmed(line))) > 0;
}

/// A row with a typing error must not pass for a title.
void require_title(const input& text, const title& line, const table_layout& layout, char decimal) {
  const trial_row row(line.text, layout.separator, decimal);
  const std::size_t width = trial_row(layout.first_row, layout.separator, decimal).size();
  const bool adjoins = line.line_number + 1 == text.line_number();
  const std::size_t numbers = row.numbers_from(0);
  if (adjoins && numbers == 0 && layout.separator != ' ' && row.size() > width) {
    throw error("{}:{}: cell {} is empty, though the header names it", text.name(),
                text.line_number(), width + 1);
  }
  const bool heads_a_column = adjoins && width == 1;
  const bool is_like_a_row = row.size() == width || heads_a_column || 2 * numbers > row.size();
  if (numbers == 0 ? !heads_a_column || !may_be_a_value(line.text)
                   : row.counts_columns() || (!is_like_a_row && !row.is_number(row.margin())))
    return;
  throw error("{}:{}: {}; if the line is a title or a header, start it with #", text.name(),
              line.line_number, row.flaw());
}

/// Octave's text files keep their structure in comments.
void require_plain_table(const input& text, std::string_view comment) {
  constexpr std::string_view type = "# type: ";
  if (!comment.starts_with(type)) return;
  const std::string_view kind = comment.substr(type.size());
  if (kind == "matrix" || kind == "float matrix" || kind == "scalar" || kind == "bool matrix") {
    if (text.line_number() <= 3) return;
  }
  throw error("{}:{}: Octave's text is read only for one plain matrix; use save -v7", text.name(),
              text.line_number());
}

} // namespace

std::optional<std::string_view> take_row(input& text) {
  while (const auto line = text.take_line()) {
    std::string_view rest = *line;
    const std::string_view word = take_word(rest);
    if (word.starts_with('#') && !is_spreadsheet_error(word)) {
      require_plain_table(text, *line);
    } else if (*line == R"("")") {
      throw error("{}:{}: cell 1 is empty", text.name(), text.line_number());
    } else if (!word.empty() && line->find_first_not_of(",;|\t \"") != std::string_view::npos) {
      return line->substr(0, line->find(" # "));
    }
  }
  return {};
}

table_layout find_layout(input& text, char decimal) {
  std::vector<title> titles;
  while (titles.size() <= most_titles) {
    const auto line = take_row(text);
    if (!line) break;
    if (detail::lower_case(line->substr(0, 20)).find("matrixmarket") != std::string::npos) {
      throw error("{}:{}: only comments may come before a Matrix Market header", text.name(),
                  text.line_number());
    }
    // Where commas are decimal, they separate only cells that are in quotes.
    const bool by_commas = decimal != ',' || line->find('"') != std::string_view::npos;
    const std::string_view above = titles.empty() ? std::string_view() : titles.back().text;
    for (const char separator : std::string_view(";|,\t ")) {
      if (separator != ' ' && line->find(separator) == std::string_view::npos) continue;
      if (separator == ',' && !by_commas) continue;
      auto layout = try_separator(*line, above, separator, decimal);
      if (!layout) continue;
      for (const title& each : titles) require_title(text, each, *layout, decimal);
      return std::move(*layout);
    }
    titles.push_back({text.line_number(), std::string(*line)});
  }
  if (titles.empty()) throw error("{}: the file has no numbers", text.name());
  throw error("{}: this is no matrix format that is read, or a table with text in every row, such "
              "as {} in line {}; remove any column of text",
              text.name(), excerpt(titles.back().text), titles.back().line_number);
}

} // namespace quiesce::io
