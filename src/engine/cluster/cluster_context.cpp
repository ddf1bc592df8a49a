#include "engine/cluster/cluster_context.hpp"

#include "base/process/exit_flag.hpp"
#include "engine/cluster/blocking_collective.hpp"
#include "engine/wait/exit_wait.hpp"
#include "engine/wait/scope_wait.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

std::atomic<std::uint32_t> last_number{0};

} // namespace

cluster_context::cluster_context(local_runtime& runtime, std::unique_ptr<transport> connection,
                                 std::size_t budget)
    : owner(runtime), rank(connection->rank()), ranks(connection->ranks()), number(++last_number),
      progress(runtime, runtime.workers, std::move(connection), budget),
      views(runtime, rank, ranks) {}

void cluster_context::start() {
  progress.network().on_finalize([this] { return finalize_with_transport(); });
  progress.start();
  placeholder = make_received(owner, {}, {});
}

cluster_context::submit_guard::submit_guard(cluster_context& cluster, const char* what,
                                            location where)
    : cluster_(cluster) {
  const node* const task = this_thread.current_task();
  const char* const problem =
      task && task->owner == &cluster.owner
          ? "is inside a task, where the ranks cannot agree on its order"
      : cluster.is_finalizing() ? "comes after the end of MPI or of the runtime"
      : !cluster.progress.may_drive()
          ? "is not on the thread that made the runtime; that takes MPI_THREAD_MULTIPLE"
      : cluster.busy_.exchange(true, std::memory_order_acquire)
          ? "comes while another thread submits or waits for the ranks, so "
            "they cannot agree on its order"
          : nullptr;
  if (problem)
    throw usage_error(
        fmt::format("the {} at {} involves other ranks but {}", what, describe(where), problem));
  cluster.progress.submitter.store(&this_thread, std::memory_order_relaxed); // It is only compared.
}

cluster_context::submit_guard::~submit_guard() {
  cluster_.busy_.store(false, std::memory_order_release);
  cluster_.progress.poll_if_due();
}

void cluster_context::begin_finalize() noexcept {
  // An exit that will abandon the work has no need of MPI, and may be on any thread.
  if (!exiting() || leaves_exit_to_ranks(owner)) progress.take_over();
  if (finalizing_.exchange(true)) return;
  progress.submitter = &this_thread;
  progress.steps.stop_stepping();
  progress.enter(static_cast<std::uint64_t>(call_kind::finalize),
                 fmt::format("is ending the runtime made at {}", describe(owner.made_at)));
}

void cluster_context::finish_finalize() noexcept {
  const std::lock_guard lock(finalize_mutex_);
  if (std::exchange(finalized_, true)) return;
  const char* const call = "the end of the runtime made";
  views.close_all();
  const handle<failure> error =
      finish_collective(*this, {}, call, owner.made_at, true).interruption;
  if (error && !error->delivered) {
    if (rank == 0) owner.report(fmt::format("quiesce: {}\n", message_of(error->exception)));
    if (exiting()) fail_exit();
  }
  for (const handle<failure>& lost_write : views.lost_writes()) {
    owner.report(fmt::format("quiesce: {}\n", message_of(lost_write->exception)));
    fail_exit();
  }
  const handle<node> closed = make_completion_node(owner, "end of the connection", owner.made_at);
  progress.close(*closed);
  wait_for_completion(*closed, call, owner.made_at, true);
  progress.stop();
  placeholder = {};
}

bool cluster_context::finalize_with_transport() noexcept {
  const auto kept = handle<context>::share(&owner);
  begin_finalize();
  const handle<node> fence = close_fence(*owner.tasks);
  if (owner.abandoned || (fence && wait({.target = *fence,
                                         .call = "the end of MPI, for the runtime made",
                                         .where = owner.made_at,
                                         .in_destructor = true,
                                         .may_defer = true}) != wait_end::reached)) {
    progress.abandon_transport();
    return false;
  }
  finish_finalize();
  return true;
}

} // namespace quiesce::detail
