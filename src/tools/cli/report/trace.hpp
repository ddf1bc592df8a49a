// A traced run: slices of time on lanes, and the dependencies between those that are tasks.
#pragma once

#include "tools/io/input.hpp"

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace quiesce::cli::reporting {

using nanoseconds = std::int64_t;
/// A position in one of the trace's lists.
using index = std::uint32_t;
inline constexpr index none = ~index{0};

/// A runtime, or a rank.
struct process {
  bool is_rank() const noexcept { return name.starts_with("rank "); }

  std::string name;
  /// 0 if the trace does not say.
  std::size_t threads = 0;
  /// By the name of the memory, such as `host memory`.
  std::map<std::string, double> peak_bytes;
};

struct lane {
  index owner = 0;
  std::string name;
  /// The rest is set by `arrange`. `group` is the name without its number.
  std::string group;
  /// The device that runs its tasks, or that its transfers serve.
  std::string device;
  /// Its slices.
  index first = 0;
  index last = 0;
};

/// What slices with one name and one source line share.
struct label {
  std::string name;
  std::string source;
};

/// A transfer is a copy or a message. A wait lies within a task, and may have other tasks within
/// it.
enum class activity : std::uint8_t { task, wait, transfer };

struct slice {
  nanoseconds start = 0;
  nanoseconds end = 0;
  /// Without the slices within it, which for a task are its waits.
  nanoseconds own = 0;
  double bytes = 0;
  index lane = 0;
  index label = 0;
  /// The innermost slice that it is within.
  index parent = none;
  activity kind = activity::task;
  bool failed = false;

  bool is_task() const noexcept { return kind == activity::task; }
  nanoseconds duration() const noexcept { return end - start; }
};

struct instant {
  index lane;
  nanoseconds time;
};

struct arrow {
  instant tail;
  instant head;
};

struct dependency {
  index from;
  index to;

  auto operator<=>(const dependency&) const = default;
};

struct trace {
  std::span<const slice> slices_on(const lane& row) const noexcept {
    return std::span(slices).subspan(row.first, row.last - row.first);
  }
  bool runs_tasks(const lane& row) const noexcept {
    return slices[row.first].kind != activity::transfer;
  }
  const std::string& name_of(const slice& each) const noexcept { return labels[each.label].name; }
  /// `what`, with the name of its process if that is a rank or one of several.
  std::string qualified(index owner, const std::string& what) const;

  std::string file;
  std::vector<process> processes;
  /// By process, and then by name. None is empty.
  std::vector<lane> lanes;
  std::vector<label> labels;
  /// By lane, and then by start. The first starts at 0, and the last ends at `span`.
  std::vector<slice> slices;
  nanoseconds span = 0;
  /// Sorted, and each there once.
  std::vector<dependency> dependencies;
};

/// Throws `io::error`, with the line, for what is not a whole trace of ours.
trace read_trace(io::input file);

/// Puts lanes and slices that are in the file's order into that of `trace`, and finds the tasks at
/// the ends of the arrows.
void arrange(trace& run, std::span<const arrow> arrows);

} // namespace quiesce::cli::reporting
