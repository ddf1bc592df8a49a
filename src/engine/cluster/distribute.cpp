// Works out this rank's share of a task, and submits it.
#include "engine/cluster/transfers.hpp"
#include "engine/graph/context.hpp"
#include "engine/submit/submit.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

/// An access to another rank's data. There is one for a region, however often the task names it;
/// but each reduction has its own.
struct remote_access {
  use access;
  int rank;
  handle<datum> copy{};               // NOLINT(readability-redundant-member-init)
  std::optional<std::size_t> input{}; // NOLINT(readability-redundant-member-init)
  /// On its owner: its contents are on their way.
  bool sent = false;
};

template <class Visit>
void for_each_earlier(const cluster_context& cluster, const task_settings& settings, int runner,
                      Visit&& visit) {
  const auto look = [&](const event& earlier) {
    const whereabouts at = internals::runs_at(earlier);
    if (at.cluster == cluster.number && at.rank != runner) visit(earlier, at.rank);
  };
  look(settings.first_after);
  for (const event& each : settings.more_after) look(each);
}

class distributed_task {
public:
  distributed_task(cluster_context& cluster, const task_settings& settings, int runner,
                   std::span<const use> accesses, location where)
      : cluster_(cluster), settings_(settings), runner_(runner), accesses_(accesses), where_(where),
        transfers_(cluster, settings.name, where),
        hash_(
            mix_hash(std::hash<std::string>{}(settings.name), static_cast<std::uint64_t>(runner))) {
    transfers_.group = settings.group;
    transfers_.priority = settings.priority;
    transfers_.always = settings.always;
    if (settings.always) hash_ = mix_hash(hash_, 1);
    std::map<global_region, std::size_t> known;
    for (const use& each : accesses) {
      const int rank = each.target->whole->rank;
      if (rank != no_rank) hash_ = hash_of(each, hash_);
      std::size_t index = SIZE_MAX;
      if (rank != no_rank && rank != runner) {
        index =
            each.how == mode::reduce
                ? remote_.size()
                : known.try_emplace(global_region_of(*each.target), remote_.size()).first->second;
        if (index == remote_.size()) remote_.push_back({each, rank});
        if (mode& how = remote_[index].access.how; how != each.how || how == mode::commute)
          how = mode::update;
      }
      remote_index_.push_back(index);
    }
    check_overlaps(known);
  }

  handle<node> run_here(const body_table& table, void* closure) {
    std::vector<use> accesses(accesses_.begin(), accesses_.end());
    for (std::size_t i = 0; i < accesses.size(); ++i) {
      if (remote_index_[i] != SIZE_MAX)
        accesses[i].target = &local_target(remote_[remote_index_[i]]);
    }
    std::set<int> peers;
    for (const remote_access& each : remote_) peers.insert(each.rank);
    for_each_earlier(cluster_, settings_, runner_, [&](const event&, int rank) {
      peers.insert(rank);
      transfers_.expect_outcome(rank);
    });
    task_settings settings = settings_;
    (internals::state(settings.first_after) ? settings.more_after.emplace_back()
                                            : settings.first_after) = transfers_.inputs_arrived();
    handle<node> task = submit_here(settings, accesses, table, closure, where_);
    committed_ = true;
    for (const int peer : peers) transfers_.record_task(peer, hash_with(peer));
    transfers_.post(task);
    for (const remote_access& each : remote_) {
      if (!writes(each.access.how)) continue;
      cluster_.progress.steps.note_result(
          global_region_of(*each.access.target),
          transfers_.send_result(*each.copy, each.rank, each.access.folding));
    }
    return task;
  }

  handle<node> run_elsewhere(int own) {
    committed_ = true;
    transfers_.record_task(runner_, hash_with(own));
    for (remote_access& each : remote_) {
      if (each.rank == own && reads(each.access.how) && each.access.how != mode::reduce)
        each.sent = transfers_.send(*each.access.target, runner_);
    }
    for_each_earlier(cluster_, settings_, runner_, [&](const event& earlier, int rank) {
      if (rank == own) transfers_.send_outcome(earlier, runner_);
    });
    for (const remote_access& each : remote_) {
      if (each.rank == own && writes(each.access.how))
        transfers_.take_result(each.access, runner_, !(settings_.always && each.sent));
    }
    return transfers_.completion();
  }

  /// The other ranks now expect this task, so it cannot be taken back.
  bool committed() const noexcept { return committed_; }

private:
  /// Hashes only what the runner and `peer` both know: `peer` may have left out the tasks of other
  /// ranks that this one comes after.
  std::uint64_t hash_with(int peer) const {
    std::uint64_t outcomes = 0;
    for_each_earlier(cluster_, settings_, runner_,
                     [&](const event&, int rank) { outcomes += rank == peer ? 1 : 0; });
    return mix_hash(hash_, outcomes);
  }

  datum& local_target(remote_access& remote) {
    const bool shares_copy = remote.access.how == mode::read && !remote.access.target->type;
    if (!shares_copy) {
      if (!remote.copy) remote.copy = transfers_.make_copy(remote.access);
      return *remote.copy;
    }
    if (remote.input) {
      transfers_.expect_again(*remote.input);
      return *cluster_.placeholder;
    }
    remote.input = transfers_.inputs();
    return transfers_.expect(*remote.access.target);
  }

  /// Each region gets a copy of its own, so a write to one would not show in another that overlaps
  /// it.
  void check_overlaps(const std::map<global_region, std::size_t>& known) const {
    for (const auto& [area, index] : known) {
      const remote_access& written = remote_[index];
      if (!exclusive(written.access.how)) continue;
      for (auto next = known.lower_bound({area.id});
           next != known.end() && next->first.id == area.id; ++next) {
        const remote_access& other = remote_[next->second];
        if (&other == &written || !overlap(area, next->first)) continue;
        throw usage_error(fmt::format(
            "the task at {} runs on rank {}, where it cannot change {} and also name {}, "
            "which overlaps that; run it on their owner, rank {}",
            describe(where_), runner_, describe(*written.access.target),
            describe(*other.access.target), written.rank));
      }
    }
  }

  cluster_context& cluster_;
  const task_settings& settings_;
  const int runner_;
  std::span<const use> accesses_;
  location where_;
  std::vector<remote_access> remote_;
  /// By access: its index in `remote_`, or `SIZE_MAX` for data that is where the task runs.
  std::vector<std::size_t> remote_index_;
  transfers transfers_;
  std::uint64_t hash_;
  bool committed_ = false;
};

[[noreturn]] void refuse_local_result(datum& target, int runner, location where) {
  throw usage_error(fmt::format(
      "the task at {0} names owned data and so runs on rank {1} alone, but it changes {2}, which "
      "has no owner, so the other ranks' copies would be stale; give that an owner, or add "
      ".on(rank({1})) if only that rank needs it",
      describe(where), runner, describe(target)));
}

bool is_scratch(const datum& subject) noexcept { return subject.made_at.line == 0; }

[[gnu::noinline]] handle<node> submit_distributed(cluster_context& cluster,
                                                  const task_settings& settings, int runner,
                                                  std::span<const use> accesses,
                                                  const body_table& table, void* closure,
                                                  location where) {
  distributed_task task(cluster, settings, runner, accesses, where);
  try {
    return runner == cluster.rank ? task.run_here(table, closure)
                                  : task.run_elsewhere(cluster.rank);
  } catch (...) {
    if (task.committed()) cluster.progress.abort_all(std::current_exception());
    throw;
  }
}

} // namespace

event submit_to_cluster(cluster_context& cluster, const task_settings& settings, int runner,
                        std::span<const use> accesses, const body_table& table, void* closure,
                        location where) {
  bool crosses = false;
  bool involves_us = runner == cluster.rank;
  const auto involve = [&](int rank) {
    crosses = crosses || (rank != no_rank && rank != runner);
    involves_us = involves_us || rank == cluster.rank;
  };
  for (const use& each : accesses) {
    const datum& whole = *each.target->whole;
    if (whole.rank == no_rank && writes(each.how) && !settings.rank && !is_scratch(whole))
      refuse_local_result(*each.target, runner, where);
    involve(whole.rank);
  }
  for_each_earlier(cluster, settings, runner, [&](const event&, int rank) { involve(rank); });
  const whereabouts at{cluster.number, runner};
  if (!involves_us && !this_thread.current_task())
    return internals::make<event>(handle<node>{}, at);

  const cluster_context::submit_guard guard(cluster, "task", where);
  return internals::make<event>(
      !involves_us ? handle<node>{}
      : crosses    ? submit_distributed(cluster, settings, runner, accesses, table, closure, where)
                   : submit_here(settings, accesses, table, closure, where),
      at);
}

} // namespace quiesce::detail
