#include "trace/trace_file.hpp"

#include "runtime/process.hpp"

#include <quiesce/error.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <map>

namespace quiesce::detail {
namespace {

constexpr std::string_view opening =
    R"({"displayTimeUnit":"ns","otherData":{"producer":"quiesce","format":1},"traceEvents":[)"
    "\n"
    R"({"ph":"M","pid":0,"name":"process_name","args":{"name":"quiesce"}})";
constexpr std::string_view closing = "\n]}\n";
constexpr std::size_t buffer_limit = std::size_t{256} * 1024;

/// The length of the UTF-8 character that `text` starts with, or 0 if it starts with none.
std::size_t character_length(std::string_view text) noexcept {
  const auto byte = [text](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  const unsigned lead = byte(0);
  if (lead < 0x80) return 1;
  const std::size_t length = lead < 0xc2 || lead > 0xf4 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (length == 0 || length > text.size()) return 0;
  // The second byte's range rules out long forms, surrogates and what lies beyond U+10FFFF.
  const unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (byte(1) < low || byte(1) > high) return 0;
  for (std::size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
  }
  return length;
}

constinit std::mutex files_mutex;

[[maybe_unused]] const int fork_handlers = pthread_atfork(
    [] { files_mutex.lock(); }, [] { files_mutex.unlock(); }, [] { files_mutex.unlock(); });

} // namespace

std::string json_string(std::string_view text) {
  std::string result = "\"";
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    if (length == 0) {
      result += "\\ufffd";
    } else if (text[0] == '"' || text[0] == '\\') {
      result += {'\\', text[0]};
    } else if (static_cast<unsigned char>(text[0]) < 0x20) {
      result += fmt::format("\\u{:04x}", static_cast<int>(text[0]));
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result + '"';
}

double trace_now() noexcept {
  using microseconds = std::chrono::duration<double, std::micro>;
  return microseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

trace_file& trace_file::open(const std::string& path, std::string_view setting) {
  const std::string own_path = fork_generation == 0 ? path : fmt::format("{}.{}", path, getpid());
  const std::lock_guard lock(files_mutex);
  static auto* const files = new std::map<std::string, trace_file*>; // Exit still writes to them.
  trace_file*& file = (*files)[own_path];
  if (file) return *file;

  const int descriptor = ::open(own_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  int error = errno;
  if (descriptor >= 0) {
    std::unique_ptr<trace_file> opened(new trace_file(own_path, descriptor));
    opened->buffer_ = opening;
    opened->write_out();
    error = opened->error_;
    if (error == 0) return *(file = opened.release());
    close(descriptor);
  }
  throw usage_error(
      fmt::format("{}={}: the file cannot be written: {}", setting, path, std::strerror(error)));
}

void trace_file::append(std::string_view events) {
  const std::lock_guard lock(mutex_);
  if (error_ != 0) return;
  buffer_ += events;
  if (buffer_.size() >= buffer_limit) write_out();
}

std::string trace_file::flush() {
  const std::lock_guard lock(mutex_);
  if (error_ == 0) write_out();
  if (error_ == 0 || std::exchange(error_told_, true)) return {};
  return fmt::format("the trace {} ends early: {}", path_, std::strerror(error_));
}

std::uint64_t trace_file::new_id() noexcept {
  const std::lock_guard lock(mutex_);
  return ++last_id_;
}

void trace_file::write_out() noexcept {
  const auto write_at = [this](std::string_view text, std::uint64_t offset) {
    while (!text.empty()) {
      const ssize_t count =
          pwrite(descriptor_, text.data(), text.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) return false;
      text.remove_prefix(static_cast<std::size_t>(count));
      offset += static_cast<std::size_t>(count);
    }
    return true;
  };
  buffer_ += closing;
  if (write_at(buffer_, written_)) {
    written_ += buffer_.size() - closing.size();
  } else {
    error_ = errno;
    // What was written before stays valid.
    if (ftruncate(descriptor_, static_cast<off_t>(written_)) == 0) write_at(closing, written_);
  }
  buffer_.clear();
}

} // namespace quiesce::detail
