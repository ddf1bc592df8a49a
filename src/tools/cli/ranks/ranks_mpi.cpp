// The ranks of an MPI job. MPI's default handler ends the job if a call fails.
#include "tools/cli/ranks/launcher.hpp"
#include "tools/cli/ranks/ranks.hpp"

#include <quiesce/mpi.hpp>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <optional>
#include <thread>

namespace quiesce::cli::ranks {
namespace {

// These belong to the main thread.
bool joined = false;
int own_rank = 0;
int all_ranks = 1;
int node_ranks = 1;
/// The status that a checkpoint has already met.
std::optional<job_status> settled;

/// MPI's own wait would spin on a core for as long as rank 0 reads or writes a file.
void sleep_until_done(MPI_Request& request) {
  for (int done = 0;;) {
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (done != 0) return;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

job_status agree(int status, failure_origin origin) {
  if (!joined) return {status, true};
  // The least of these has the best explanation, then the lowest rank.
  std::int64_t claim =
      (static_cast<std::int64_t>(origin) << 40) | (std::int64_t{own_rank} << 8) | status;
  const std::int64_t own_claim = claim;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(&own_claim, &claim, 1, MPI_INT64_T, MPI_MIN, MPI_COMM_WORLD, &request);
  sleep_until_done(request);
  return {static_cast<int>(claim & 0xff), claim == own_claim};
}

/// The runtime refuses a bad value later, when the ranks can fail together.
double stall_seconds() {
  constexpr double usual = 30;
  constexpr double longest = 1e9; // It fits the clock.
  const char* const text = std::getenv("QUIESCE_STALL");
  if (text == nullptr) return usual;
  char* end = nullptr;
  const double seconds = std::strtod(text, &end);
  return end != text && seconds >= 0 ? std::min(seconds, longest) : usual;
}

/// Starting MPI blocks until every rank has done so, and has no time limit. The result explains a
/// long wait, unless it is destroyed first.
std::jthread report_if_stalled() {
  const double seconds = stall_seconds();
  if (seconds == 0) return {};
  try {
    return std::jthread([seconds](const std::stop_token& ended) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any nap;
      if (nap.wait_for(lock, ended, std::chrono::duration<double>(seconds),
                       [&] { return ended.stop_requested(); }))
        return;
      std::fprintf(stderr,
                   "quiesce: still waiting, after %g s, for the other ranks of the job to start "
                   "MPI. Every rank has to run this command; to run it on one, start it outside "
                   "the launcher\n",
                   seconds);
    });
  } catch (const std::system_error&) {
    return {}; // The job can run without the report.
  }
}

} // namespace

void join() {
  if (!launched_with_others()) return;
  const std::jthread reporter = report_if_stalled();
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

bool stays_apart() { return !joined && launched_with_others(); }
int own() noexcept { return own_rank; }
int count() noexcept { return all_ranks; }
int on_this_node() noexcept { return node_ranks; }
quiesce::cluster cluster() { return all_ranks > 1 ? mpi::world() : quiesce::cluster(); }

void broadcast(std::span<std::byte> bytes) {
  if (joined) MPI_Bcast(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, 0, MPI_COMM_WORLD);
}

void checkpoint() {
  const job_status outcome = agree(0, failure_origin::none);
  if (outcome.status == 0) return;
  settled = outcome;
  throw failed_elsewhere();
}

job_status conclude(int status, failure_origin origin) {
  return settled ? *settled : agree(status, origin);
}

void leave() {
  if (!joined) return;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}

} // namespace quiesce::cli::ranks
