// A file's bytes one at a time, for the JSON parser, and the line that they have reached.
#pragma once

#include "tools/io/input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

namespace quiesce::cli::reporting {

class byte_cursor {
public:
  explicit byte_cursor(io::input file) : file_(std::move(file)) { refill(); }

  /// All copies move together. A default one is the end.
  struct iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = char;

    char operator*() const noexcept { return of->block_[of->used_]; }
    iterator& operator++() {
      if (++of->used_ == of->block_.size()) of->refill();
      return *this;
    }
    bool operator==(const iterator&) const noexcept { return of->at_end(); }

    byte_cursor* of = nullptr;
  };

  bool at_end() const noexcept { return block_.empty(); }
  /// Such as "run.json:3".
  std::string position() const {
    const auto within = std::ranges::count(block_.substr(0, used_ - (used_ > 0 ? 1 : 0)), '\n');
    return fmt::format("{}:{}", file_.name(), line_ + within);
  }

private:
  void refill() {
    line_ += std::ranges::count(block_, '\n');
    block_ = file_.take(std::size_t{1} << 16U);
    used_ = 0;
  }

  io::input file_;
  std::string_view block_;
  std::size_t used_ = 0;
  std::ptrdiff_t line_ = 1;
};

} // namespace quiesce::cli::reporting
