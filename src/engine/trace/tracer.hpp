// Records one runtime's tasks, copies and memory for `QUIESCE_TRACE`. Without that, a runtime has
// no tracer and its nodes have no record. Any thread may call any member.
#pragma once

#include "base/threads/thread_set.hpp"
#include "engine/graph/node.hpp"
#include "engine/trace/trace_file.hpp"

#include <atomic>
#include <condition_variable>
#include <thread>
#include <unordered_map>
#include <vector>

namespace quiesce::detail {

/// In microseconds: a slice needs room for the ends of its arrows.
inline constexpr double shortest_slice = 0.012;

struct trace_record;

struct trace_sources {
  /// The tasks that one depends on, whether or not they had ended when it was submitted.
  std::vector<handle<node>> tasks;
  /// What the histories gave up then, so that it is not dropped under the submission lock.
  std::vector<handle<node>> forgotten;
  /// The slices on other ranks that it depends on. The progress engine adds them before the task
  /// can run.
  std::vector<trace_record> elsewhere;
};

/// Follows a traced task's edges. It belongs to whoever is moving the task along, and is constant
/// once the task has ended. Its times are then on the file's clock.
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

/// The last two groups of tasks that were granted a datum together. It belongs to the submission
/// lock.
struct trace_history {
  std::vector<handle<node>> before;
  std::vector<handle<node>> last;
  mode how = mode::write;
};

class tracer {
public:
  /// A tracer takes so many of its file's numbers: its `id`, and those that follow for its lanes.
  static constexpr std::uint32_t numbers = 2048;

  /// For a runtime that is in no cluster.
  static std::unique_ptr<tracer> open(const std::string& path, std::string_view setting,
                                      location where);
  tracer(std::shared_ptr<trace_sink> sink, std::uint32_t id, std::string_view name);
  tracer(const tracer&) = delete;
  ~tracer();

  /// Says how many CPU tasks can run at once. Only the workers that run one get a lane.
  void note_threads(int threads);
  /// A new row of the timeline.
  std::uint32_t add_lane(std::string_view name);
  /// Needs the submission lock.
  void note_submission(node& task) const noexcept;
  /// The task has just run on the calling thread, from `start`.
  void note_run(node& task, double start) noexcept;
  /// The calling thread's task has just waited in `call`, from `start`.
  void note_wait(const char* call, location where, double start) noexcept;
  /// Writes the task's slice, and the arrows into it.
  void note_end(node& task, status outcome) noexcept;
  void note_copy(std::uint32_t lane, datum& subject, double start, double end) noexcept;
  /// `arguments` are the members of a JSON object.
  trace_record note_message(std::uint32_t lane, std::string_view name, double start, double end,
                            std::string_view arguments);
  /// An arrow from the start of one slice to the end of the other.
  void note_payload(trace_record sending, trace_record receiving);
  /// The slices of the tasks that it depends on, once each.
  std::vector<trace_record> sources_of(const node& task) const;
  void note_memory(std::string_view place, std::size_t bytes) noexcept;
  void note_host_memory(std::ptrdiff_t change) noexcept;
  /// Returns why the trace is incomplete, the first time that it is; otherwise nothing.
  std::string flush();

private:
  double shown(double time) const noexcept;
  std::uint32_t lane_of_thread();
  void add_arrow(std::string& events, const char* category, const char* name,
                 const trace_record& from, const trace_record& to);

  const std::shared_ptr<trace_sink> sink_;
  const std::uint32_t id_;
  /// Unique in this process, which `id_` is not if another rank gave it out.
  const std::uint32_t serial_ = trace_file::new_numbers(1);
  std::atomic<std::uint32_t> lanes_{0};
  std::atomic<std::uint64_t> last_arrow_;

  /// Guards the next three.
  std::mutex mutex_;
  std::unordered_map<std::thread::id, std::uint32_t> worker_lanes_;
  std::ptrdiff_t host_bytes_ = 0;
  bool ending_ = false;
  std::condition_variable ends_;
  /// Flushes now and then, so that a program that hangs or crashes shows what led up to that.
  thread_set flusher_;
};

} // namespace quiesce::detail
