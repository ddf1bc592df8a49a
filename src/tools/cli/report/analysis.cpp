#include "tools/cli/report/analysis.hpp"

#include "tools/io/error.hpp"

#include <algorithm>
#include <unordered_map>

namespace quiesce::cli::reporting {
namespace {

/// Measures the time that some lanes' slices cover, less their waits.
class coverage {
public:
  explicit coverage(const trace& run) noexcept : run_(run) {}

  void add(std::span<const slice> slices) {
    for (const slice& each : slices) {
      const bool covers = each.kind != activity::wait;
      const bool was_covered =
          each.parent != none && run_.slices[each.parent].kind != activity::wait;
      if (covers == was_covered) continue;
      starts_.push_back(covers ? each.start : each.end);
      ends_.push_back(covers ? each.end : each.start);
    }
  }

  /// An instant counts in full if `width` slices are under way, and in part if fewer are.
  double time(std::size_t width = 1) {
    std::ranges::sort(starts_);
    std::ranges::sort(ends_);
    double total = 0;
    nanoseconds now = 0;
    for (std::size_t started = 0, ended = 0; ended < ends_.size();) {
      const bool starts = started < starts_.size() && starts_[started] <= ends_[ended];
      const nanoseconds next = starts ? starts_[started] : ends_[ended];
      total +=
          static_cast<double>(next - now) * static_cast<double>(std::min(started - ended, width));
      now = next;
      ++(starts ? started : ended);
    }
    return total / static_cast<double>(width);
  }

private:
  const trace& run_;
  std::vector<nanoseconds> starts_;
  std::vector<nanoseconds> ends_;
};

/// Calls `visit` with each run of neighbouring lanes of one process that agree in `member`.
template <class Visit>
void for_each_run(std::span<const lane> lanes, std::string lane::* member, Visit visit) {
  while (!lanes.empty()) {
    const auto end = std::ranges::find_if(lanes, [&](const lane& row) {
      return row.owner != lanes[0].owner || row.*member != lanes[0].*member;
    });
    visit(std::span(lanes.begin(), end));
    lanes = {end, lanes.end()};
  }
}

device_use use_of_device(const trace& run, std::span<const lane> lanes) {
  device_use use;
  use.device = lanes[0].device;
  use.name = run.qualified(lanes[0].owner, use.device);
  coverage covered(run);
  for (const lane& row : lanes) {
    if (!run.runs_tasks(row)) continue;
    coverage alone(run);
    alone.add(run.slices_on(row));
    covered.add(run.slices_on(row));
    const auto tasks = std::ranges::count_if(run.slices_on(row), &slice::is_task);
    use.lanes.push_back({static_cast<index>(&row - run.lanes.data()),
                         static_cast<std::size_t>(tasks), alone.time()});
    use.tasks += use.lanes.back().tasks;
  }
  if (use.device == "cpu") {
    const std::size_t threads = run.processes[lanes[0].owner].threads;
    use.width = threads > 0 ? threads : std::max<std::size_t>(use.lanes.size(), 1);
  }
  use.busy = covered.time(use.width);
  if (use.lanes.size() == lanes.size()) return use;
  const double computing = covered.time();
  for (const lane& row : lanes) {
    if (!run.runs_tasks(row)) covered.add(run.slices_on(row));
  }
  use.starved = covered.time() - computing;
  return use;
}

link_use use_of_link(const trace& run, std::span<const lane> lanes) {
  link_use use{run.qualified(lanes[0].owner, lanes[0].group)};
  coverage covered(run);
  for (const lane& row : lanes) {
    if (run.runs_tasks(row)) continue;
    covered.add(run.slices_on(row));
    for (const slice& each : run.slices_on(row)) use.bytes += each.bytes;
    use.transfers += run.slices_on(row).size();
  }
  use.busy = covered.time();
  return use;
}

std::vector<name_cost> costs_by_name(const trace& run, std::span<const index> tasks) {
  std::vector<name_cost> costs;
  std::unordered_map<std::string_view, std::size_t> places;
  for (const index task : tasks) {
    const std::string& name = run.name_of(run.slices[task]);
    const auto [place, is_new] = places.try_emplace(name, costs.size());
    name_cost& cost = is_new ? costs.emplace_back(name_cost{name}) : costs[place->second];
    const auto time = static_cast<double>(run.slices[task].own);
    ++cost.tasks;
    cost.total += time;
    cost.longest = std::max(cost.longest, time);
  }
  std::ranges::sort(costs, {}, [](const name_cost& each) {
    return std::pair(-each.total, std::string_view(each.name));
  });
  return costs;
}

/// The tasks are taken in an order of their dependencies: times cannot give one, since devices and
/// ranks have clocks of their own.
void find_critical_path(const trace& run, std::span<const index> tasks, analysis& facts) {
  struct progress {
    /// Of the longest chain that ends with it.
    double time = 0;
    index previous = none;
    index waiting_for = 0;
  };
  std::vector<progress> chains(run.slices.size());
  for (const dependency& each : run.dependencies) ++chains[each.to].waiting_for;
  std::vector<index> ready;
  std::ranges::copy_if(tasks, std::back_inserter(ready),
                       [&chains](index task) { return chains[task].waiting_for == 0; });
  index last = none;
  for (std::size_t i = 0; i < ready.size(); ++i) {
    const index task = ready[i];
    const double time = chains[task].time += static_cast<double>(run.slices[task].own);
    if (last == none || time >= chains[last].time) last = task;
    for (const dependency& each :
         std::ranges::equal_range(run.dependencies, task, {}, &dependency::from)) {
      progress& next = chains[each.to];
      if (time >= next.time) next = {time, task, next.waiting_for};
      if (--next.waiting_for == 0) ready.push_back(each.to);
    }
  }
  if (ready.size() < tasks.size())
    throw io::error("{}: the trace is damaged: its arrows go round in a circle", run.file);
  facts.path_time = last == none ? 0 : chains[last].time;
  for (; last != none; last = chains[last].previous) facts.path.push_back(last);
  std::ranges::reverse(facts.path);
}

} // namespace

analysis analyse(const trace& run) {
  analysis facts;
  facts.span = static_cast<double>(run.span);
  std::vector<index> tasks;
  for (index i = 0; i < run.slices.size(); ++i) {
    const slice& each = run.slices[i];
    if (!each.is_task()) continue;
    tasks.push_back(i);
    if (each.failed && facts.failed++ == 0) facts.failed_name = run.name_of(each);
    facts.work += static_cast<double>(each.own);
  }
  facts.tasks = tasks.size();
  coverage anything(run);
  anything.add(run.slices);
  facts.still = facts.span - anything.time();

  for_each_run(run.lanes, &lane::device, [&](std::span<const lane> lanes) {
    facts.devices.push_back(use_of_device(run, lanes));
  });
  for (index i = 0; i < run.processes.size(); ++i) {
    const process& each = run.processes[i];
    if (!each.is_rank() || std::ranges::binary_search(run.lanes, i, {}, &lane::owner)) continue;
    facts.devices.push_back(
        {run.qualified(i, "cpu"), "cpu", 0, std::max<std::size_t>(each.threads, 1), 0, 0, {}});
  }
  for_each_run(run.lanes, &lane::group, [&](std::span<const lane> lanes) {
    if (link_use use = use_of_link(run, lanes); use.bytes > 0)
      facts.links.push_back(std::move(use));
  });
  facts.names = costs_by_name(run, tasks);
  find_critical_path(run, tasks, facts);
  facts.path_names = costs_by_name(run, facts.path);
  return facts;
}

} // namespace quiesce::cli::reporting
