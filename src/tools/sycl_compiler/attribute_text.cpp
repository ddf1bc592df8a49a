#include "tools/sycl_compiler/attribute_text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <vector>

namespace quiesce::wrapper {
namespace {

using text = std::string_view;

/// In the order of `attribute_kind`.
constexpr std::array<text, 3> attribute_names{"reqd_work_group_size", "reqd_sub_group_size",
                                              "device_has"};

bool is_in_word(char each) {
  return std::isalnum(static_cast<unsigned char>(each)) != 0 || each == '_';
}

/// The length of the word, number or literal that the text starts with; else of its punctuation.
std::size_t token_length(text rest) {
  const auto end_of = [&](std::size_t found, std::size_t more) {
    return found == text::npos ? rest.size() : found + more;
  };
  std::size_t at = 0;
  const bool is_number = std::isdigit(static_cast<unsigned char>(rest.front())) != 0;
  while (at < rest.size() && (is_in_word(rest[at]) || (is_number && rest[at] == '\''))) ++at;
  if (at > 0 && rest.substr(at - 1).starts_with("R\"")) {
    const std::string last = ')' + std::string(rest.substr(at + 1, rest.find('(') - at - 1)) + '"';
    return end_of(rest.find(last), last.size());
  }
  if (at > 0) return at;
  if (rest.front() != '"' && rest.front() != '\'') return rest.starts_with("::") ? 2 : 1;
  for (at = 1; at < rest.size() && rest[at] != rest.front() && rest[at] != '\n'; ++at) {
    if (rest[at] == '\\') ++at;
  }
  return at < rest.size() && rest[at] == rest.front() ? at + 1 : std::min(at, rest.size());
}

/// Comments are left out. A directive starts with the token `#` and ends with a newline.
std::vector<text> tokens_in(text rest) {
  std::vector<text> all;
  for (bool in_directive = false; !rest.empty();) {
    std::size_t length = 1;
    if (rest.starts_with("//")) {
      length = rest.find('\n');
    } else if (rest.starts_with("/*")) {
      length = std::min(rest.find("*/", 2), rest.size()) + 2;
    } else if (rest.starts_with("\\\n") || rest.starts_with("\\\r\n")) {
      length = rest.find('\n') + 1;
    } else if (std::isspace(static_cast<unsigned char>(rest.front())) == 0 ||
               (rest.front() == '\n' && in_directive)) {
      length = token_length(rest);
      all.push_back(rest.substr(0, length));
      in_directive = all.back() == "#" || (in_directive && all.back() != "\n");
    }
    rest.remove_prefix(std::min(length, rest.size()));
  }
  return all;
}

class token_list {
public:
  using index = std::ptrdiff_t;

  explicit token_list(text source) : all_(tokens_in(source)) {}

  index size() const { return std::ssize(all_); }
  /// Empty beyond either end.
  text operator[](index at) const {
    return at >= 0 && at < size() ? all_[static_cast<std::size_t>(at)] : text();
  }

  /// The bracket that pairs with this one; -1 if a directive comes first.
  index partner(index at) const {
    constexpr text brackets = "([<>])";
    const text own = (*this)[at];
    const std::size_t kind = brackets.find(own);
    const text other = brackets.substr(brackets.size() - 1 - kind, 1);
    for (index depth = 0; !ends_search(at); at += kind < 3 ? 1 : -1) {
      depth += (*this)[at] == own ? 1 : (*this)[at] == other ? -1 : 0;
      if (depth == 0) return at;
    }
    return -1;
  }

  /// The first bracket of the `[[ ]]` around the token; -1 if there is none.
  index attribute_list(index at) const {
    for (; !ends_search(at) && !is_one_of(at, {";", "{", "}", "(", "]"}); --at) {
      if ((*this)[at] == "[") return (*this)[at - 1] == "[" ? at - 1 : -1;
      if ((*this)[at] == ")") at = partner(at);
    }
    return -1;
  }

  /// The first token of the lambda that an attribute list is in; -1 if it is in none.
  index lambda_with(index list) const {
    index at = before_specifiers(list - 1);
    if ((*this)[at] == ")") at = before_specifiers(partner(at) - 1);
    if ((*this)[at] == ">") at = partner(at) - 1;
    if ((*this)[at] != "]") return -1;
    at = partner(at);
    return (*this)[at - 1] == "operator" ? -1 : at;
  }

  /// The first token of a call operator's declaration in its class; -1 for any other declaration.
  index call_operator_with(index list) const {
    index first = list;
    for (; !ends_search(first - 1) && !is_one_of(first - 1, {";", "{", "}", ":"}); --first) {
      if ((*this)[first - 1] == ")") first = partner(first - 1) + 1;
    }
    if (first <= 0 || (*this)[first - 1] == "#") return -1;
    for (index at = first; at < size() && !is_one_of(at, {";", "{"}); ++at) {
      if ((*this)[at] == "operator")
        return (*this)[at + 1] == "(" && (*this)[at - 1] != "::" ? first : -1;
    }
    return -1;
  }

private:
  bool is_one_of(index at, std::initializer_list<text> wanted) const {
    return std::ranges::count(wanted, (*this)[at]) > 0;
  }
  bool ends_search(index at) const { return is_one_of(at, {"", "#", "\n"}); }

  /// Steps back over attributes, and the words that may follow a lambda's parameters.
  index before_specifiers(index at) const {
    for (;;) {
      const index opening = is_one_of(at, {")", "]"}) ? partner(at) : -1;
      if (is_one_of(at, {"mutable", "constexpr", "noexcept"})) {
        --at;
      } else if ((*this)[opening] == "[" && (*this)[opening + 1] == "[") {
        at = opening - 1;
      } else if (is_one_of(opening - 1, {"noexcept", "__attribute__"})) {
        at = opening - 2;
      } else {
        return at;
      }
    }
  }

  std::vector<text> all_;
};

/// A lambda or a call operator.
struct target {
  bool is_lambda = false;
  std::string codes;
};

/// On one line.
std::string joined(const token_list& tokens, token_list::index first, token_list::index end) {
  std::string line;
  for (auto at = first; at < end; ++at) {
    if (at > first && tokens[at - 1].end() != tokens[at].begin()) line += ' ';
    line += tokens[at];
  }
  return line;
}

} // namespace

std::string with_visible_attributes(std::string source) {
  if (std::ranges::none_of(attribute_names,
                           [&](text each) { return source.find(each) != text::npos; }))
    return source;
  const token_list tokens(source);
  const auto offset_of = [&](text token) {
    return static_cast<std::size_t>(token.data() - source.data());
  };
  std::map<std::size_t, target, std::greater<>> by_offset;
  for (token_list::index at = 0; at < tokens.size(); ++at) {
    const auto* const name = std::ranges::find(attribute_names, tokens[at]);
    if (name == attribute_names.end() || tokens[at + 1] != "(") continue;
    const auto list = tokens.attribute_list(at);
    const auto end = tokens.partner(at + 1);
    if (list < 0 || end < 0) continue;
    const auto lambda = tokens.lambda_with(list);
    const auto first = lambda >= 0 ? lambda : tokens.call_operator_with(list);
    if (first < 0) continue;

    target& owner = by_offset[offset_of(tokens[first])];
    owner.is_lambda = lambda >= 0;
    owner.codes += std::string(owner.codes.empty() ? "" : ", ") +
                   "::sycl::detail::attribute_code(::sycl::detail::attribute_mark + " +
                   std::to_string(name - attribute_names.begin() + 1) + (end > at + 2 ? ", " : "") +
                   joined(tokens, at + 2, end) + ')';
    source[offset_of(tokens[at])] = 'X'; // No macro has that name, and clang ignores it.
  }
  for (const auto& [offset, each] : by_offset) {
    const std::string type = " ::sycl::detail::with_attributes<" + each.codes + '>';
    // The parameter tells apart the declarations for several call operators.
    source.insert(offset, each.is_lambda ? type + "() * "
                                         : "static" + type + " quiesce_attributes(char (*)[" +
                                               std::to_string(offset) + "] = nullptr); ");
  }
  return source;
}

} // namespace quiesce::wrapper
