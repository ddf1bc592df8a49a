// The collective calls: waiting, acquiring and leaving.
#include "engine/cluster/cluster_context.hpp"

#include "engine/cluster/transfers.hpp"
#include "engine/graph/error_summary.hpp"
#include "engine/runtime/data.hpp"
#include "engine/runtime/exit_wait.hpp"
#include "engine/runtime/parts.hpp"
#include "engine/runtime/view.hpp"
#include "engine/runtime/waits.hpp"
#include "engine/trace/tracer.hpp"

#include <quiesce/error.hpp>

#include <fmt/core.h>

namespace quiesce::detail {
namespace {

enum class call_kind : std::uint8_t { wait = 1, acquire, leave, compare };

std::atomic<std::uint32_t> last_number{0};

handle<node> make_awaited(core& owner, const char* name, location where) {
  handle<node> result = make_message(owner, name, {}, where);
  retain(result.get());
  return result;
}

/// Only the exchange ends such a node, and it always does.
void await(node& target, const char* call, location where, bool in_destructor) noexcept {
  wait({.target = target,
        .call = call,
        .where = where,
        .never_yields = true,
        .ends_cluster = in_destructor});
}

/// What every rank gets from a collective call.
struct agreed {
  /// Why the ranks did not get to the end of it: a deadlock, or a divergence.
  handle<failure> obstacle;
  failure_list errors;
  std::optional<std::uint64_t> rows;
  /// It has brought the owners news of changes to views.
  bool has_changes = false;
};

agreed agree(membership& cluster, ballot vote, const char* call, location where,
             bool in_destructor = false) {
  const handle<node> outcome = make_awaited(cluster.owner, "same call on the other ranks", where);
  const auto own = std::make_shared<ballot>(std::move(vote));
  own->notes = cluster.views.notes();
  cluster.network.vote(*outcome, own);
  await(*outcome, call, where, in_destructor);
  agreed result;
  {
    // The exchange's thread may drop the node last, and should not be left to destroy the error.
    const std::lock_guard lock(outcome->lock);
    if (!outcome->ended()) return result; // Exit has given up on it.
    result = {std::move(outcome->cause), std::move(own->verdict), own->rows};
  }
  if (!result.obstacle) result.has_changes = cluster.views.read(own->all_notes, own->notes.size());
  return result;
}

void propose_all(std::vector<ballot::entry>& entries, const failure_list& errors) {
  for (const handle<failure>& each :
       std::span(errors).first(std::min(errors.size(), most_shared_errors))) {
    entries.push_back({each});
  }
}

ballot ballot_for(const error_log::share& own) {
  ballot vote;
  propose_all(vote.errors, own.due);
  std::map<std::uint64_t, std::uint64_t> repeats;
  for (const handle<failure>& each : own.caught) {
    if (error_summary* const summary = error_summary::in(*each)) {
      vote.caught += summary->fold();
      if (handle<failure> example = summary->example())
        vote.errors.push_back({std::move(example), like_no_other});
      continue;
    }
    const std::uint64_t weight = weight_of(*each);
    vote.caught += weight;
    // Another rank's error does not take the place of one of ours among those that are alike.
    vote.errors.push_back({each, each->remote ? 1 : mix_hash(weight, ++repeats[weight]) | 1U});
  }
  // libstdc++ 12's stable_sort draws a warning from clang.
  std::multimap<std::uint64_t, ballot::entry> in_order;
  for (ballot::entry& each : std::exchange(vote.errors, {})) {
    const std::uint64_t sequence = each.error->sequence;
    in_order.emplace(sequence, std::move(each));
  }
  for (auto& [sequence, each] : in_order) vote.errors.push_back(std::move(each));
  return vote;
}

/// After a call that has brought the owners news of changes to views, they tell every rank what
/// they have found.
agreed agree_on_losses(membership& cluster, const failure_list& losses, const char* call,
                       location where) {
  ballot vote;
  propose_all(vote.errors, losses);
  cluster.network.enter(static_cast<std::uint64_t>(call_kind::compare),
                        fmt::format("is in {} at {}", call, describe(where)));
  return agree(cluster, std::move(vote), call, where);
}

/// For a wait that has told the others of these. The verdict may not have had room for them all.
void take_losses(membership& cluster, const failure_list& losses, failure_list& verdict) {
  verdict.insert(verdict.end(), losses.begin(), losses.end());
  cluster.views.forget(losses);
}

/// Gives a view of a copy that has no contents yet the size of the owner's.
void resize_view(node& view, datum& copy, std::size_t rows) {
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

membership::membership(core& runtime, std::unique_ptr<transport> connection, std::size_t budget)
    : owner(runtime), rank(connection->rank()), ranks(connection->ranks()), number(++last_number),
      network(runtime, std::move(connection), budget), views(runtime, rank, ranks) {}

void membership::start() {
  network.network().on_ending([this] { return end_with_network(); });
  network.start();
  stand_in = make_received(owner, {}, {});
}

membership::turn::turn(membership& cluster, const char* what, location where) : cluster_(cluster) {
  const node* const task = this_thread.current_task();
  const char* const problem = task && task->owner == &cluster.owner
                                  ? "is inside a task, where the ranks cannot agree on its order"
                              : cluster.has_left() ? "comes after the end of MPI or of the runtime"
                              : cluster.busy_.exchange(true, std::memory_order_acquire)
                                  ? "comes while another thread submits or waits for the ranks, so "
                                    "they cannot agree on its order"
                                  : nullptr;
  if (problem)
    throw usage_error(
        fmt::format("the {} at {} involves other ranks but {}", what, describe(where), problem));
  cluster.network.submitter.store(&this_thread, std::memory_order_relaxed); // It is only compared.
}

void membership::begin_leaving() noexcept {
  if (leaving_.exchange(true)) return;
  network.submitter = &this_thread;
  network.enter(static_cast<std::uint64_t>(call_kind::leave),
                fmt::format("is ending the runtime made at {}", describe(owner.made_at)));
}

void membership::finish_leaving() noexcept {
  const std::lock_guard lock(leave_mutex_);
  if (std::exchange(left_, true)) return;
  const char* const call = "the end of the runtime made";
  views.close_all();
  const handle<failure> error = agree(*this, {}, call, owner.made_at, true).obstacle;
  if (error && !error->delivered) {
    if (rank == 0) owner.report(fmt::format("quiesce: {}\n", message_of(error->exception)));
    if (exiting()) fail_exit();
  }
  for (const handle<failure>& loss : views.losses()) {
    owner.report(fmt::format("quiesce: {}\n", message_of(loss->exception)));
    fail_exit();
  }
  const handle<node> closed = make_awaited(owner, "end of the connection", owner.made_at);
  network.close(*closed);
  await(*closed, call, owner.made_at, true);
  network.stop();
  stand_in = {};
}

bool membership::end_with_network() noexcept {
  const auto kept = handle<core>::share(&owner);
  begin_leaving();
  const handle<node> fence = close_fence(*owner.tasks);
  if (owner.abandoned || (fence && wait({.target = *fence,
                                         .call = "the end of MPI, for the runtime made",
                                         .where = owner.made_at,
                                         .in_destructor = true,
                                         .may_defer = true}) != wait_end::reached)) {
    network.sever();
    return false;
  }
  finish_leaving();
  return true;
}

void wait_together(membership& cluster, location where) {
  core& owner = cluster.owner;
  const auto kept = handle<core>::share(&owner);
  const membership::turn alone(cluster, "wait", where);
  cluster.network.enter(static_cast<std::uint64_t>(call_kind::wait),
                        fmt::format("is in runtime::wait at {}", describe(where)));
  const handle<node> fence = close_fence(*owner.tasks);
  try {
    if (fence) wait({.target = *fence, .call = "runtime::wait", .where = where});
  } catch (const deadlock_error& error) {
    cluster.network.leave(error.what());
    throw;
  }
  const error_log::share own = owner.errors.share_up_to(fence.get());
  ballot vote = ballot_for(own);
  failure_list losses = cluster.views.losses();
  propose_all(vote.errors, losses);
  agreed result = agree(cluster, std::move(vote), "runtime::wait", where);
  if (result.obstacle) result.obstacle->deliver();
  take_losses(cluster, losses, result.errors);
  if (result.has_changes) {
    losses = cluster.views.losses();
    const agreed more = agree_on_losses(cluster, losses, "runtime::wait", where);
    if (more.obstacle) result.errors.push_back(more.obstacle);
    result.errors.insert(result.errors.end(), more.errors.begin(), more.errors.end());
    if (!more.obstacle) take_losses(cluster, losses, result.errors);
  }
  owner.errors.deliver_together(own, std::move(result.errors));
}

handle<node> acquire_together(membership& cluster, use what, std::optional<int> viewer,
                              location where) {
  core& owner = cluster.owner;
  const membership::turn alone(cluster, "acquire", where);
  datum& target = *what.target;
  const int keeper = target.whole->rank;
  const std::uint64_t call = mix_hash(hash_of(what, static_cast<std::uint64_t>(call_kind::acquire)),
                                      static_cast<std::uint64_t>(viewer.value_or(no_rank)));
  const bool views = viewer.value_or(cluster.rank) == cluster.rank;
  const bool returns = viewer && viewer != keeper && writes(what.how);
  transfers moves(cluster, "acquire", where);
  moves.quiet = true;

  handle<datum> copy;
  if (cluster.rank == keeper) {
    for (int rank = viewer.value_or(0); rank <= viewer.value_or(cluster.ranks - 1); ++rank) {
      if (rank == keeper) continue;
      moves.concern(rank, call);
      if (reads(what.how)) moves.send(target, rank);
      if (returns) moves.take_result(what, rank);
    }
  } else if (views) {
    moves.concern(keeper, call);
    copy = moves.make_copy(what);
    moves.post();
  }

  cluster.network.enter(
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
  if (copy && returns) moves.send_result(*copy, keeper);
  if (deadlock) {
    cluster.network.leave(message_of(deadlock));
    std::rethrow_exception(deadlock);
  }
  ballot vote;
  if (error) vote.errors.push_back({error});
  // A view to write is not refused for what it would not have shown.
  if (reads(what.how)) propose_all(vote.errors, cluster.views.losses());
  if (view && !copy && !viewer && !reads(what.how) && !target.type &&
      state_of(*view).storage.rows != piece_of(target).rows)
    vote.rows = state_of(*view).storage.rows;
  agreed result = agree(cluster, std::move(vote), "runtime::acquire", where);
  if (result.has_changes && result.errors.empty() && reads(what.how))
    result = agree_on_losses(cluster, cluster.views.losses(), "runtime::acquire", where);
  if (result.obstacle || !result.errors.empty()) {
    if (view) cancel_view(*view);
    const handle<failure> chosen = result.obstacle ? result.obstacle : result.errors.front();
    cluster.views.forget({chosen}); // Other losses are left for the next call.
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
