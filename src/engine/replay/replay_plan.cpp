#include "engine/replay/replay_plan.hpp"

#include "engine/submit/local_runtime.hpp"
#include "engine/submit/submit.hpp"

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

/// A segment costs as much as so many ordinary tasks.
constexpr std::size_t fewest_on_cpu = 8;
constexpr std::size_t fewest_on_device = 2;
/// CUDA takes about 10 us to instantiate each.
constexpr std::size_t most_on_device = 16384;
/// A longer task hides its launch anyway, and its copies are better off beside the other tasks.
constexpr double most_flops_on_device = 2e9;
/// A segment keeps its members' scratch memory.
constexpr std::size_t most_scratch = 4096;

const char* obstacle_in(const context& owner) noexcept {
  return owner.trace             ? "is traced"
         : owner.config.check    ? "is checked by QUIESCE_CHECK"
         : owner.config.schedule ? "is ordered by QUIESCE_SCHEDULE"
         : owner.budget          ? "is under a cap on host memory"
                                 : nullptr;
}

const char* obstacle_in(const context& owner, const use& access) noexcept {
  if (access.how == mode::reduce) return "reduces";
  if (access.how == mode::commute) return "commutes";
  if (access.how == mode::resize) return "resizes its data";
  if (owner.is_elsewhere(*access.target->whole)) return "names another rank's data";
  if (is_scratch_access(access) && access.target->bytes() > most_scratch)
    return "has more than 4 KiB of scratch memory";
  return nullptr;
}

/// On a cluster: whether it is no other rank's concern, and would not be refused.
bool is_local(const context& owner, const recorded_task& task) noexcept {
  if (task.settings.rank) return *task.settings.rank == owner.rank();
  return runner_of(task.accesses) == no_rank ||
         std::ranges::none_of(task.accesses, [](const use& each) {
           return writes(each.how) && each.target->whole->rank == no_rank &&
                  !is_scratch_access(each);
         });
}

std::string obstacle_to(const context& owner, const recorded_task& task, bool has_edges,
                        const misfit_table& misfits) {
  if (const char* const found = obstacle_in(owner)) return found;
  for (const use& each : task.accesses) {
    if (const char* const found = obstacle_in(owner, each)) return found;
  }
  if (!task.settings.more_after.empty()) return "comes after an event from outside the recording";
  if (task.settings.internal) return "ends another graph";
  if (owner.in_cluster() && (has_edges || !is_local(owner, task)))
    return "may concern another rank";
  if (const auto found = misfits.find({&task.table, task.where.line}); found != misfits.end())
    return found->second;
  if (task.kinds == cpu_only) return owner.profiler ? "is shown in a profiler" : "";
  if ((task.kinds & kind_bit(device_kind::opencl)) != 0) return "may run on an OpenCL device";
  if (!task.settings.repeatable) return "has a device body that is not declared repeatable()";
  if (task.settings.flops > most_flops_on_device) return "is too long to gain from capture";
  return {};
}

bool are_alike(const recorded_task& a, const recorded_task& b) noexcept {
  return a.kinds == b.kinds && a.settings.device == b.settings.device &&
         a.settings.priority == b.settings.priority &&
         a.settings.group.get() == b.settings.group.get();
}

/// Tells where a segment for a device has to end, so that all of its data fits there with ease.
class device_room {
public:
  explicit device_room(const context& owner) {
    for (const device& each : runtime_of(owner).device_list.known().subspan(1))
      limit_ = std::min(limit_, each.memory / 4);
  }
  bool add(const recorded_task& task) {
    for (const use& each : task.accesses) {
      if (named_.insert(each.target).second) bytes_ += shape_bytes(*each.target);
    }
    return bytes_ <= limit_ && ++tasks_ <= most_on_device;
  }

private:
  std::size_t limit_ = SIZE_MAX;
  std::size_t bytes_ = 0;
  std::size_t tasks_ = 0;
  std::unordered_set<const datum*> named_;
};

/// How many tasks from `first` on could be one segment.
std::size_t run_length(const context& owner, const std::deque<recorded_task>& recorded,
                       std::span<const std::string> obstacles, std::size_t first) {
  device_room room(owner);
  std::size_t end = first;
  while (end < recorded.size() && obstacles[end].empty() &&
         are_alike(recorded[first], recorded[end]) &&
         (recorded[first].kinds == cpu_only || room.add(recorded[end]))) {
    ++end;
  }
  return end - first;
}

} // namespace

replay_plan::replay_plan(context& owner, const std::deque<recorded_task>& recorded,
                         const misfit_table& misfits, location where,
                         const segment::objection& on_misfit) {
  std::vector<bool> has_edges(recorded.size());
  for (const recorded_task& each : recorded) {
    for (const std::uint32_t source : each.after)
      has_edges[source] = has_edges[tasks.size()] = true;
    tasks.push_back({&each, {}, {}});
  }
  std::vector<std::string> obstacles;
  obstacles.reserve(recorded.size());
  for (const recorded_task& each : recorded)
    obstacles.push_back(obstacle_to(owner, each, has_edges[obstacles.size()], misfits));

  std::vector<bool> is_bundled(recorded.size());
  for (std::size_t first = 0; first < recorded.size(); first += stretches.back().count) {
    const std::size_t count = run_length(owner, recorded, obstacles, first);
    std::string reason = std::move(obstacles[first]);
    if (reason.empty() &&
        count < (recorded[first].kinds == cpu_only ? fewest_on_cpu : fewest_on_device)) {
      reason = count == 0 ? "has data that takes over a quarter of the device"
                          : "has too few neighbours with its device, priority and group";
    }
    if (reason.empty())
      std::fill_n(is_bundled.begin() + static_cast<std::ptrdiff_t>(first), count, true);
    stretches.push_back({first, std::max<std::size_t>(count, 1), nullptr, std::move(reason)});
  }
  add_tokens(owner, is_bundled);
  for (stretch& each : stretches) {
    if (!each.reason.empty()) continue;
    each.bundle = std::make_shared<segment>(
        owner, std::span(tasks).subspan(each.first, each.count),
        fmt::format("replay of tasks {} to {}", each.first + 1, each.first + each.count), where,
        on_misfit);
    for (const use& access : each.bundle->accesses)
      wholes_[access.target->whole] |= writes(access.how);
  }
}

/// A member has no event. So its `after` edges become data that the source writes and the others
/// read, which orders and cancels them in the same way.
void replay_plan::add_tokens(context& owner, const std::vector<bool>& is_bundled) {
  std::unordered_map<std::uint32_t, datum*> by_source;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    for (const std::uint32_t source : tasks[i].task->after) {
      if (!is_bundled[i] && !is_bundled[source]) {
        tasks[i].after.push_back(source);
        continue;
      }
      datum*& token = by_source[source];
      if (!token) {
        token = tokens_.emplace_back(make_token(owner)).get();
        tasks[source].tokens.push_back({token, mode::write});
      }
      tasks[i].tokens.push_back({token, mode::read});
    }
  }
}

bool replay_plan::may_be_held_up(const context& owner) const {
  const auto holds_up = [this](const edge& use) {
    const auto named = wholes_.find(use.target->whole);
    const std::lock_guard lock(use.target->queue.lock);
    const edge* later = use.linked ? use.later() : nullptr;
    while (later && !conflict(use.how, later->how)) later = later->later();
    return later || (named != wholes_.end() && (named->second || writes(use.how)));
  };
  return !wholes_.empty() && std::ranges::any_of(owner.holdings(), [&](const handle<node>& each) {
    const std::lock_guard lock(each->lock);
    return !each->ended() && (each->followers || std::ranges::any_of(each->uses(), holds_up));
  });
}

} // namespace quiesce::detail
