#include "engine/trace/tracer.hpp"

#include "base/text/escape.hpp"
#include "engine/graph/datum.hpp"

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

/// The calling thread's lane in the tracer that it last used.
struct known_lane {
  std::uint32_t tracer = 0;
  std::uint32_t lane = 0;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local known_lane last_lane;

const char* name_of(status outcome) noexcept {
  return outcome == status::done ? "done" : outcome == status::failed ? "failed" : "cancelled";
}

/// Durations are taken between rounded times, so that rounding cannot make neighbours overlap.
double to_nanosecond(double time) noexcept { return std::round(time * 1e3) / 1e3; }

} // namespace

std::unique_ptr<tracer> tracer::open(const std::string& path, std::string_view setting,
                                     location where) {
  const std::shared_ptr<trace_file> file = trace_file::open(path, setting);
  const std::uint32_t id = trace_file::new_numbers(numbers);
  file->add_runtime(id);
  return std::make_unique<tracer>(file, id, fmt::format("runtime ({})", describe(where)));
}

tracer::tracer(std::shared_ptr<trace_sink> sink, std::uint32_t id, std::string_view name)
    : sink_(std::move(sink)), id_(id), last_arrow_(std::uint64_t{id} << 32) {
  sink_->append(fmt::format(",\n"
                            R"({{"ph":"M","pid":{},"name":"process_name","args":{{"name":{}}}}})",
                            id_, json_string(name)));
  flusher_.start("quiesce-trace", [this] {
    std::unique_lock lock(mutex_);
    while (!ends_.wait_for(lock, flush_period, [this] { return ending_; })) {
      lock.unlock();
      sink_->flush();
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
  sink_->flush();
}

std::string tracer::flush() {
  sink_->flush();
  return sink_->take_problem();
}

void tracer::note_threads(int threads) {
  sink_->append(fmt::format(",\n"
                            R"({{"ph":"M","pid":{},"name":"threads","args":{{"count":{}}}}})",
                            id_, threads));
}

std::uint32_t tracer::add_lane(std::string_view name) {
  const std::uint32_t lane = id_ + 1 + (lanes_++ % (numbers - 1));
  sink_->append(
      fmt::format(",\n"
                  R"({{"ph":"M","pid":{},"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
                  id_, lane, json_string(name)));
  return lane;
}

double tracer::shown(double time) const noexcept { return to_nanosecond(sink_->file_time(time)); }

std::uint32_t tracer::lane_of_thread() {
  if (last_lane.tracer == serial_) return last_lane.lane;
  const std::lock_guard lock(mutex_);
  std::uint32_t& lane = worker_lanes_[std::this_thread::get_id()];
  if (lane == 0) lane = add_lane(fmt::format("worker {}", worker_lanes_.size() - 1));
  last_lane = {serial_, lane};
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
  record.lane = lane_of_thread();
}

void tracer::note_wait(const char* call, location where, double start) noexcept {
  const double from = shown(start);
  const double until = std::max(shown(trace_now()), from);
  sink_->append(fmt::format(
      ",\n"
      R"({{"ph":"X","cat":"wait","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"name":{},"args":{{"source":{}}}}})",
      id_, lane_of_thread(), from, until - from, json_string(fmt::format("wait in {}", call)),
      json_string(describe(where))));
}

void tracer::note_end(node& task, status outcome) noexcept {
  trace_record& record = record_of(task);
  if (record.lane == 0) return delete std::exchange(record.sources, nullptr);
  const std::vector<trace_record> needed = sources_of(task);
  const std::unique_ptr<trace_sources> sources(std::exchange(record.sources, nullptr));
  record.start = shown(record.start);
  record.end = std::max(shown(record.end), record.start + shortest_slice);
  const std::string line = describe(task.where());
  std::string events =
      fmt::format(",\n"
                  R"({{"ph":"X","cat":"task","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"name":{},)"
                  R"("args":{{"task":{},"source":{},"priority":{},"status":"{}"}}}})",
                  id_, record.lane, record.start, record.end - record.start,
                  json_string(task.name().empty() ? line : task.name()), task.sequence,
                  json_string(line), task.priority, name_of(outcome));

  for (const trace_record& from : needed) add_arrow(events, "dependency", "needs", from, record);
  // One task may have made several of the inputs.
  const auto identity = [](const trace_record& slice) {
    return std::pair(slice.lane, slice.start);
  };
  std::ranges::sort(sources->elsewhere, {}, identity);
  const auto repeats = std::ranges::unique(sources->elsewhere, {}, identity);
  sources->elsewhere.erase(repeats.begin(), repeats.end());
  for (const trace_record& from : sources->elsewhere)
    add_arrow(events, "message", "message", from, record);
  sink_->append(events);
}

std::vector<trace_record> tracer::sources_of(const node& task) const {
  std::vector<handle<node>>& tasks = record_of(task).sources->tasks;
  std::ranges::sort(tasks, {}, &handle<node>::get);
  std::vector<trace_record> slices;
  slices.reserve(tasks.size());
  const node* previous = nullptr;
  for (const handle<node>& source : tasks) {
    if (std::exchange(previous, source.get()) == source.get() || !source->ended()) continue;
    const trace_record& from = record_of(*source);
    if (from.lane != 0 && (from.runtime == id_ || sink_->has_runtime(from.runtime))) {
      slices.push_back(from);
    }
  }
  return slices;
}

// An arrow starts and ends just inside its slices. Perfetto drops one that points back in time, as
// it can between two clocks, so the ends then move inwards as far as they have to.
void tracer::add_arrow(std::string& events, const char* category, const char* name,
                       const trace_record& from, const trace_record& to) {
  constexpr double margin = shortest_slice / 3;
  const double tail = std::max(std::min(from.end, to.start) - margin, from.start + margin);
  const double head = std::max(to.start, tail) + margin;
  if (head > to.end - (margin / 2)) return;
  fmt::format_to(
      std::back_inserter(events),
      ",\n"
      R"({{"ph":"s","cat":"{7}","name":"{8}","id":{0},"pid":{1},"tid":{2},"ts":{3:.3f}}})"
      ",\n"
      R"({{"ph":"f","bp":"e","cat":"{7}","name":"{8}","id":{0},"pid":{4},"tid":{5},"ts":{6:.3f}}})",
      ++last_arrow_, from.runtime, from.lane, tail, id_, to.lane, head, category, name);
}

void tracer::note_copy(std::uint32_t lane, datum& subject, double start, double end) noexcept {
  sink_->append(fmt::format(
      ",\n"
      R"({{"ph":"X","cat":"copy","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"name":{},"args":{{"bytes":{}}}}})",
      id_, lane, shown(start), shown(end) - shown(start), json_string(describe(subject)),
      subject.bytes()));
}

trace_record tracer::note_message(std::uint32_t lane, std::string_view name, double start,
                                  double end, std::string_view arguments) {
  const trace_record slice{lane, id_, shown(start), shown(end)};
  sink_->append(fmt::format(
      ",\n"
      R"({{"ph":"X","cat":"message","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"name":{},"args":{{{}}}}})",
      id_, lane, slice.start, slice.end - slice.start, json_string(name), arguments));
  return slice;
}

void tracer::note_payload(trace_record sending, trace_record receiving) {
  sending.end = sending.start + shortest_slice;
  receiving.start = receiving.end - shortest_slice;
  std::string events;
  add_arrow(events, "payload", "payload", sending, receiving);
  sink_->append(events);
}

void tracer::note_memory(std::string_view place, std::size_t bytes) noexcept {
  sink_->append(
      fmt::format(",\n"
                  R"({{"ph":"C","pid":{},"ts":{:.3f},"name":"{} memory","args":{{"bytes":{}}}}})",
                  id_, shown(trace_now()), place, bytes));
}

void tracer::note_host_memory(std::ptrdiff_t change) noexcept {
  const std::lock_guard lock(mutex_); // The totals must be in the order of their times.
  note_memory("host", static_cast<std::size_t>(host_bytes_ += change));
}

} // namespace quiesce::detail
