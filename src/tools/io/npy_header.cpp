// Parses as much of Python's syntax as the header of a plain array uses.
#include "tools/io/npy_header.hpp"

#include "tools/io/error.hpp"
#include "tools/io/npy.hpp"

#include <charconv>

namespace quiesce::io {
namespace {

class dictionary_parser {
public:
  dictionary_parser(std::string_view name, std::string_view text) : name_(name), rest_(text) {}

  npy_header parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<std::vector<std::size_t>> extents;
    expect("{");
    items_until("}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) throw error("{}: it holds a structured array, not plain numbers", name_);
        descr = string();
      } else if (key == "fortran_order") {
        fortran_order = accept("True");
        if (!*fortran_order && !accept("False")) fail("True or False");
      } else if (key == "shape") {
        expect("(");
        extents.emplace();
        items_until(")", [&] { extents->push_back(integer()); });
      } else {
        throw error("{}: bad .npy header: unknown key {}", name_, excerpt(key));
      }
    });
    skip_blanks();
    if (!rest_.empty()) fail("its end");
    if (!descr || !fortran_order || !extents) {
      throw error("{}: bad .npy header: it lacks '{}'", name_,
                  !descr     ? "descr"
                  : !extents ? "shape"
                             : "fortran_order");
    }
    return {std::string(*descr), *fortran_order, std::move(*extents)};
  }

private:
  [[noreturn]] void fail(std::string_view expected) const {
    throw error("{}: bad .npy header: expected {} at {}", name_, expected, excerpt(rest_));
  }

  void skip_blanks() {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n")));
  }

  bool accept(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(excerpt(token));
  }

  template <class Item> void items_until(std::string_view close, Item item) {
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view string() {
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const std::size_t length = rest_.find(quote);
    if (quote == '\0' || length == std::string_view::npos) fail("a string");
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return text;
  }

  std::size_t integer() {
    std::size_t value = 0;
    const auto [end, status] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (status != std::errc{}) fail("a size from 0 to 2^64 - 1");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    accept("L"); // Python 2 wrote this after a long integer.
    return value;
  }

  std::string_view name_;
  std::string_view rest_;
};

} // namespace

npy_header read_npy_header(input& file) {
  const auto take = [&](std::size_t count) {
    const std::string_view bytes = file.take(count);
    if (bytes.size() < count) throw error("{}: truncated: it ends in the .npy header", file.name());
    return bytes;
  };
  const auto take_number = [&](std::size_t count) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < count; ++i) {
      value |= std::size_t{static_cast<unsigned char>(take(1)[0])} << (8 * i);
    }
    return value;
  };
  take(npy_magic.size());
  const std::size_t major = take_number(1);
  const std::size_t minor = take_number(1);
  if (major < 1 || major > 3 || minor != 0) {
    throw error("{}: .npy version {}.{} is not supported, only 1.0, 2.0 and 3.0", file.name(),
                major, minor);
  }
  constexpr std::size_t longest = std::size_t{1} << 20U;
  const std::size_t length = take_number(major == 1 ? 2 : 4);
  if (length > longest) {
    throw error("{}: bad .npy header: it claims to be {} bytes long", file.name(), length);
  }
  return dictionary_parser(file.name(), take(length)).parse();
}

} // namespace quiesce::io
