// The ranks of an MPI job. MPI's default handler ends the job if a call fails.
#include "cli/launcher.hpp"
#include "cli/ranks.hpp"

#include <quiesce/mpi.hpp>

#include <chrono>
#include <optional>
#include <thread>

namespace quiesce::cli::ranks {
namespace {

// These belong to the main thread.
bool joined = false;
int own_rank = 0;
int all_ranks = 1;
int node_ranks = 1;
/// The verdict that a checkpoint has already met.
std::optional<verdict> settled;

/// MPI's own wait would spin on a core for as long as rank 0 reads or writes a file.
void sleep_until_done(MPI_Request& request) {
  for (int done = 0;;) {
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (done != 0) return;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

verdict agree(int status, knowledge known) {
  if (!joined) return {status, true};
  // The least of these has the best knowledge, then the lowest rank.
  std::int64_t claim =
      (static_cast<std::int64_t>(known) << 40) | (std::int64_t{own_rank} << 8) | status;
  const std::int64_t own_claim = claim;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(&own_claim, &claim, 1, MPI_INT64_T, MPI_MIN, MPI_COMM_WORLD, &request);
  sleep_until_done(request);
  return {static_cast<int>(claim & 0xff), claim == own_claim};
}

} // namespace

void join() {
  if (!launched_with_others()) return;
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
  joined = true;
  MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &all_ranks);
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &node_ranks);
  MPI_Comm_free(&node);
}

int own() noexcept { return own_rank; }
int count() noexcept { return all_ranks; }
int on_this_node() noexcept { return node_ranks; }
quiesce::cluster cluster() { return all_ranks > 1 ? mpi::world() : quiesce::cluster(); }

void broadcast(std::span<std::byte> bytes) {
  if (joined) MPI_Bcast(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, 0, MPI_COMM_WORLD);
}

void checkpoint() {
  const verdict outcome = agree(0, knowledge::none);
  if (outcome.status == 0) return;
  settled = outcome;
  throw failed_elsewhere();
}

verdict conclude(int status, knowledge known) { return settled ? *settled : agree(status, known); }

void leave() {
  if (!joined) return;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}

} // namespace quiesce::cli::ranks
