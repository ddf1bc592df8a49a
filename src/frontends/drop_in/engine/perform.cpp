#include "frontends/drop_in/engine/perform.hpp"

#include "base/host/cpu_count.hpp"
#include "base/host/job.hpp"
#include "base/host/limits.hpp"
#include "base/loader/call_stack.hpp"
#include "base/threads/thread_id.hpp"
#include "frontends/drop_in/calls/variables.hpp"
#include "frontends/drop_in/calls/workload.hpp"
#include "frontends/drop_in/engine/routines.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>

namespace quiesce::drop_in {
namespace {

template <class T> result route(job<T>& work) {
  const routine what = work.made.what;
  if (what <= routine::trsm) return multiply(work);
  if (what <= routine::lauum) return factorise_or_solve(work);
  return what <= routine::gels ? apply_reflections(work) : find_spectrum(work);
}

/// So that no task outlives the call, and no error is left to be reported later.
void settle(const site& at) noexcept try {
  at.wait();
} catch (...) { // NOLINT(bugprone-empty-catch): the first error is known.
}

template <class T>
result perform_as(const call& made, const site& at, bool may_refuse, bool& has_failed) noexcept {
  // Its destructor waits for tasks, which on a grid may need a rank that has gone on.
  job<T> work(made, at);
  try {
    return route(work);
  } catch (const declined& reason) {
    settle(at);
    return {keep(reason.what())};
  } catch (const std::exception& failure) {
    // A loan that overlaps another is refused by the arguments alone.
    const bool is_refused = dynamic_cast<const usage_error*>(&failure) && made.grid.rows == 0;
    if (work.is_committed() || !(may_refuse || is_refused)) stop(failure.what());
    has_failed = !is_refused;
    settle(at);
    return {is_refused ? "its operands overlap, or are not as LAPACK's routines leave them"
                       : keep(failure.what())};
  }
}

} // namespace

result perform(const call& made, const site& at, bool may_refuse, bool& has_failed) noexcept {
  switch (made.type) {
  case precision::s: return perform_as<float>(made, at, may_refuse, has_failed);
  case precision::d: return perform_as<double>(made, at, may_refuse, has_failed);
  case precision::c: return perform_as<std::complex<float>>(made, at, may_refuse, has_failed);
  case precision::z: break;
  }
  return perform_as<std::complex<double>>(made, at, may_refuse, has_failed);
}

void stop(const char* cause) noexcept {
  // Only one thread may call `exit`. A handler of that one's may come here again.
  static constinit std::atomic<pid_t> stopping{0};
  if (pid_t first = 0; !stopping.compare_exchange_strong(first, detail::kernel_thread_id())) {
    while (first != detail::kernel_thread_id()) pause();
    std::_Exit(1);
  }
  std::fprintf(stderr,
               "quiesce: a call of BLAS or LAPACK cannot be completed, so the program stops: %s\n",
               cause);
  std::exit(1);
}

const char* keep(std::string_view text) {
  // A string would be destroyed before the calls that are made during exit.
  thread_local std::array<char, 400> kept;
  kept[text.copy(kept.data(), kept.size() - 1)] = 0;
  return kept.data();
}

const char* obstacle_to_waiting() noexcept {
  if (detail::called_from_exit() || detail::called_from_dlclose())
    return "it was made by a destructor or an exit handler";
  return detail::called_from_loader() ? "it was made while a library was being loaded" : nullptr;
}

const char* obstacle_in_memory(const call& made) noexcept try {
  const workload work = workload_of(made);
  double share = work.extra_bytes;
  if (const double ranks = made.grid.rows * made.grid.columns; ranks > 1) {
    // There are working copies too, and the machine's other ranks take theirs at the same time.
    const std::optional<host::job_on_node>& here = host::job_on_this_node();
    share = (share + work.bytes) / ranks * (here ? static_cast<double>(here->ranks) : 1);
  }
  constexpr double negligible = 64 << 20;
  return share > negligible && share > 0.8 * static_cast<double>(host::available_memory())
             ? "the engine would take more memory than is free"
             : nullptr;
} catch (const std::exception& failure) {
  return keep(failure.what());
}

std::optional<int> threads_as_for_blas() {
  if (!variable("QUIESCE_THREADS").empty()) return std::nullopt;
  for (const char* const name :
       {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS", "OMP_NUM_THREADS"}) {
    const char* const value = std::getenv(name);
    if (const long count = value ? std::strtol(value, nullptr, 10) : 0; count > 0)
      return static_cast<int>(std::min<long>(count, detail::usable_cores()));
  }
  return std::nullopt;
}

bool may_have_gpu() {
  if (!variable("QUIESCE_DEVICES").empty()) return devices_name_gpu();
  const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible && (*visible == 0 || *visible == '-')) return false;
  // The second is that of Windows's Linux.
  return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

} // namespace quiesce::drop_in
