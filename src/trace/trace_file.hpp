// A file of trace events in the JSON format that Perfetto opens. Any thread may call any member.
//
// Events are written out as they come, so memory stays bounded, and each write ends with the
// closing brackets, so the file is valid JSON if the process is killed between two writes.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace quiesce::detail {

/// `text` as a JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

/// Microseconds on the clock of all traces.
double trace_now() noexcept;

class trace_file {
public:
  /// The process's runtimes share a file, by whatever path they name it. A forked child writes to
  /// `path.PID`, and so does a process that finds another one writing to `path`. Throws
  /// `usage_error`, which names `setting`.
  static std::shared_ptr<trace_file> open(const std::string& path, std::string_view setting);
  trace_file(const trace_file&) = delete;
  ~trace_file();

  /// One or more JSON objects, each preceded by a comma.
  void append(std::string_view events);
  void flush() noexcept;
  /// Why the trace is incomplete, the first time that it is; otherwise nothing.
  std::string take_problem();

  /// The numbers of runtimes and lanes are unique in the process, whatever their files.
  std::uint32_t new_runtime();
  static std::uint32_t new_lane() noexcept;
  std::uint64_t new_arrow() noexcept { return ++last_arrow_; }
  bool has_runtime(std::uint32_t number);

private:
  explicit trace_file(std::string path);
  /// Opens and empties the file. Returns an error number, or `taken` if another process has it.
  int claim();
  void write_out() noexcept;

  static constexpr int taken = -1;

  /// These five are constant once it has been claimed.
  const std::string path_;
  const pid_t process_;
  int descriptor_ = -1;
  dev_t device_ = 0;
  ino_t inode_ = 0;
  std::atomic<std::uint64_t> last_arrow_{0};

  /// Guards the rest.
  std::mutex mutex_;
  std::string buffer_;
  std::uint64_t written_ = 0;
  /// In ascending order.
  std::vector<std::uint32_t> runtimes_;
  int error_ = 0;
  bool error_told_ = false;
};

} // namespace quiesce::detail
