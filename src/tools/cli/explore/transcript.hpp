// What is remembered of a stream of any length, in bounded memory, to compare it and to show it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quiesce::cli {

class transcript {
public:
  /// The first line that differs, from 1, and that line of each side, ready to print.
  struct difference {
    std::size_t line = 0;
    std::string ours;
    std::string theirs;
  };

  /// Keeps the first `head_limit` bytes, a digest of the rest, and the last few thousand. With a
  /// limit of 0 it can be shown but not compared.
  explicit transcript(std::size_t head_limit) : head_limit_(head_limit) {}

  void append(std::string_view bytes);

  /// Both must have the same limit.
  bool same_as(const transcript& other) const;
  /// Nothing if no difference shows in the heads.
  std::optional<difference> first_difference(const transcript& other) const;
  /// At most `count`, escaped, after a line of dots if there was more.
  std::vector<std::string> last_lines(std::size_t count) const;

private:
  std::string show_line(std::size_t start, std::size_t focus) const;

  std::size_t head_limit_;
  std::string head_;
  std::string tail_;
  std::uint64_t size_ = 0;
  /// FNV-1a.
  std::uint64_t digest_ = 0xcbf29ce484222325;
};

} // namespace quiesce::cli
