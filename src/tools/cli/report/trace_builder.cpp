#include "tools/cli/report/trace_builder.hpp"

#include "tools/io/error.hpp"

namespace quiesce::cli::reporting {
namespace {

/// In microseconds: thirty years, which leaves room to add two times in nanoseconds.
constexpr double latest_time = 1e15;

} // namespace

void trace_builder::add(trace_event& event) {
  if (event.phase == "X") return add_slice(event);
  if (event.phase == "s" || event.phase == "f") return add_arrow_end(event);
  if (event.phase == "C") {
    double& peak = run_.processes[process_of(event)].peak_bytes[event.name];
    peak = std::max(peak, number(event.bytes, "bytes"));
  } else if (event.phase == "M" && event.name == "process_name") {
    run_.processes[process_of(event)].name = event.given_name;
  } else if (event.phase == "M" && event.name == "thread_name") {
    run_.lanes[lane_of(event)].name = event.given_name;
  } else if (event.phase == "M" && event.name == "threads") {
    run_.processes[process_of(event)].threads =
        static_cast<std::size_t>(number(event.count, "count", 1e6));
  } else if (event.phase != "M" && !event.phase.empty()) { // A mended trace ends with {}.
    refuse_kind("ph", event.phase);
  }
}

trace trace_builder::finish() {
  arrange(run_, arrows_);
  return std::move(run_);
}

void trace_builder::refuse_kind(const char* member, const std::string& value) const {
  throw io::error("{}: \"{}\" is {}, which is no kind of event of ours", bytes_.position(), member,
                  io::excerpt(value));
}

double trace_builder::number(double value, const char* member, double most) const {
  if (std::isnan(value))
    throw io::error("{}: the event needs a number for \"{}\"", bytes_.position(), member);
  if (value < 0 || value > most) {
    throw io::error("{}: \"{}\" is {}, and must be from 0 to {}", bytes_.position(), member, value,
                    most);
  }
  return value;
}

nanoseconds trace_builder::time(double value, const char* member) const {
  return std::llround(1e3 * number(value, member, latest_time));
}

index trace_builder::process_of(const trace_event& event) {
  const auto [known, is_new] =
      processes_.try_emplace(number(event.pid, "pid"), run_.processes.size());
  if (is_new) run_.processes.emplace_back().name = fmt::format("process {}", event.pid);
  return known->second;
}

index trace_builder::lane_of(const trace_event& event) {
  const index owner = process_of(event);
  const auto [known, is_new] =
      lanes_.try_emplace({owner, number(event.tid, "tid")}, run_.lanes.size());
  if (!is_new) return known->second;
  lane& added = run_.lanes.emplace_back();
  added.owner = owner;
  added.name = fmt::format("thread {}", event.tid);
  return known->second;
}

index trace_builder::label_of(const trace_event& event) {
  const auto [known, is_new] = labels_.try_emplace(
      fmt::format("{}:{}{}", event.name.size(), event.name, event.source), run_.labels.size());
  if (is_new) run_.labels.push_back({event.name, event.source});
  return known->second;
}

void trace_builder::add_slice(const trace_event& event) {
  if (run_.slices.size() == none - 1)
    throw io::error("{}: a trace may have {} slices at most", bytes_.position(), none - 1);
  slice& added = run_.slices.emplace_back();
  added.start = time(event.time, "ts");
  added.end = added.start + time(event.duration, "dur");
  added.lane = lane_of(event);
  added.label = label_of(event);
  if (event.category == "copy" || event.category == "message") {
    added.kind = activity::transfer;
  } else if (event.category == "wait") {
    added.kind = activity::wait;
  } else if (event.category != "task") {
    refuse_kind("cat", event.category);
  }
  added.failed = added.is_task() && !event.status.empty() && event.status != "done";
  added.bytes = std::isnan(event.bytes) ? 0 : number(event.bytes, "bytes");
}

void trace_builder::add_arrow_end(const trace_event& event) {
  const instant here{lane_of(event), time(event.time, "ts")};
  const auto [other, is_first] = open_arrows_.try_emplace(number(event.id, "id"), here);
  if (is_first) return;
  arrows_.push_back(event.phase == "f" ? arrow{other->second, here} : arrow{here, other->second});
  open_arrows_.erase(other);
}

} // namespace quiesce::cli::reporting
