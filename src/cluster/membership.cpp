// The collective calls: waiting, acquiring and leaving.
#include "cluster/membership.hpp"

#include "cluster/transfers.hpp"
#include "runtime/exit_wait.hpp"
#include "runtime/parts.hpp"
#include "runtime/view.hpp"
#include "runtime/waits.hpp"
#include "trace/tracer.hpp"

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
};

agreed agree(membership& cluster, std::vector<ballot::entry> errors, const char* call,
             location where, bool in_destructor = false) {
  const handle<node> outcome = make_awaited(cluster.owner, "same call on the other ranks", where);
  const auto own = std::make_shared<ballot>();
  own->errors = std::move(errors);
  own->notes = cluster.views.notes();
  cluster.network.vote(*outcome, own);
  await(*outcome, call, where, in_destructor);
  agreed result;
  {
    // The exchange's thread may drop the node last, and should not be left to destroy the error.
    const std::lock_guard lock(outcome->lock);
    if (!outcome->ended()) return result; // Exit has given up on it.
    result = {std::move(outcome->cause), std::move(own->verdict)};
  }
  if (!result.obstacle) cluster.views.read(own->all_notes, own->notes.size());
  return result;
}

void propose_all(std::vector<ballot::entry>& entries, const failure_list& errors) {
  for (const handle<failure>& each :
       std::span(errors).first(std::min(errors.size(), most_shared_errors))) {
    entries.push_back({each});
  }
}

std::vector<ballot::entry> entries_for(const error_log::share& own) {
  std::vector<ballot::entry> entries;
  propose_all(entries, own.due);
  std::map<std::uint64_t, std::uint64_t> repeats;
  for (const handle<failure>& each : own.caught) {
    const std::uint64_t text = std::hash<std::string>{}(each->origin + message_of(each->exception));
    entries.push_back({each, mix_hash(text, ++repeats[text]) | 1U});
  }
  std::ranges::stable_sort(entries, {}, [](const auto& each) { return each.error->sequence; });
  return entries;
}

/// After a call that has brought the owners news of changes to views, they tell every rank what
/// they have found.
failure_list agree_on_losses(membership& cluster, const char* call, location where) {
  if (!cluster.views.has_heard_changes()) return {};
  std::vector<ballot::entry> losses;
  propose_all(losses, cluster.views.take_losses());
  cluster.network.enter(static_cast<std::uint64_t>(call_kind::compare),
                        fmt::format("is in {} at {}", call, describe(where)));
  agreed result = agree(cluster, std::move(losses), call, where);
  return result.obstacle ? failure_list{result.obstacle} : std::move(result.errors);
}

} // namespace

membership::membership(core& runtime, std::unique_ptr<transport> connection, std::size_t budget)
    : owner(runtime), rank(connection->rank()), ranks(connection->ranks()), number(++last_number),
      network(runtime, std::move(connection), budget), views(rank, ranks) {}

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
  const handle<failure> error = agree(*this, {}, call, owner.made_at, true).obstacle;
  if (error && !error->delivered) {
    if (rank == 0) owner.report(fmt::format("quiesce: {}\n", message_of(error->exception)));
    if (exiting()) fail_exit();
  }
  for (const handle<failure>& loss : views.take_losses()) {
    owner.report(fmt::format("quiesce: {}\n", message_of(loss->exception)));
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
  std::vector<ballot::entry> entries = entries_for(own);
  // An owner whose view ended late has found these since the last call.
  if (!cluster.views.has_heard_changes()) propose_all(entries, cluster.views.take_losses());
  agreed result = agree(cluster, std::move(entries), "runtime::wait", where);
  if (result.obstacle) result.obstacle->deliver();
  std::ranges::copy(agree_on_losses(cluster, "runtime::wait", where),
                    std::back_inserter(result.errors));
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
  std::vector<ballot::entry> errors;
  if (error) errors.push_back({error});
  agreed result = agree(cluster, std::move(errors), "runtime::acquire", where);
  // A view to write is not refused for what it would not have shown.
  if (!result.obstacle && result.errors.empty() && reads(what.how))
    result.errors = agree_on_losses(cluster, "runtime::acquire", where);
  if (result.obstacle || !result.errors.empty()) {
    if (view) {
      const auto shown_data = handle<datum>::adopt(state_of(*view).shown);
      close_view(*view, status::cancelled);
    }
    failure& chosen = result.obstacle ? *result.obstacle : *result.errors.front();
    chosen.caught_everywhere = true;
    chosen.deliver();
  }
  if (!viewer && writes(what.how)) cluster.views.open(*view, target, where);
  return view;
}

} // namespace quiesce::detail
