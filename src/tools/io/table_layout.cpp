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

  bool has_no_mark(std::size_t i) const {
    return cells_[i].find_first_of(".,") == std::string::npos;
  }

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
  /// Each cell may be a number that is missing or spoilt, such as NA or 5%.
  bool is_like_values() const {
    constexpr std::array<std::string_view, 7> missing{"", "na", "n/a", "null", "none", "-", "?"};
    return std::ranges::all_of(cells_, [&](const std::string& cell) {
      return starts_like_a_number(cell) || cell.starts_with('#') ||
             std::ranges::count(missing, detail::lower_case(cell)) > 0;
    });
  }
  /// Why it is no row of numbers.
  std::string flaw() const {
    if (counts_columns()) return "cell 1 is empty";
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
std::optional<table_layout> try_separator(std::string_view line, char separator,
                                          const trial_row& row, const trial_row& header) {
  const bool named = header.size() == row.size();
  // R quotes the labels and not the numbers.
  const bool quotes_label = line.starts_with('"') && std::ranges::count(line, '"') == 2 &&
                            row.size() > 1 && row.has_no_mark(0);
  const bool labelled = (named && header.margin() == row.margin() + 1) || quotes_label;
  const std::size_t margin = row.margin() + (labelled ? 1 : 0);
  if (!row.is_numbers_from(margin)) return {};
  return table_layout{separator,
                      margin,
                      labelled,
                      named || labelled,
                      !labelled && header.size() > 0 && header.size() + 1 == row.size(),
                      std::string(line)};
}

/// Such as #N/A, #DIV/0! or the ### of a narrow column. None of them starts a comment.
bool is_spreadsheet_error(std::string_view word) {
  const std::string_view cell = word.substr(0, word.find_first_of(",;|"));
  if (cell.find_first_not_of('#') == std::string_view::npos)
    return cell.size() > 1 && cell.size() < word.size();
  return cell == "#N/A" || cell == "#NV" || cell.ends_with('!') || cell.ends_with('?');
}

/// A row with a typing error must not pass for a title, nor a column without values go unseen.
void require_title(const input& text, const title& line, const table_layout& layout, char decimal) {
  const trial_row row(line.text, layout.separator, decimal);
  const trial_row first(layout.first_row, layout.separator, decimal);
  const bool adjoins = line.line_number + 1 == text.line_number();
  const std::size_t numbers = row.numbers_from(0);
  if (row.counts_columns() && layout.labelled) return;
  const bool as_wide = row.size() == first.size();
  if (adjoins && numbers == 0 && layout.separator != ' ') {
    if (row.size() > first.size() || (as_wide && row.margin() < first.margin())) {
      throw error("{}:{}: cell {} is empty, though the header names it", text.name(),
                  text.line_number(), 1 + (as_wide ? row.margin() : first.size()));
    }
    if (as_wide && row.margin() > first.margin() + 1) {
      throw error("{}:{}: the first {} columns have no names; remove them if they are labels",
                  text.name(), line.line_number, row.margin());
    }
  }
  const bool is_like_a_row = as_wide || (adjoins && first.size() == 1) || 2 * numbers > row.size();
  if (numbers == 0 ? !as_wide || !row.is_like_values()
                   : !is_like_a_row && !row.is_number(row.margin()))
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
      const trial_row row(*line, separator, decimal);
      const trial_row header(above, separator, decimal);
      if (row.counts_columns() && header.size() != row.size()) break;
      auto layout = try_separator(*line, separator, row, header);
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
