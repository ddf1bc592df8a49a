#include "trace/tracer.hpp"

#include "graph/datum.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace quiesce::detail {
namespace {

/// Arrows into a writer from more readers than this are left out, so that memory stays bounded.
constexpr std::size_t most_readers = 256;
/// The same for tasks that commute or reduce, each of which may have an arrow to many readers.
constexpr std::size_t most_sharers = 16;
constexpr std::chrono::milliseconds flush_period{100};

[[gnu::tls_model("initial-exec")]] constinit thread_local std::uint32_t worker_lane = 0;

const char* name_of(status outcome) noexcept {
  return outcome == status::done ? "done" : outcome == status::failed ? "failed" : "cancelled";
}

/// Durations are taken between rounded times, so that rounding cannot make neighbours overlap.
double to_nanosecond(double time) noexcept { return std::round(time * 1e3) / 1e3; }

} // namespace

tracer::tracer(std::shared_ptr<trace_file> file, location where)
    : file_(std::move(file)), id_(file_->new_runtime()) {
  file_->append(fmt::format(",\n"
                            R"({{"ph":"M","pid":{},"name":"process_name","args":{{"name":{}}}}})",
                            id_, json_string(fmt::format("runtime ({})", describe(where)))));
  flusher_.start("quiesce-trace", [this] {
    std::unique_lock lock(mutex_);
    while (!ends_.wait_for(lock, flush_period, [this] { return ending_; })) {
      lock.unlock();
      file_->flush();
      lock.lock();
    }
  });
}

tracer::~tracer() {
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
  }
  ends_.notify_one();
  flusher_.join_all();
  file_->flush();
}

std::string tracer::flush() {
  file_->flush();
  return file_->take_problem();
}

std::uint32_t tracer::add_lane(std::string_view name) {
  const std::uint32_t lane = trace_file::new_lane();
  file_->append(
      fmt::format(",\n"
                  R"({{"ph":"M","pid":{},"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
                  id_, lane, json_string(name)));
  return lane;
}

void tracer::note_submission(node& task) const noexcept {
  auto* const sources = new trace_sources;
  ::new (&record_of(task)) trace_record{.runtime = id_, .sources = sources};
  for (const edge& after : task.afters()) {
    if (after.source->traced) sources->tasks.push_back(handle<node>::share(after.source));
  }
  for (const edge& use : task.uses()) {
    if (use.unqueued || !use.target->writable) continue;
    if (!use.target->history) use.target->history = std::make_shared<trace_history>();
    trace_history& history = *use.target->history;
    if (conflict(history.how, use.how)) {
      // A writer that follows readers also gets an arrow from where the contents came from.
      std::ranges::move(
          history.before,
          std::back_inserter(history.how == mode::read ? sources->tasks : sources->forgotten));
      history = {std::move(history.last), {}, use.how};
    }
    std::ranges::copy(history.before, std::back_inserter(sources->tasks));
    if (history.last.size() < (use.how == mode::read ? most_readers : most_sharers))
      history.last.push_back(handle<node>::share(&task));
  }
}

void tracer::note_run(node& task, double start) noexcept {
  trace_record& record = record_of(task);
  record.start = start;
  record.end = trace_now();
  if (worker_lane == 0) worker_lane = add_lane(fmt::format("worker {}", workers_++));
  record.lane = worker_lane;
}

void tracer::note_end(node& task, status outcome) noexcept {
  trace_record& record = record_of(task);
  const std::unique_ptr<trace_sources> sources(std::exchange(record.sources, nullptr));
  if (record.lane == 0) return;
  record.start = to_nanosecond(record.start);
  record.end = std::max(to_nanosecond(record.end), record.start + shortest_slice);
  const std::string line = describe(task.where());
  std::string events =
      fmt::format(",\n"
                  R"({{"ph":"X","cat":"task","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"name":{},)"
                  R"("args":{{"task":{},"source":{},"priority":{},"status":"{}"}}}})",
                  id_, record.lane, record.start, record.end - record.start,
                  json_string(task.name().empty() ? line : task.name()), task.sequence,
                  json_string(line), task.priority, name_of(outcome));

  std::ranges::sort(sources->tasks, {}, &handle<node>::get);
  const node* previous = nullptr;
  for (const handle<node>& source : sources->tasks) {
    if (std::exchange(previous, source.get()) == source.get() || !source->ended()) continue;
    const trace_record& from = record_of(*source);
    if (from.lane != 0 && (from.runtime == id_ || file_->has_runtime(from.runtime))) {
      add_arrow(events, from, record);
    }
  }
  file_->append(events);
}

// An arrow starts and ends just inside its slices. Perfetto drops one that points back in time, as
// it can between two clocks, so the ends then move inwards as far as they have to.
void tracer::add_arrow(std::string& events, const trace_record& from,
                       const trace_record& to) const {
  constexpr double margin = shortest_slice / 3;
  const double tail = std::max(std::min(from.end, to.start) - margin, from.start + margin);
  const double head = std::max(to.start, tail) + margin;
  if (head > to.end - (margin / 2)) return;
  fmt::format_to(
      std::back_inserter(events),
      ",\n"
      R"({{"ph":"s","cat":"dependency","name":"needs","id":{0},"pid":{1},"tid":{2},"ts":{3:.3f}}})"
      ",\n"
      R"({{"ph":"f","bp":"e","cat":"dependency","name":"needs","id":{0},"pid":{4},"tid":{5},"ts":{6:.3f}}})",
      file_->new_arrow(), from.runtime, from.lane, tail, id_, to.lane, head);
}

void tracer::note_copy(std::uint32_t lane, datum& subject, double start, double end) noexcept {
  file_->append(fmt::format(
      ",\n"
      R"({{"ph":"X","cat":"copy","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"name":{},"args":{{"bytes":{}}}}})",
      id_, lane, to_nanosecond(start), to_nanosecond(end) - to_nanosecond(start),
      json_string(describe(subject)), subject.bytes()));
}

void tracer::note_memory(std::string_view place, std::size_t bytes) noexcept {
  file_->append(
      fmt::format(",\n"
                  R"({{"ph":"C","pid":{},"ts":{:.3f},"name":"{} memory","args":{{"bytes":{}}}}})",
                  id_, trace_now(), place, bytes));
}

void tracer::note_host_memory(std::ptrdiff_t change) noexcept {
  const std::lock_guard lock(mutex_); // The totals must be in the order of their times.
  note_memory("host", static_cast<std::size_t>(host_bytes_ += change));
}

} // namespace quiesce::detail
