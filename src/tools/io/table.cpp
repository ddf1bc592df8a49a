// Reads the rows of a table, and refuses one that can be read in two ways.
#include "tools/io/table.hpp"

#include "base/text/bytes.hpp"
#include "tools/io/cells.hpp"
#include "tools/io/error.hpp"
#include "tools/io/host_memory.hpp"
#include "tools/io/scalar.hpp"
#include "tools/io/spelling.hpp"
#include "tools/io/table_layout.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <deque>

namespace quiesce::io {
namespace {

constexpr std::string_view decimal_advice = "give --decimal point or --decimal comma";

/// The first cell that has a certain decimal mark.
struct mark_use {
  std::size_t line_number = 0;
  std::string cell;
  /// In every such cell it might be between thousands.
  bool doubtful = true;
  /// Of those cells among all, while that is so.
  std::vector<std::size_t> positions;
};

/// As R writes a header. Numbers with a decimal comma have their own reason for quotes.
bool is_all_quoted(std::string_view line) {
  const auto quotes = std::ranges::count(line, '"');
  const auto marks = std::ranges::count_if(line, [](char c) { return c == ',' || c == '.'; });
  return line.starts_with('"') && line.ends_with('"') && 2 * marks < quotes;
}

/// French has a no-break space there.
bool has_space_in_thousands(std::string_view line) {
  constexpr std::string_view digits = "0123456789";
  const std::size_t at = line.find("\xc2\xa0");
  if (at == std::string_view::npos || at == 0) return false;
  const std::string_view rest = line.substr(at + 2);
  return digits.find(line[at - 1]) != std::string_view::npos &&
         std::min(rest.find_first_not_of(digits), rest.size()) == 3;
}

class table_reader final : public reader {
public:
  table_reader(input text, const reading& how)
      : reader(std::move(text)), decimal_(how.decimal), layout_(find_layout(file_, decimal_)),
        first_line_(file_.line_number()),
        may_be_one_column_(decimal_ == 0 && layout_.separator == ',' && !layout_.named) {
    add_row(layout_.first_row);
    while (const auto line = take_row(file_)) add_row(*line);
    settle_decimal_mark();
    const bool square = shape_.rows == shape_.columns;
    if (may_be_one_column_ && (how.often_a_vector || !square)) {
      fail_at(first_line_, "{} may be two numbers, or one with a decimal comma; {}",
              excerpt(layout_.first_row), decimal_advice);
    }
    if (starts_by_counting_ && !(square && points_.cell.empty() && commas_.cell.empty())) {
      fail_at(first_line_,
              "{} may be a row, or the header that pandas writes; write its 0 as 0e0 if it is a "
              "row, and else start the line with #",
              excerpt(layout_.first_row));
    }
    if (numbers_its_rows_ && shape_.rows > 1) {
      fail_at(first_line_,
              "the first column counts the rows, and the line above has no name for it; "
              "remove the column if it is labels, and else start that line with #");
    }
    shape_.vector = shape_.columns == 1 && how.often_a_vector;
    order_ = order::by_rows;
  }

  void read(const io::shape& block, std::span<double> zeros) override { hand_out(block, zeros); }
  void read(const io::shape& block, std::span<std::complex<double>> zeros) override {
    hand_out(block, zeros);
  }

private:
  template <class... Values>
  [[noreturn]] void fail_at(std::size_t line_number, fmt::format_string<Values...> pattern,
                            Values&&... values) const {
    throw error("{}:{}: {}", name(), line_number,
                fmt::format(pattern, std::forward<Values>(values)...));
  }

  void add_row(std::string_view line) {
    if (layout_.separator == ' ' && has_space_in_thousands(line))
      fail_at(file_.line_number(), "{} may have a space between thousands; remove it",
              excerpt(line));
    split_cells(line, layout_.separator, cells_);
    if (cells_.empty()) return;
    const std::size_t margin = std::min(layout_.margin, cells_.size());
    for (std::size_t i = 0; i < margin && !layout_.labelled; ++i) {
      if (!cells_[i].empty()) fail_at(first_line_, "cell {} is empty", i + 1);
    }
    for (std::size_t i = margin; i < cells_.size(); ++i) add_cell(i);
    const std::size_t count = cells_.size() - margin;
    if (shape_.rows == 0) first_label_ = cells_[0] == "0" ? 0 : 1;
    numbers_its_rows_ =
        numbers_its_rows_ && cells_[0] == std::to_string(first_label_ + shape_.rows);
    if (shape_.rows == 1 && is_all_quoted(layout_.first_row) &&
        line.find('"') == std::string_view::npos) {
      fail_at(first_line_, "only this row is in quotes; if it is a header, start it with #");
    }
    if (shape_.rows++ == 0) {
      shape_.columns = count;
      starts_by_counting_ = count > 1 && !layout_.named;
      for (std::size_t j = 0; j < count && starts_by_counting_; ++j)
        starts_by_counting_ = cells_[margin + j] == std::to_string(j);
    } else if (count != shape_.columns) {
      fail_at(file_.line_number(), "the row has {} number{}, but line {} has {}{}", count,
              count == 1 ? "" : "s", first_line_, shape_.columns,
              may_be_one_column_ ? "; if the commas are decimal, give --decimal comma" : "");
    }
    if (may_be_one_column_) {
      may_be_one_column_ = count == 2 && margin == 0 && parse_cell(line, ',').has_value();
    }
    text_read_ += static_cast<double>(line.size());
    require_room();
  }

  void add_cell(std::size_t i) {
    const std::string& cell = cells_[i];
    const std::size_t line_number = file_.line_number();
    if (cell.empty()) fail_at(line_number, "cell {} is empty", i + 1);
    const auto number = parse_cell(cell, decimal_);
    if (!number) fail_at(line_number, "{} is not a number", excerpt(cell));
    if (!is_finite(number->value)) {
      fail_at(line_number, "{} is {}; every value must be finite", excerpt(cell),
              std::isnan(std::abs(number->value)) ? "NaN" : "infinite in double precision");
    }
    if (number->decimal != 0) {
      mark_use& use = number->decimal == '.' ? points_ : commas_;
      if (use.cell.empty()) use = {line_number, cell, true, {}};
      use.doubtful = use.doubtful && number->doubtful;
      if (use.doubtful) use.positions.push_back(real_.size());
    }
    if (number->complex && !std::exchange(complex_, true)) imaginary_.resize(real_.size());
    real_.push_back(number->value.real());
    if (complex_) imaginary_.push_back(number->value.imag());
  }

  /// The numbers are held here, and then in the matrix.
  void require_room() const {
    constexpr double longest_usual_cell = 32;
    const double held = static_cast<double>(real_.size() + imaginary_.size());
    const double unread = static_cast<double>(file_.size_on_disk().value_or(0)) - text_read_;
    const double cell = std::max(longest_usual_cell, text_read_ / held);
    // A few rows say too little of the rest.
    const double coming = held > 1e5 ? std::max(0.0, unread) / cell : 0;
    const double needed = 2 * sizeof(double) * (held + coming);
    if (needed <= room_) return;
    throw error("{}: the table needs {} or more of memory, but only {} is available", name(),
                detail::format_bytes(needed), detail::format_bytes(room_));
  }

  void settle_decimal_mark() {
    if (!points_.cell.empty() && !commas_.cell.empty()) {
      if (points_.doubtful != commas_.doubtful) {
        for (const std::size_t at : (points_.doubtful ? points_ : commas_).positions)
          real_[at] = std::round(real_[at] * 1000);
        return;
      }
      fail_at(commas_.line_number, "{} has a decimal comma, but {} in line {} has a point; {}",
              excerpt(commas_.cell), excerpt(points_.cell), points_.line_number, decimal_advice);
    }
    // Semicolons come from the countries that put points between thousands.
    const mark_use& use = commas_.cell.empty() && layout_.separator == ';' ? points_ : commas_;
    if (!use.cell.empty() && use.doubtful) {
      fail_at(use.line_number, "the mark in {} may be decimal or between thousands; {}",
              excerpt(use.cell), decimal_advice);
    }
  }

  template <class T> void hand_out(const io::shape& block, std::span<T> a) {
    const auto take = [](std::deque<double>& parts) {
      const double part = parts.front();
      parts.pop_front();
      return part;
    };
    for (std::size_t i = 0; i < block.rows; ++i) {
      for (std::size_t j = 0; j < block.columns; ++j)
        a[i + (j * block.rows)] = from_parts<T>(take(real_), complex_ ? take(imaginary_) : 0);
    }
  }

  char decimal_;
  table_layout layout_;
  std::size_t first_line_;
  /// Every line so far would also be one number with a decimal comma.
  bool may_be_one_column_;
  /// The first row is 0, 1, 2 and so on.
  bool starts_by_counting_ = false;
  /// So far, the first column may be row labels without a corner.
  bool numbers_its_rows_ = layout_.lacks_corner;
  std::size_t first_label_ = 0;
  mark_use points_;
  mark_use commas_;
  double room_ = available_memory();
  double text_read_ = 0;
  std::vector<std::string> cells_;
  std::deque<double> real_;
  std::deque<double> imaginary_;
};

/// Always with a point, so that no row can be taken for a header or a decimal comma.
void append_real(std::string& text, double value) {
  std::array<char, 32> digits{};
  const std::string_view written(digits.begin(),
                                 std::to_chars(digits.begin(), digits.end(), value).ptr);
  text += written;
  if (written.find('.') != std::string_view::npos) return;
  text.insert(text.size() - written.size() + std::min(written.find('e'), written.size()), ".0");
}

} // namespace

std::unique_ptr<reader> open_table(input text, const reading& how) {
  return std::make_unique<table_reader>(std::move(text), how);
}

void write_csv(const byte_sink& out, const shape& size, bool complex, const part_source& elements) {
  constexpr std::size_t batch = std::size_t{1} << 16U;
  std::string text;
  std::size_t done = 0;
  elements([&](std::span<const double> parts) {
    for (std::size_t i = 0; i < parts.size(); ++i) {
      append_real(text, parts[i]);
      if (complex) {
        if (!std::signbit(parts[++i])) text += '+';
        append_real(text, parts[i]);
        text += 'j';
      }
      text += ++done % size.columns == 0 ? '\n' : ',';
      if (text.size() >= batch) out(std::exchange(text, {}));
    }
  });
  out(text);
}

} // namespace quiesce::io
