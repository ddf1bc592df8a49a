// A file of trace events in the JSON format that Perfetto opens. Any thread may call any member.
//
// Events are written out as they come, so memory stays bounded, and each write ends with the
// closing brackets, so the file is valid JSON even if the process is killed.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

namespace quiesce::detail {

/// `text` as a JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

/// Microseconds on the clock of all traces.
double trace_now() noexcept;

class trace_file {
public:
  /// One for each path, shared by the process's runtimes and never closed. A forked child writes
  /// to `path.PID`. Throws `usage_error`, which names `setting`.
  static trace_file& open(const std::string& path, std::string_view setting);

  /// One or more JSON objects, each preceded by a comma.
  void append(std::string_view events);
  /// Returns why the trace is incomplete, the first time that it is; otherwise nothing.
  std::string flush();
  /// For runtimes, lanes and arrows.
  std::uint64_t new_id() noexcept;

private:
  trace_file(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}
  void write_out() noexcept;

  const std::string path_;
  const int descriptor_;
  std::mutex mutex_;
  std::string buffer_;
  std::uint64_t written_ = 0;
  std::uint64_t last_id_ = 0;
  int error_ = 0;
  bool error_told_ = false;
};

} // namespace quiesce::detail
