// Reads every kind of Matrix Market file, forgiving in spelling and strict in meaning.
#include "tools/io/matrix_market.hpp"

#include "base/text/text.hpp"
#include "tools/io/error.hpp"
#include "tools/io/scalar.hpp"
#include "tools/io/words.hpp"

#include <array>
#include <charconv>
#include <initializer_list>

namespace quiesce::io {
namespace {

enum class field { real, integer, complex, pattern };
enum class symmetry { general, symmetric, skew, hermitian };

constexpr std::string_view banner_example = "%%MatrixMarket matrix coordinate real general";

class matrix_market_reader final : public reader {
public:
  explicit matrix_market_reader(input text) : reader(std::move(text)) {
    read_banner();
    read_sizes();
  }

  void read(const io::shape& /*all*/, std::span<double> zeros) override { read_all(zeros); }
  void read(const io::shape& /*all*/, std::span<std::complex<double>> zeros) override {
    read_all(zeros);
  }

private:
  template <class... Values>
  [[noreturn]] void fail(fmt::format_string<Values...> pattern, Values&&... values) const {
    throw error("{}:{}: {}", name(), std::max<std::size_t>(file_.line_number(), 1),
                fmt::format(pattern, std::forward<Values>(values)...));
  }

  /// Skips blank lines and comments, and returns what follows the word MatrixMarket.
  std::string_view find_banner() {
    while (const auto line = file_.take_line()) {
      std::string_view rest = *line;
      std::string_view word = take_word(rest);
      if (word.empty()) continue;
      if (word[0] != '%') {
        fail("not a Matrix Market file: expected a header such as '{}', found {}", banner_example,
             excerpt(*line));
      }
      while (word.starts_with('%')) word.remove_prefix(1);
      if (detail::lower_case(word.empty() ? take_word(rest) : word) == "matrixmarket") return rest;
    }
    fail("the file has no header such as '{}'", banner_example);
  }

  template <class T>
  T take_keyword(std::string_view& line, std::string_view what,
                 std::initializer_list<std::pair<std::string_view, T>> choices) const {
    const std::string_view word = take_word(line);
    std::string known;
    for (const auto& [spelling, meaning] : choices) {
      if (detail::lower_case(word) == spelling) return meaning;
      known += fmt::format("{}{}", known.empty() ? "" : ", ", spelling);
    }
    if (word.empty()) fail("the header ends before the {}, which is one of: {}", what, known);
    fail("unknown {} {} in the header; it must be one of: {}", what, excerpt(word), known);
  }

  void read_banner() {
    std::string_view line = find_banner();
    shape_.vector = take_keyword<bool>(line, "object", {{"matrix", false}, {"vector", true}});
    coordinate_ = take_keyword<bool>(line, "format", {{"coordinate", true}, {"array", false}});
    field_ = take_keyword<field>(line, "field",
                                 {{"real", field::real},
                                  {"double", field::real},
                                  {"integer", field::integer},
                                  {"unsigned-integer", field::integer},
                                  {"complex", field::complex},
                                  {"pattern", field::pattern}});
    symmetry_ = take_keyword<symmetry>(line, "symmetry",
                                       {{"general", symmetry::general},
                                        {"symmetric", symmetry::symmetric},
                                        {"skew-symmetric", symmetry::skew},
                                        {"hermitian", symmetry::hermitian}});
    const std::string_view extra = take_word(line);
    if (!extra.empty() && extra[0] != '%') fail("unexpected {} after the header", excerpt(extra));
    if (field_ == field::pattern && !coordinate_) fail("a pattern needs the coordinate format");
    complex_ = field_ == field::complex;
  }

  /// Moves to the next line that has more than a comment, and splits it. False at the end.
  bool next_line() {
    while (const auto line = file_.take_line()) {
      line_ = *line;
      std::string_view rest = line_.substr(0, line_.find('%'));
      word_count_ = 0;
      for (auto word = take_word(rest); !word.empty(); word = take_word(rest), ++word_count_) {
        if (word_count_ < words_.size()) words_[word_count_] = word;
      }
      if (word_count_ > 0) return true;
    }
    return false;
  }

  void expect_words(std::size_t count, std::string_view meaning) const {
    if (word_count_ == count) return;
    fail("expected {} number{} ({}), found {} in {}{}", count, count == 1 ? "" : "s", meaning,
         word_count_, excerpt(line_), separator_advice(line_));
  }

  static std::string_view separator_advice(std::string_view text) {
    if (text.find_first_of(",;") == std::string_view::npos) return "";
    return "; write decimals with a point, not a comma, and put only spaces between numbers";
  }

  std::size_t count_at(std::size_t position, std::string_view what) const {
    const std::string_view word = words_[position];
    if (const auto count = parse_count(word)) return *count;
    const auto value = parse_real(word);
    if (value && (*value < 0 || *value > 0x1p53))
      fail("{} {} is out of range", what, excerpt(word));
    fail("{} {} is not a whole number{}", what, excerpt(word), separator_advice(word));
  }

  std::size_t index_at(std::size_t position, std::string_view what, std::size_t limit) const {
    const std::size_t index = count_at(position, what);
    if (index < 1 || index > limit) fail("{} {} is out of range 1 to {}", what, index, limit);
    return index - 1;
  }

  double real_at(std::size_t position) const {
    const std::string_view word = words_[position];
    const auto value = parse_real(word);
    if (!value) fail("{} is not a number{}", excerpt(word), separator_advice(word));
    if (std::isnan(*value)) fail("{} is NaN; every value must be finite", excerpt(word));
    if (std::isinf(*value)) {
      fail("{} is infinite in double precision; every value must be finite", excerpt(word));
    }
    if (field_ == field::integer && *value != std::floor(*value)) {
      fail("{} is not an integer, but the header says integer", excerpt(word));
    }
    return *value;
  }

  std::size_t dimensions() const { return shape_.vector ? 1 : 2; }

  void read_sizes() {
    if (!next_line()) fail("truncated: the file ends before the line of sizes");
    expect_words(dimensions() + (coordinate_ ? 1 : 0),
                 fmt::format("{}{}", shape_.vector ? "length" : "rows, columns",
                             coordinate_ ? ", entries" : ""));
    shape_.rows = count_at(0, "the number of rows");
    shape_.columns = shape_.vector ? 1 : count_at(1, "the number of columns");
    if (coordinate_) entries_ = count_at(dimensions(), "the number of entries");
    if (symmetry_ != symmetry::general && shape_.rows != shape_.columns) {
      fail("a matrix with a symmetry must be square, but this is {} x {}", shape_.rows,
           shape_.columns);
    }
  }

  template <class T> void read_all(std::span<T> a) {
    const std::size_t n = shape_.rows;
    if (!coordinate_) {
      entries_ = symmetry_ == symmetry::general ? a.size()
                 : symmetry_ == symmetry::skew  ? (a.size() - n) / 2
                                                : (a.size() + n) / 2;
    }
    read_entries(a);
    if (next_line()) {
      fail("more than the {} entries that the header announces: {}", entries_, excerpt(line_));
    }
    if (symmetry_ == symmetry::general) return;
    for_lower_triangle(n, [&](std::size_t i, std::size_t j) {
      T& below = a[i + (j * n)];
      T& above = a[j + (i * n)];
      if (i == j) return;
      if (below != T{}) {
        above = mirror(below);
      } else if (above != T{}) {
        below = mirror(above);
      }
    });
  }

  template <class T> T mirror(T value) const {
    if (symmetry_ == symmetry::skew) return -value;
    return symmetry_ == symmetry::hermitian ? conjugate(value) : value;
  }

  /// Where an array's entries for `column` start.
  std::size_t first_row(std::size_t column) const {
    if (symmetry_ == symmetry::general) return 0;
    return symmetry_ == symmetry::skew ? column + 1 : column;
  }

  /// Puts each entry where the file has it, without its mirror image.
  template <class T> void read_entries(std::span<T> a) {
    const std::size_t indices = coordinate_ ? dimensions() : 0;
    const std::size_t parts = field_ == field::pattern ? 0 : complex_ ? 2 : 1;
    std::string meaning = indices == 2 ? "row, column" : indices == 1 ? "row" : "";
    if (indices > 0 && parts > 0) meaning += ", ";
    if (parts > 0) meaning += complex_ ? "real part, imaginary part" : "value";

    std::size_t i = first_row(0);
    std::size_t j = 0;
    for (std::size_t done = 0; done < entries_; ++done) {
      if (!next_line()) fail("truncated: the file ends after {} of {} entries", done, entries_);
      expect_words(indices + parts, meaning);
      if (indices > 0) i = index_at(0, "row index", shape_.rows);
      if (indices > 1) j = index_at(1, "column index", shape_.columns);
      const double real = parts > 0 ? real_at(indices) : 1;
      add(a, i, j, from_parts<T>(real, parts > 1 ? real_at(indices + 1) : 0));
      if (!coordinate_ && ++i == shape_.rows) i = first_row(++j);
    }
  }

  template <class T> void add(std::span<T> a, std::size_t i, std::size_t j, T value) const {
    if (symmetry_ != symmetry::general && value != T{}) {
      // Rounding leaves a trace of an imaginary part on the diagonal of a computed matrix.
      constexpr double trace = 1e-14;
      if (i != j) {
        if (coordinate_ && a[j + (i * shape_.rows)] != T{}) {
          fail("entries ({0}, {1}) and ({1}, {0}) are both given, but the header says that one "
               "implies the other; keep one triangle, or say 'general'",
               i + 1, j + 1);
        }
      } else if (symmetry_ == symmetry::skew) {
        fail("the diagonal of a skew-symmetric matrix must be zero");
      } else if (symmetry_ == symmetry::hermitian &&
                 std::abs(std::imag(value)) > trace * std::abs(std::real(value))) {
        fail("the diagonal of a Hermitian matrix must be real");
      }
    }
    T& sum = a[i + (j * shape_.rows)];
    // Adding to zero would lose the sign of -0.
    sum = sum == T{} ? value : sum + value;
    if (!is_finite(sum)) fail("the entries for ({}, {}) add up to infinity", i + 1, j + 1);
  }

  bool coordinate_ = false;
  field field_ = field::real;
  symmetry symmetry_ = symmetry::general;
  std::size_t entries_ = 0;
  /// The current line, its first words and how many it has in all.
  std::string_view line_;
  std::array<std::string_view, 4> words_;
  std::size_t word_count_ = 0;
};

} // namespace

std::unique_ptr<reader> open_matrix_market(input text) {
  return std::make_unique<matrix_market_reader>(std::move(text));
}

void write_matrix_market(const byte_sink& out, const shape& size, bool complex,
                         const part_source& elements) {
  constexpr std::size_t batch = std::size_t{1} << 16U;
  std::string text = fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                                 complex ? "complex" : "real", size.rows, size.columns);
  elements([&](std::span<const double> parts) {
    for (std::size_t i = 0; i < parts.size(); ++i) {
      std::array<char, 32> digits{};
      const char* const end = std::to_chars(digits.begin(), digits.end(), parts[i]).ptr;
      text.append(digits.cbegin(), end);
      text += complex && i % 2 == 0 ? ' ' : '\n';
      if (text.size() >= batch) {
        out(text);
        text.clear();
      }
    }
  });
  out(text);
}

} // namespace quiesce::io
