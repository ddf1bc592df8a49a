#include "tools/cli/report/trace.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace quiesce::cli::reporting {
namespace {

/// The runtime's names are such as `worker 1`, `cuda:0 stream 1`, `cuda:0 upload` and `sending 1`.
void classify(lane& row) {
  const std::size_t space = row.name.rfind(' ');
  const bool is_numbered = space != std::string::npos &&
                           row.name.find_first_not_of("0123456789", space + 1) == std::string::npos;
  row.group = is_numbered ? row.name.substr(0, space) : row.name;
  const bool is_of_device = row.group.ends_with(" stream") || row.group.ends_with(" upload") ||
                            row.group.ends_with(" download");
  row.device = is_of_device ? row.group.substr(0, row.group.rfind(' ')) : "cpu";
}

/// Drops the lanes without slices, and returns the new index of each.
std::vector<index> order_lanes(trace& run) {
  std::vector<index> places(run.lanes.size(), none);
  std::vector<index> order;
  for (const slice& each : run.slices) {
    if (std::exchange(places[each.lane], 0) == none) order.push_back(each.lane);
  }
  for (lane& row : run.lanes) classify(row);
  std::ranges::sort(order, {}, [&run](index which) {
    const lane& row = run.lanes[which];
    const bool computes = row.group == "worker" || row.group.ends_with(" stream");
    return std::tuple(row.owner, row.device != "cpu", std::string_view(row.device), !computes,
                      std::string_view(row.group), row.name.size(), std::string_view(row.name),
                      which);
  });
  std::vector<lane> ordered;
  ordered.reserve(order.size());
  for (const index which : order) {
    places[which] = static_cast<index>(ordered.size());
    ordered.push_back(std::move(run.lanes[which]));
  }
  run.lanes = std::move(ordered);
  return places;
}

void nest(trace& run) {
  for (index i = 0; i < run.slices.size(); ++i) {
    slice& each = run.slices[i];
    lane& row = run.lanes[each.lane];
    if (row.last == 0) row.first = i;
    row.last = i + 1;
    each.own = each.duration();
    each.parent = i == row.first ? none : i - 1;
    while (each.parent != none &&
           (run.slices[each.parent].end < each.end || run.slices[each.parent].end <= each.start)) {
      each.parent = run.slices[each.parent].parent;
    }
    if (each.parent == none) continue;
    nanoseconds& outer = run.slices[each.parent].own;
    outer = std::max<nanoseconds>(outer - each.duration(), 0);
  }
}

/// The innermost one.
index task_at(const trace& run, instant point) {
  if (point.lane == none) return none;
  const lane& row = run.lanes[point.lane];
  const std::span<const slice> all = run.slices_on(row);
  const auto started = std::ranges::upper_bound(all, point.time, {}, &slice::start) - all.begin();
  index found = started == 0 ? none : row.first + static_cast<index>(started) - 1;
  while (found != none && run.slices[found].end < point.time) found = run.slices[found].parent;
  return found != none && run.slices[found].is_task() ? found : none;
}

} // namespace

std::string trace::qualified(index owner, const std::string& what) const {
  const std::string& name = processes[owner].name;
  if (!processes[owner].is_rank() && lanes.front().owner == lanes.back().owner) return what;
  // Every rank's name ends with the same source line.
  return (processes[owner].is_rank() ? name.substr(0, name.find(" (")) : name) + ' ' + what;
}

void arrange(trace& run, std::span<const arrow> arrows) {
  if (run.slices.empty()) return run.lanes.clear();
  const std::vector<index> places = order_lanes(run);
  const nanoseconds origin = std::ranges::min(run.slices, {}, &slice::start).start;
  for (slice& each : run.slices) {
    each.lane = places[each.lane];
    each.start -= origin;
    each.end -= origin;
    run.span = std::max(run.span, each.end);
  }
  std::ranges::sort(run.slices, {},
                    [](const slice& each) { return std::tuple(each.lane, each.start, -each.end); });
  nest(run);

  // A rank may have dropped the slice at either end, and a payload's arrow joins no tasks.
  for (const auto& [tail, head] : arrows) {
    const index from = task_at(run, {places[tail.lane], tail.time - origin});
    const index to = task_at(run, {places[head.lane], head.time - origin});
    if (from != none && to != none && from != to) run.dependencies.push_back({from, to});
  }
  std::ranges::sort(run.dependencies);
  run.dependencies.erase(std::ranges::unique(run.dependencies).begin(), run.dependencies.end());
}

} // namespace quiesce::cli::reporting
