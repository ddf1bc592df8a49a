// Builds a trace from the events of a file, and refuses those that make no sense.
#pragma once

#include "tools/cli/report/byte_cursor.hpp"
#include "tools/cli/report/trace.hpp"

#include <cmath>
#include <map>
#include <unordered_map>

namespace quiesce::cli::reporting {

/// The members of an event that a report uses. A number that is absent is a NaN.
struct trace_event {
  std::string phase, category, name;
  double pid = NAN, tid = NAN, time = NAN, duration = NAN, id = NAN;
  /// From its arguments.
  std::string given_name, source, status;
  double bytes = NAN, count = NAN;
};

class trace_builder {
public:
  /// `bytes` gives the line for a message.
  explicit trace_builder(const byte_cursor& bytes) noexcept : bytes_(bytes) {}

  void add(trace_event& event);
  trace finish();

private:
  [[noreturn]] void refuse_kind(const char* member, const std::string& value) const;
  double number(double value, const char* member, double most = 1e19) const;
  nanoseconds time(double value, const char* member) const;
  index process_of(const trace_event& event);
  index lane_of(const trace_event& event);
  index label_of(const trace_event& event);
  void add_slice(const trace_event& event);
  void add_arrow_end(const trace_event& event);

  const byte_cursor& bytes_;
  trace run_;
  std::map<double, index> processes_;
  std::map<std::pair<index, double>, index> lanes_;
  std::unordered_map<std::string, index> labels_;
  std::unordered_map<double, instant> open_arrows_;
  std::vector<arrow> arrows_;
};

} // namespace quiesce::cli::reporting
