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

#include <fmt/format.h>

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

std::uint64_t call_of(const use& what, std::optional<int> viewer) noexcept {
  return mix_hash(hash_of(what, static_cast<std::uint64_t>(call_kind::acquire)),
                  static_cast<std::uint64_t>(viewer.value_or(no_rank)));
}

void enter_acquire(cluster_context& cluster, std::uint64_t call, datum& target, location where) {
  cluster.progress.enter(
      call, fmt::format("is in runtime::acquire at {}, for {}", describe(where), describe(target)));
}

/// This rank's view in a collective acquire, or why it has none.
struct own_view {
  handle<node> view;
  handle<failure> error;
  std::exception_ptr deadlock;
};

own_view open_own_view(context& owner, use shown, location where) {
  own_view own;
  try {
    own.view = acquire_here(owner, shown, where);
  } catch (const deadlock_error&) {
    own.error = reads(shown.how) ? poison_of(*shown.target) : handle<failure>{};
    if (!own.error) own.deadlock = std::current_exception();
  } catch (...) {
    own.error = reads(shown.how) ? poison_of(*shown.target) : handle<failure>{};
    if (!own.error) own.error = make_failure(std::current_exception(), "runtime::acquire");
  }
  return own;
}

/// Ends the call on every rank. If any has an error, all end their views and throw it.
collective_outcome finish_acquire(cluster_context& cluster, const own_view& own, mode how,
                                  contribution part, location where) {
  if (own.deadlock) {
    cluster.progress.leave(message_of(own.deadlock));
    std::rethrow_exception(own.deadlock);
  }
  if (own.error) part.errors.push_back({own.error});
  // A view that only writes does not fail for a lost write, since it would not have shown it.
  if (reads(how)) add_errors(part.errors, cluster.views.lost_writes());
  collective_outcome result =
      finish_collective(cluster, std::move(part), "runtime::acquire", where);
  if (result.has_changes && result.errors.empty() && reads(how)) {
    collective_outcome more =
        share_lost_writes(cluster, cluster.views.lost_writes(), "runtime::acquire", where);
    result.interruption = std::move(more.interruption);
    result.errors = std::move(more.errors);
  }
  if (!result.interruption && result.errors.empty()) return result;
  if (own.view) cancel_view(*own.view);
  const handle<failure> chosen = result.interruption ? result.interruption : result.errors.front();
  cluster.views.forget({chosen}); // Other lost writes are left for the next call.
  chosen->caught_everywhere = true;
  chosen->deliver();
}

/// For every rank's view of a few bytes, which come down the tree with the call's result. Null if
/// the owner has resized them to more than that.
handle<node> acquire_by_broadcast(cluster_context& cluster, use what, location where) {
  datum& target = *what.target;
  enter_acquire(cluster, call_of(what, std::nullopt), target, where);
  own_view own;
  if (target.whole->rank == cluster.rank) own = open_own_view(cluster.owner, what, where);
  contribution part;
  if (const buffer storage = own.view ? state_of(*own.view).storage : buffer{};
      own.view && storage.rows * storage.columns * storage.element_size <= eager_limit) {
    part.rows = storage.rows;
    for (std::size_t column = 0; column < storage.columns && storage.rows > 0; ++column) {
      part.contents.append(reinterpret_cast<const char*>(column_of(storage, column).data()),
                           storage.rows * storage.element_size);
    }
  }
  const collective_outcome result = finish_acquire(cluster, own, what.how, std::move(part), where);
  if (!result.rows) {
    if (own.view) cancel_view(*own.view);
    return {};
  }
  if (own.view) return own.view;
  const handle<datum> copy = make_received(
      cluster.owner, target.shape.with_size(*result.rows, target.shape.columns), where);
  std::ranges::copy(result.contents, static_cast<char*>(host_buffer(*copy).data));
  return acquire_here(cluster.owner, {copy.get(), mode::read}, where);
}

handle<node> acquire_by_transfers(cluster_context& cluster, use what, std::optional<int> viewer,
                                  location where) {
  datum& target = *what.target;
  const int owner_rank = target.whole->rank;
  const std::uint64_t call = call_of(what, viewer);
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

  enter_acquire(cluster, call, target, where);
  own_view own;
  if (views) own = open_own_view(cluster.owner, {copy ? copy.get() : &target, what.how}, where);
  if (copy && returns) traffic.send_result(*copy, owner_rank);
  const handle<node>& view = own.view;
  contribution part;
  if (view && !copy && !viewer && !reads(what.how) && !target.type &&
      state_of(*view).storage.rows != global_region_of(target).rows)
    part.rows = state_of(*view).storage.rows;
  const collective_outcome result = finish_acquire(cluster, own, what.how, std::move(part), where);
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

} // namespace

void collective_wait(cluster_context& cluster, location where) {
  context& owner = cluster.owner;
  const auto kept = handle<context>::share(&owner);
  const cluster_context::submit_guard guard(cluster, "wait", where);
  const step_runner::call step(cluster.progress.steps, std::nullopt);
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
  const cluster_context::submit_guard guard(cluster, "acquire", where);
  const global_region area = global_region_of(*what.target);
  const step_runner::call step(cluster.progress.steps,
                               reads(what.how) ? std::optional(area) : std::nullopt);
  if (!viewer && what.how == mode::read && !what.target->type &&
      area.rows * area.columns * what.target->shape.element_size <= eager_limit) {
    if (handle<node> view = acquire_by_broadcast(cluster, what, where)) return view;
  }
  return acquire_by_transfers(cluster, what, viewer, where);
}

} // namespace quiesce::detail
