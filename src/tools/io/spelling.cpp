#include "tools/io/spelling.hpp"

#include "tools/io/words.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace quiesce::io {
namespace {

char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

/// Whether `mark` is between the thousands of a whole number.
bool is_grouped(std::string_view whole, char mark) {
  if (whole.starts_with('-') || whole.starts_with('+')) whole.remove_prefix(1);
  if (whole.size() < 5 || whole.size() % 4 == 0 || whole.starts_with('0')) return false;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    const bool is_digit = whole[i] >= '0' && whole[i] <= '9';
    if ((whole.size() - i) % 4 == 0 ? whole[i] != mark : !is_digit) return false;
  }
  return true;
}

std::optional<spelt_number> parse_part(std::string_view text, char given) {
  const auto number = [](std::optional<double> value, char decimal, bool doubtful) {
    return value ? std::optional<spelt_number>({*value, false, decimal, doubtful}) : std::nullopt;
  };
  const auto last =
      std::find_if(text.rbegin(), text.rend(), [](char c) { return c == '.' || c == ','; });
  if (last == text.rend()) return number(parse_real(text), 0, false);
  const bool repeated = std::ranges::count(text, *last) > 1;
  const char decimal = given != 0 ? given : repeated ? other_mark(*last) : *last;
  const bool doubtful = given == 0 && !repeated && is_grouped(text, decimal);
  if (decimal == '.' && text.find(',') == std::string_view::npos)
    return number(parse_real(text), decimal, doubtful);

  const char between = other_mark(decimal);
  const std::size_t point = std::min(text.find(decimal), text.size());
  if (text.find(between, point) != std::string_view::npos) return {};
  if (text.find(between) < point && !is_grouped(text.substr(0, point), between)) return {};
  std::string plain(text);
  std::erase(plain, between);
  std::ranges::replace(plain, decimal, '.');
  return number(parse_real(plain), decimal, doubtful);
}

/// Where the imaginary part starts: at the last sign that is not an exponent's.
std::size_t start_of_imaginary(std::string_view text) {
  for (std::size_t i = text.size(); i-- > 1;) {
    if ((text[i] == '+' || text[i] == '-') && text[i - 1] != 'e' && text[i - 1] != 'E') return i;
  }
  return 0;
}

} // namespace

std::optional<spelt_number> parse_cell(std::string_view cell, char decimal) {
  // Around a real number, brackets are an accountant's minus.
  if (cell.starts_with('(') && cell.ends_with("j)")) cell = cell.substr(1, cell.size() - 2);
  if (!cell.ends_with('j') && !cell.ends_with('i')) return parse_part(cell, decimal);
  cell.remove_suffix(1);
  const std::size_t cut = start_of_imaginary(cell);
  auto number = cut == 0 ? spelt_number{} : parse_part(cell.substr(0, cut), decimal);
  const auto imaginary = parse_part(cell.substr(cut), decimal);
  if (!number || !imaginary) return {};
  if (number->decimal == 0) number->decimal = imaginary->decimal;
  if (imaginary->decimal != 0 && imaginary->decimal != number->decimal) return {};
  return spelt_number{{number->value.real(), imaginary->value.real()}, true, number->decimal};
}

bool starts_like_a_number(std::string_view cell) {
  using namespace std::string_view_literals;
  constexpr std::array signs{"("sv,  "$"sv,  "+"sv,  "-"sv, "."sv, "−"sv, "–"sv,
                             "－"sv, "＋"sv, "．"sv, "€"sv, "£"sv, "¥"sv};
  constexpr std::array zeros{"0"sv, "０"sv, "٠"sv, "۰"sv, "०"sv, "০"sv, "๐"sv};
  const auto leads = [&cell](std::string_view sign) { return cell.starts_with(sign); };
  while (std::ranges::any_of(signs, leads))
    cell.remove_prefix(std::ranges::find_if(signs, leads)->size());
  // A script's ten digits differ only in the last byte of their UTF-8.
  return std::ranges::any_of(zeros, [cell](std::string_view zero) {
    const std::size_t last = zero.size() - 1;
    return cell.size() > last && cell.starts_with(zero.substr(0, last)) &&
           static_cast<unsigned char>(cell[last] - zero[last]) < 10;
  });
}

} // namespace quiesce::io
