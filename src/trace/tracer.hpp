// Records one runtime's tasks, copies and memory for `QUIESCE_TRACE`. Without that, a runtime has
// no tracer and its nodes have no record. Any thread may call any member.
#pragma once

#include "graph/node.hpp"
#include "sync/thread_set.hpp"
#include "trace/trace_file.hpp"

#include <atomic>
#include <condition_variable>
#include <vector>

namespace quiesce::detail {

/// In microseconds: a slice needs room for the ends of its arrows.
inline constexpr double shortest_slice = 0.012;

struct trace_sources {
  /// The tasks that one depends on, whether or not they had ended when it was submitted.
  std::vector<handle<node>> tasks;
  /// What the histories gave up then, so that it is not dropped under the submission lock.
  std::vector<handle<node>> forgotten;
};

/// Follows a traced task's edges. It belongs to whoever is moving the task along, and is constant
/// once the task has ended.
struct trace_record {
  /// 0 if the task did not run.
  std::uint32_t lane = 0;
  std::uint32_t runtime = 0;
  double start = 0;
  double end = 0;
  /// Owned.
  trace_sources* sources = nullptr;
};

static_assert(sizeof(trace_record) == sizeof(edge));

inline trace_record& record_of(const node& task) noexcept {
  return *reinterpret_cast<trace_record*>(task.edges() + task.use_count + task.after_count);
}

/// The tasks that have a datum's last two turns. It belongs to the submission lock.
struct trace_history {
  std::vector<handle<node>> before;
  std::vector<handle<node>> last;
  mode how = mode::write;
};

class tracer {
public:
  tracer(std::shared_ptr<trace_file> file, location where);
  tracer(const tracer&) = delete;
  ~tracer();

  /// A new row of the timeline.
  std::uint32_t add_lane(std::string_view name);
  /// Needs the submission lock.
  void note_submission(node& task) const noexcept;
  /// The task has just run on the calling thread, from `start`.
  void note_run(node& task, double start) noexcept;
  /// Writes the task's slice, and the arrows into it.
  void note_end(node& task, status outcome) noexcept;
  void note_copy(std::uint32_t lane, datum& subject, double start, double end) noexcept;
  void note_memory(std::string_view place, std::size_t bytes) noexcept;
  void note_host_memory(std::ptrdiff_t change) noexcept;
  /// Returns why the trace is incomplete, the first time that it is; otherwise nothing.
  std::string flush();

private:
  void add_arrow(std::string& events, const trace_record& from, const trace_record& to) const;

  const std::shared_ptr<trace_file> file_;
  const std::uint32_t id_;
  std::atomic<int> workers_{0};

  /// Guards the next two.
  std::mutex mutex_;
  std::ptrdiff_t host_bytes_ = 0;
  bool ending_ = false;
  std::condition_variable ends_;
  /// Flushes now and then, so that a program that hangs or crashes shows what led up to that.
  thread_set flusher_;
};

/// Shows a body as a range in NVIDIA's profilers. Defined by the CUDA back end, or its stand-in.
bool profiler_attached() noexcept;
void begin_profiler_range(const node& task);
void end_profiler_range() noexcept;

class profiler_range {
public:
  profiler_range(const node& task, bool attached) : attached_(attached) {
    if (attached) begin_profiler_range(task);
  }
  profiler_range(const profiler_range&) = delete;
  ~profiler_range() {
    if (attached_) end_profiler_range();
  }

private:
  bool attached_;
};

} // namespace quiesce::detail
