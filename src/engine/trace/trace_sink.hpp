// Where a tracer's events go: a file, or the way to the rank that has the file. Any thread may call
// any member.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace quiesce::detail {

class trace_sink {
public:
  virtual ~trace_sink() = default;

  /// One or more JSON objects, each on a line of its own and preceded by a comma.
  virtual void append(std::string_view events) = 0;
  virtual void flush() noexcept = 0;
  /// Why the trace is incomplete, the first time that it is; otherwise nothing.
  virtual std::string take_problem() = 0;
  /// Whether that runtime's events go here too.
  virtual bool has_runtime(std::uint32_t number) = 0;
  /// A time from `trace_now`, on the file's clock. It keeps the order of times, and its answer for
  /// a time that has passed never changes.
  virtual double file_time(double time) noexcept { return time; }
};

} // namespace quiesce::detail
