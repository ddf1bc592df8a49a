#include "backends/mpi/lifetime.hpp"

#include <quiesce/error.hpp>

#include <mpi.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace quiesce::mpi {
namespace {

using namespace std::chrono_literals;

/// Never destroyed, since it is needed during exit.
struct process_state {
  std::mutex mutex;
  /// Oldest first.
  std::vector<std::pair<const void*, std::function<bool()>>> finalizers;
  /// The process that first made a cluster, or 0.
  pid_t user = 0;
  /// These two are set if we initialized MPI, and so have to finalize it.
  pid_t starter = 0;
  MPI_Comm exiting = MPI_COMM_NULL;
};

process_state& process() {
  static auto* const state = new process_state;
  return *state;
}

/// Newest first, as destructors would. False if one had to give up.
bool run_finalizers() {
  bool finished = true;
  for (std::unique_lock lock(process().mutex); !process().finalizers.empty(); lock.lock()) {
    const std::function<bool()> finish = std::move(process().finalizers.back().second);
    process().finalizers.pop_back();
    lock.unlock();
    finished = finish() && finished;
  }
  return finished;
}

bool has_runtimes() {
  const std::lock_guard lock(process().mutex);
  return !process().finalizers.empty();
}

/// False if the other ranks have not reached it within the limit.
bool exit_barrier(std::chrono::steady_clock::duration limit) {
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(process().exiting, &barrier);
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; MPI_Test(&barrier, &done, MPI_STATUS_IGNORE), done == 0;) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > limit) return false;
    std::this_thread::sleep_for(std::min<std::chrono::steady_clock::duration>(waited / 8, 10ms));
  }
  return true;
}

/// If a process exits without finalizing MPI, the launcher ends the job. A rank that fails alone
/// relies on that.
void finalize_at_exit(int status, void* /*unused*/) {
  int ended = 0;
  MPI_Finalized(&ended);
  if (getpid() != process().starter || ended != 0 || (status != 0 && has_runtimes()) ||
      !run_finalizers())
    return;
  if (!exit_barrier(status != 0 ? 3s : std::chrono::steady_clock::duration::max())) return;
  MPI_Comm_free(&process().exiting);
  MPI_Finalize();
}

} // namespace

void init_if_needed() {
  const std::lock_guard lock(process().mutex);
  if (process().user != 0 && process().user != getpid()) {
    throw usage_error(
        "MPI does not work in the child of a fork; give the child's runtime no cluster");
  }
  int flag = 0;
  MPI_Finalized(&flag);
  if (flag != 0) throw usage_error("MPI has been finalised, so no cluster can be made any more");
  MPI_Initialized(&flag);
  if (flag == 0) {
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &flag);
    process().starter = getpid();
    MPI_Comm_dup(MPI_COMM_WORLD, &process().exiting);
    on_exit(finalize_at_exit, nullptr);
  }
  if (std::exchange(process().user, getpid()) != 0) return;
  // MPI_Finalize deletes this attribute first, while all of MPI still works.
  int key = 0;
  const auto at_end = [](MPI_Comm, int, void*, void*) {
    run_finalizers();
    return MPI_SUCCESS;
  };
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_end, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  MPI_Comm_free_keyval(&key);
}

void call_at_finalize(const void* key, std::function<bool()> finish) {
  const std::lock_guard lock(process().mutex);
  process().finalizers.emplace_back(key, std::move(finish));
}

void cancel_at_finalize(const void* key) noexcept {
  const std::lock_guard lock(process().mutex);
  std::erase_if(process().finalizers, [key](const auto& each) { return each.first == key; });
}

} // namespace quiesce::mpi
