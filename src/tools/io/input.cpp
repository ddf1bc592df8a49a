// Buffering and line ends.
#include "tools/io/input.hpp"

#include "tools/io/descriptor.hpp"
#include "tools/io/error.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

namespace quiesce::io {
namespace {

constexpr std::size_t read_size = std::size_t{1} << 16U;
/// Keeps a file with no line ends from being read into memory whole.
constexpr std::size_t longest_line = std::size_t{1} << 24U;

} // namespace

input::input(std::string name, byte_source source)
    : name_(std::move(name)), source_(std::move(source)), buffer_(read_size) {}

input input::from_file(const std::string& path, std::shared_ptr<std::atomic<double>> meter) {
  const auto file = std::make_shared<descriptor>(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!*file) throw error("{}: cannot open: {}", path, system_reason());
  struct stat found{};
  const bool regular =
      fstat(file->get(), &found) == 0 && S_ISREG(found.st_mode) && found.st_size > 0;
  if (!regular) meter = {};
  input opened{path,
               [path, file, meter = std::move(meter), size = static_cast<double>(found.st_size),
                done = 0.0](std::span<char> out) mutable {
                 ssize_t count = 0;
                 while ((count = ::read(file->get(), out.data(), out.size())) < 0) {
                   if (errno != EINTR) throw error("{}: cannot read: {}", path, system_reason());
                 }
                 if (meter) *meter = (done += static_cast<double>(count)) / size;
                 return static_cast<std::size_t>(count);
               }};
  if (regular) opened.size_on_disk_ = static_cast<std::size_t>(found.st_size);
  return opened;
}

input input::from_memory(std::string name, std::string_view bytes) {
  return {std::move(name), [bytes](std::span<char> out) mutable {
            const std::size_t count = bytes.copy(out.data(), out.size());
            bytes.remove_prefix(count);
            return count;
          }};
}

std::string_view input::peek(std::size_t count) {
  if (end_ - begin_ < count && !exhausted_) {
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    if (buffer_.size() < count) buffer_.resize(count + read_size);
    while (end_ < count && !exhausted_) {
      const std::size_t got = source_(std::span(buffer_).subspan(end_));
      end_ += got;
      exhausted_ = got == 0;
    }
  }
  return {buffer_.data() + begin_, std::min(count, end_ - begin_)};
}

std::string_view input::take(std::size_t count) {
  const std::string_view bytes = peek(count);
  begin_ += bytes.size();
  return bytes;
}

std::optional<std::string_view> input::take_line() {
  for (std::size_t window = 128; window <= longest_line; window *= 2) {
    const std::string_view text = peek(window);
    if (text.empty()) return {};
    const auto length = static_cast<std::size_t>(
        std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin());
    // Only the byte after a CR tells whether it is half of a CRLF.
    if (length + 1 < text.size() || text.size() < window) {
      begin_ += std::min(text.size(), length + (text.substr(length, 2) == "\r\n" ? 2 : 1));
      ++line_number_;
      return text.substr(0, length);
    }
  }
  throw error("{}:{}: the line is longer than {} MiB", name_, line_number_ + 1,
              longest_line >> 20U);
}

} // namespace quiesce::io
