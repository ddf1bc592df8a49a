// Reads bytes or lines once, front to back, so that a pipe serves as well as a file.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace quiesce::io {

/// Fills the start of a non-empty span and returns how many bytes it gave: 0 only at the end.
using byte_source = std::function<std::size_t(std::span<char>)>;
using byte_sink = std::function<void(std::string_view)>;

/// A view that it returns lasts until the next call.
class input {
public:
  /// `name` is what messages call it.
  input(std::string name, byte_source source);
  /// `meter`, if given, is kept at the share of a regular file that has been read.
  static input from_file(const std::string& path, std::shared_ptr<std::atomic<double>> meter = {});
  /// `bytes` must outlive the result.
  static input from_memory(std::string name, std::string_view bytes);

  const std::string& name() const noexcept { return name_; }
  /// Set if these are the bytes of a regular file, whose path is the name.
  std::optional<std::size_t> size_on_disk() const noexcept { return size_on_disk_; }

  /// The next `count` bytes, or fewer at the end, left in place.
  std::string_view peek(std::size_t count);
  /// The next `count` bytes, or fewer at the end.
  std::string_view take(std::size_t count);
  /// The next line without its LF, CRLF or CR. The last line needs none.
  std::optional<std::string_view> take_line();
  /// How many lines have been taken.
  std::size_t line_number() const noexcept { return line_number_; }

private:
  std::string name_;
  byte_source source_;
  std::optional<std::size_t> size_on_disk_;
  std::vector<char> buffer_;
  /// The unread part of `buffer_`.
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  bool exhausted_ = false;
  std::size_t line_number_ = 0;
};

} // namespace quiesce::io
