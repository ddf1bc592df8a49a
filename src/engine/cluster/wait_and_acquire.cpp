// `runtime::wait` and `runtime::acquire` as collective calls.
#include "engine/cluster/blocking_collective.hpp"
#include "engine/cluster/transfers.hpp"
#include "engine/graph/context.hpp"
#include "engine/graph/datum_storage.hpp"
#include "engine/graph/error_summary.hpp"
#include "engine/submit/parts.hpp"
#include "engine/submit/view.hpp"
#include "engine/wait/scope_wait.hpp"

#include <quiesce/error.hpp>

#include <fmt/core.h>

namespace quiesce::detail {
namespace {

void add_errors(std::vector<contribution::entry>& entries, const failure_list& errors) {
  for (const handle<failure>& each :
       std::span(errors).first(std::min(errors.size(), most_shared_errors))) {
    entries.push_back({each});
  }
}

contribution contribution_of(const error_log::share& own) {
  contribution part;
  add_errors(part.errors, own.due);
  std::map<std::uint64_t, std::uint64_t> repeats;
  for (const handle<failure>& each : own.caught) {
    if (error_summary* const summary = error_summary::in(*each)) {
      part.caught += summary->fold();
      if (handle<failure> example = summary->example())
        part.errors.push_back({std::move(example), summary_signature});
      continue;
    }
    const std::uint64_t weight = weight_of(*each);
    part.caught += weight;
    // Another rank's error is not counted among our own errors that are alike.
    part.errors.push_back({each, each->remote ? 1 : mix_hash(weight, ++repeats[weight]) | 1U});
  }
  // libstdc++ 12's stable_sort draws a warning from clang.
  std::multimap<std::uint64_t, contribution::entry> in_order;
  for (contribution::entry& each : std::exchange(part.errors, {})) {
    const std::uint64_t sequence = each.error->sequence;
    in_order.emplace(sequence, std::move(each));
  }
  for (auto& [sequence, each] : in_order) part.errors.push_back(std::move(each));
  return part;
}

/// A second collective call, for when the first has carried changes to views: the owners tell every
/// rank of the lost writes that they have found.
collective_outcome share_lost_writes(cluster_context& cluster, const failure_list& lost_writes,
                                     const char* call, location where) {
  contribution part;
  add_errors(part.errors, lost_writes);
  cluster.progress.enter(static_cast<std::uint64_t>(call_kind::compare),
                         fmt::format("is in {} at {}", call, describe(where)));
  return finish_collective(cluster, std::move(part), call, where);
}

/// For a wait that has contributed these errors. Its result may not have had room for them all.
void take_lost_writes(cluster_context& cluster, const failure_list& lost_writes,
                      failure_list& agreed_errors) {
  agreed_errors.insert(agreed_errors.end(), lost_writes.begin(), lost_writes.end());
  cluster.views.forget(lost_writes);
}

/// Gives a view of a copy that has no contents yet the size of the owner's.
void resize_view(node& view, datum& copy, std::size_t rows) {
  begin_resize(copy);
  copy.source = datum_source::engine; // Only a task can give it paged storage.
  const buffer resized = resize_storage(&copy, rows);
  buffer& storage = state_of(view).storage;
  storage.data = resized.data;
  storage.rows = resized.rows;
  storage.ld = resized.ld;
}

void cancel_view(node& view) noexcept {
  const auto shown = handle<datum>::adopt(state_of(view).shown);
  close_view(view, status::cancelled);
}

} // namespace

void collective_wait(cluster_context& cluster, location where) {
  context& owner = cluster.owner;
  const auto kept = handle<context>::share(&owner);
  const cluster_context::submit_guard guard(cluster, "wait", where);
  cluster.progress.enter(static_cast<std::uint64_t>(call_kind::wait),
                         fmt::format("is in runtime::wait at {}", describe(where)));
  const handle<node> fence = close_fence(*owner.tasks);
  try {
    if (fence) wait({.target = *fence, .call = "runtime::wait", .where = where});
  } catch (const deadlock_error& error) {
    cluster.progress.leave(error.what());
    throw;
  }
  const error_log::share own = owner.errors.share_up_to(fence.get());
  contribution part = contribution_of(own);
  failure_list lost_writes = cluster.views.lost_writes();
  add_errors(part.errors, lost_writes);
  collective_outcome result = finish_collective(cluster, std::move(part), "runtime::wait", where);
  if (result.interruption) result.interruption->deliver();
  take_lost_writes(cluster, lost_writes, result.errors);
  if (result.has_changes) {
    lost_writes = cluster.views.lost_writes();
    const collective_outcome more = share_lost_writes(cluster, lost_writes, "runtime::wait", where);
    if (more.interruption) result.errors.push_back(more.interruption);
    result.errors.insert(result.errors.end(), more.errors.begin(), more.errors.end());
    if (!more.interruption) take_lost_writes(cluster, lost_writes, result.errors);
  }
  owner.errors.deliver_collective(own, std::move(result.errors));
}

handle<node> collective_acquire(cluster_context& cluster, use what, std::optional<int> viewer,
                                location where) {
  context& owner = cluster.owner;
  const cluster_context::submit_guard guard(cluster, "acquire", where);
  datum& target = *what.target;
  const int owner_rank = target.whole->rank;
  const std::uint64_t call = mix_hash(hash_of(what, static_cast<std::uint64_t>(call_kind::acquire)),
                                      static_cast<std::uint64_t>(viewer.value_or(no_rank)));
  const bool views = viewer.value_or(cluster.rank) == cluster.rank;
  const bool returns = viewer && viewer != owner_rank && writes(what.how);
  transfers traffic(cluster, "acquire", where);
  traffic.quiet = true;

  handle<datum> copy;
  if (cluster.rank == owner_rank) {
    for (int rank = viewer.value_or(0); rank <= viewer.value_or(cluster.ranks - 1); ++rank) {
      if (rank == owner_rank) continue;
      traffic.record_task(rank, call);
      if (reads(what.how)) traffic.send(target, rank);
      if (returns) traffic.take_result(what, rank);
    }
  } else if (views) {
    traffic.record_task(owner_rank, call);
    copy = traffic.make_copy(what);
    traffic.post();
  }

  cluster.progress.enter(
      call, fmt::format("is in runtime::acquire at {}, for {}", describe(where), describe(target)));

  handle<node> view;
  handle<failure> error;
  datum& shown = copy ? *copy : target;
  std::exception_ptr deadlock;
  try {
    if (views) view = acquire_here(owner, {&shown, what.how}, where);
  } catch (const deadlock_error&) {
    error = reads(what.how) ? poison_of(shown) : handle<failure>{};
    if (!error) deadlock = std::current_exception();
  } catch (...) {
    error = reads(what.how) ? poison_of(shown) : handle<failure>{};
    if (!error) error = make_failure(std::current_exception(), "runtime::acquire");
  }
  if (copy && returns) traffic.send_result(*copy, owner_rank);
  if (deadlock) {
    cluster.progress.leave(message_of(deadlock));
    std::rethrow_exception(deadlock);
  }
  contribution part;
  if (error) part.errors.push_back({error});
  // A view that only writes does not fail for a lost write, since it would not have shown it.
  if (reads(what.how)) add_errors(part.errors, cluster.views.lost_writes());
  if (view && !copy && !viewer && !reads(what.how) && !target.type &&
      state_of(*view).storage.rows != global_region_of(target).rows)
    part.rows = state_of(*view).storage.rows;
  collective_outcome result =
      finish_collective(cluster, std::move(part), "runtime::acquire", where);
  if (result.has_changes && result.errors.empty() && reads(what.how))
    result = share_lost_writes(cluster, cluster.views.lost_writes(), "runtime::acquire", where);
  if (result.interruption || !result.errors.empty()) {
    if (view) cancel_view(*view);
    const handle<failure> chosen =
        result.interruption ? result.interruption : result.errors.front();
    cluster.views.forget({chosen}); // Other lost writes are left for the next call.
    chosen->caught_everywhere = true;
    chosen->deliver();
  }
  std::exception_ptr no_room;
  try {
    if (copy && result.rows) resize_view(*view, *copy, *result.rows);
  } catch (...) {
    no_room = std::current_exception();
  }
  if (!viewer && writes(what.how)) cluster.views.open(*view, target, where);
  if (no_room) {
    cancel_view(*view);
    std::rethrow_exception(no_room);
  }
  return view;
}

} // namespace quiesce::detail
