// A file of trace events in the JSON format that Perfetto opens. Any thread may call any member.
//
// Events are written out as they come, so memory stays bounded, and each write ends with the
// closing brackets, so the file is valid JSON if the process is killed between two writes.
#pragma once

#include "engine/trace/trace_sink.hpp"

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace quiesce::detail {

/// Microseconds on the clock of all traces.
double trace_now() noexcept;

class trace_file final : public trace_sink {
public:
  /// The process's runtimes share a file, by whatever path they name it. A forked child writes to
  /// `path.PID`, and so does a process that finds another one writing to `path`. Throws
  /// `usage_error`, which names `setting`.
  static std::shared_ptr<trace_file> open(const std::string& path, std::string_view setting);
  trace_file(const trace_file&) = delete;
  ~trace_file() override;

  void append(std::string_view events) override;
  void flush() noexcept override;
  std::string take_problem() override;
  bool has_runtime(std::uint32_t number) override;

  /// The first of so many numbers for runtimes and lanes, which are unique in the process whatever
  /// their files.
  static std::uint32_t new_numbers(std::uint32_t count) noexcept;
  void add_runtime(std::uint32_t number);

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
