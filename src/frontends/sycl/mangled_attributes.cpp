// Reads a kernel's attributes out of the type of its call operator, as g++ mangles it. By the
// Itanium ABI that is `M`, the class, each attribute as `U7regparmI` with its argument, and the
// function's type.
#include "base/text/demangle.hpp"
#include <sycl/detail/kernel/attributes.hpp>

#include <fmt/format.h>

#include <charconv>
#include <optional>
#include <string>

namespace sycl::detail {
namespace {

using quiesce::detail::demangled;

using maybe_number = std::optional<std::int64_t>;

bool skip(std::string_view& text, std::string_view start) noexcept {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

maybe_number take_number(std::string_view& text, int base = 10) noexcept {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc()) return std::nullopt;
  text = {end, text.end()};
  return value;
}

/// A pack is one parameter, but a demangled name lists its elements like any other arguments. So
/// each pack, which a `J` opens, gets `attribute_mark` as a first element.
std::string with_packs_marked(const std::string& type) {
  std::string marked;
  for (std::size_t at = 0; at < type.size(); ++at) {
    marked += type[at];
    // Only an identifier can have a `$` in place of its `J`.
    if (type[at] == 'J' && !demangled(std::string(type).replace(at, 1, "$")))
      marked += fmt::format("Li{}E", attribute_mark);
  }
  return marked;
}

/// The arguments of the templates that a class is, or is local to.
class template_arguments {
public:
  explicit template_arguments(std::string_view name) {
    std::size_t start = 0;
    std::size_t index = 0;
    std::string open;
    for (std::size_t at = 0; at < name.size(); ++at) {
      const char each = name[at];
      if (open == "<" && (each == ',' || each == '>')) {
        add(index++, name.substr(start, at - start));
        start = at + 2;
      }
      if (each == '<' && open.empty()) std::tie(start, index) = std::pair(at + 1, 0);
      if (each == '<' || each == '(' || each == '{') open += each;
      if ((each == '>' || each == ')' || each == '}') && !open.empty()) open.pop_back();
    }
    if (!open.empty()) first_unsure_ = 0; // It has a name such as `operator<`.
  }

  /// A mangled parameter has its index, but not its template: the candidates have to agree.
  maybe_number at(std::size_t index) const {
    if (index >= first_unsure_) return std::nullopt;
    maybe_number only;
    for (const auto& [place, value] : numbers_) {
      if (place != index) continue;
      if (only && *only != value) return std::nullopt;
      only = value;
    }
    return only;
  }

private:
  /// Such as `16`, `16ul`, `(short)16` or `true`.
  void add(std::size_t index, std::string_view text) {
    if (text.starts_with('(')) text.remove_prefix(text.rfind(')') + 1);
    const maybe_number value = text == "true" ? 1 : text == "false" ? 0 : take_number(text);
    if (value == attribute_mark) first_unsure_ = std::min(first_unsure_, index);
    if (value) numbers_.emplace_back(index, *value);
  }

  std::vector<std::pair<std::size_t, std::int64_t>> numbers_;
  /// From a pack on, an argument's place is not its parameter's index.
  std::size_t first_unsure_ = SIZE_MAX;
};

maybe_number apply_operator(std::string_view code, std::int64_t a, std::int64_t b) noexcept {
  std::int64_t result = 0;
  if (code == "pl" && !__builtin_add_overflow(a, b, &result)) return result;
  if (code == "mi" && !__builtin_sub_overflow(a, b, &result)) return result;
  if (code == "ml" && !__builtin_mul_overflow(a, b, &result)) return result;
  if (code == "dv" && b > 0) return a / b;
  if (code == "rm" && b > 0) return a % b;
  if (code == "ls" && b >= 0 && b < 32) return a << b;
  if (code == "rs" && b >= 0 && b < 32) return a >> b;
  if (code == "eq") return a == b;
  if (code == "ne") return a != b;
  if (code == "lt") return a < b;
  if (code == "le") return a <= b;
  if (code == "gt") return a > b;
  if (code == "ge") return a >= b;
  return std::nullopt;
}

/// After the `L`: a built-in type, `aspect` or a substitution for it, then the value.
maybe_number take_literal(std::string_view& text) noexcept {
  const auto skip_substitution = [&] {
    if (!skip(text, "S")) return false;
    take_number(text, 36);
    return skip(text, "_");
  };
  if (skip(text, "N")) {
    if (!(skip(text, "4sycl") || skip_substitution()) || !skip(text, "6aspectE")) return {};
  } else if (!skip_substitution()) {
    if (text.find_first_of("bahstijlmxy") != 0) return std::nullopt;
    text.remove_prefix(1);
  }
  const maybe_number value = take_number(text);
  return skip(text, "E") ? value : std::nullopt;
}

/// Evaluates the expression that the text starts with, if that is arithmetic on literals and
/// template parameters.
maybe_number take_expression(std::string_view& text, const template_arguments& arguments) {
  if (skip(text, "L")) return take_literal(text);
  if (skip(text, "T")) {
    const std::int64_t index = take_number(text).value_or(-1) + 1;
    return skip(text, "_") ? arguments.at(static_cast<std::size_t>(index)) : std::nullopt;
  }
  const std::string_view code = text.substr(0, 2);
  text.remove_prefix(code.size());
  if (code == "cv" || code == "sc") {
    if (text.find_first_of("stijlmxy") != 0) return std::nullopt;
    text.remove_prefix(1);
    return take_expression(text, arguments);
  }
  if (code != "qu" && !apply_operator(code, 1, 1)) return std::nullopt;
  const maybe_number first = take_expression(text, arguments);
  const maybe_number second = first ? take_expression(text, arguments) : std::nullopt;
  if (!second) return std::nullopt;
  if (code != "qu") return apply_operator(code, *first, *second);
  const maybe_number third = take_expression(text, arguments);
  return third && *first != 0 ? second : third;
}

/// For the arguments of a call of `attribute_code` that g++ has not evaluated.
std::optional<std::uint64_t> evaluated(attribute_kind kind, std::string_view text,
                                       const template_arguments& arguments) {
  std::vector<std::uint64_t> values;
  while (!text.starts_with('E')) {
    const maybe_number value = take_expression(text, arguments);
    if (!value) return std::nullopt;
    values.push_back(static_cast<std::uint64_t>(*value));
  }
  return pack_attribute(kind, values);
}

/// 0 if the attribute is not one of ours, or cannot be read.
std::uint64_t code_in(std::string_view attribute, const std::string& mangled_class) {
  if (skip(attribute, "Lln")) return static_cast<std::uint64_t>(take_number(attribute).value_or(0));
  if (!attribute.starts_with('X')) return 0;
  using enum attribute_kind;
  for (const auto& [kind, name] : {std::pair(work_group, "reqd_work_group_size"),
                                   {sub_group, "reqd_sub_group_size"},
                                   {aspects, "device_has"}}) {
    const std::string mark = fmt::format("Li{}E", attribute_mark + static_cast<int>(kind));
    const std::size_t at = attribute.find(mark);
    if (at == std::string_view::npos) continue;
    const template_arguments arguments(demangled(with_packs_marked(mangled_class)).value_or(""));
    if (const auto code = evaluated(kind, attribute.substr(at + mark.size()), arguments))
      return *code;
    fmt::print(stderr,
               "quiesce: {} of the kernel {} is not checked, because g++ does not evaluate it in a "
               "template; give its values as template parameters, ahead of any pack\n",
               name, demangled(mangled_class).value_or(mangled_class));
    return 0;
  }
  const std::size_t folded = attribute.find("ILm");
  if (folded == std::string_view::npos) return 0;
  attribute.remove_prefix(folded + 3);
  return static_cast<std::uint64_t>(take_number(attribute).value_or(0));
}

} // namespace

void kernel_attributes::add_mangled(const char* type) {
  constexpr std::string_view opening = "U7regparmI";
  std::string_view rest = type;
  const std::size_t first = rest.find(opening);
  if (first == std::string_view::npos) return;
  const std::size_t member = rest.find('M', 0) + 1;
  const std::string mangled_class(member <= first ? rest.substr(member, first - member) : "");
  for (rest.remove_prefix(first); skip(rest, opening);) {
    const std::string_view attribute = rest.substr(0, rest.find(opening));
    add(code_in(attribute, mangled_class));
    rest.remove_prefix(attribute.size());
  }
}

} // namespace sycl::detail
