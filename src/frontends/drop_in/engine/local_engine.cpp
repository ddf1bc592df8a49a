// The module that takes the serial calls of a process. It has one runtime, for all threads.
#include "base/host/cpu_count.hpp"
#include "base/sync/fork_delay.hpp"
#include "frontends/drop_in/calls/stopwatch.hpp"
#include "frontends/drop_in/calls/variables.hpp"
#include "frontends/drop_in/engine/cost_model.hpp"
#include "frontends/drop_in/engine/perform.hpp"

#include <quiesce/this_thread.hpp>

#include <pthread.h>
#include <unistd.h>

#include <bit>
#include <chrono>
#include <mutex>

namespace quiesce::drop_in {
namespace {

/// Under MPI, tiles on a GPU do not depend on its free memory.
constexpr std::size_t repeatable_gpu_tile = 2048;
/// Until it has been timed.
constexpr std::array<double, 2> usual_gpu_rates{20e12, 20e12};

template <class T> double gemm_rate(runtime& owner, const device& gpu) {
  constexpr std::size_t order = 2048;
  group members(owner);
  const la::scope in = la::scope(members).on(gpu);
  la::matrix<T> a(owner, order, order, order);
  la::matrix<T> c(owner, order, order, order);
  la::fill(in, 1, a);
  double seconds = 0;
  // The first round also loads cuBLAS, and copies A in.
  for (const int products : {1, 2}) {
    const steady::time_point start = steady::now();
    for (int each = 0; each < products; ++each)
      la::gemm(in, la::op::none, la::op::none, 1, a, a, 0, c);
    members.wait();
    seconds = seconds_since(start) / products;
  }
  return 2.0 * order * order * order / seconds;
}

/// Other processes may have filled it since we started. A few tiles are enough to get on.
bool has_room(runtime& owner, const device& gpu, const call& made) try {
  const double wanted =
      std::min({workload_of(made).bytes, 512.0 * (1 << 20), static_cast<double>(gpu.memory) / 2});
  const allocation trial = owner.allocate(std::bit_ceil(static_cast<std::size_t>(wanted)), gpu,
                                          allocation_kind::device, std::chrono::seconds(1));
  return true;
} catch (const error&) {
  return false;
}

/// Each program that the first one starts has a trace of its own, named like a forked child's.
std::optional<std::string> trace_of_later_program() {
  const std::string path = variable("QUIESCE_TRACE");
  const std::string first = variable("QUIESCE_STARTED_PROCESS");
  const std::string own = std::to_string(getpid());
  if (path.empty() || path.starts_with("/dev/") || first.empty() || first == own) return {};
  return path + '.' + own;
}

class process_engine {
public:
  /// CUDA does not work in the child of a process that has started it.
  explicit process_engine(const process_engine* parent)
      : parent_(parent),
        is_cuda_spoilt_(parent && (parent->is_cuda_spoilt_ || parent->has_looked_)),
        gpu_obstacle_(is_cuda_spoilt_ || !may_have_gpu() ? "there is no GPU" : "") {}

  result offer(const call& made, const circumstances& now) {
    const own_floating_point unchanged;
    // Its holder may need the loader's lock, which this thread may hold.
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (const char* const obstacle = lock ? nullptr : obstacle_to_waiting()) return {obstacle};
    if (!lock) lock.lock();
    const way chosen = choose(made, now);
    if (chosen == way::library) return {"the program's library is expected to be faster"};
    if (const char* const obstacle = obstacle_to_waiting()) return {obstacle};
    if (const char* const obstacle = now.must_repeat ? nullptr : obstacle_in_memory(made))
      return {obstacle};
    runtime& owner = started(now);
    const device& place = chosen == way::gpus ? *gpu_ : owner.cpu();
    lock.unlock();
    if (chosen == way::gpus && !now.must_repeat && !has_room(owner, place, made))
      return {"the GPU is full"};

    const steady::time_point start = steady::now();
    const std::uint64_t tasks_before = owner.usage(place).tasks;
    bool has_failed = false;
    result done = run(owner, place, made, now, has_failed);
    const double seconds = seconds_since(start);
    if (chosen == way::gpus && owner.usage(place).tasks > tasks_before) done.where = place::gpus;

    lock.lock();
    if (has_failed && chosen == way::gpus) gpu_obstacle_ = done.refusal;
    if (done.refusal) costs_.learn_refusal(made, hardware_for(now), chosen, seconds);
    if (!done.refusal && now.is_alone) costs_.learn(made, hardware_for(now), chosen, seconds);
    return done;
  }

  void learn(const call& made, const circumstances& now, double seconds) {
    const own_floating_point unchanged;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (lock) costs_.learn(made, hardware_for(now), way::library, seconds);
  }

private:
  static result run(runtime& owner, const device& place, const call& made, const circumstances& now,
                    bool& has_failed) {
    const bool is_on_cpu = place.kind == device_kind::cpu;
    const std::size_t tile = now.tile != 0     ? now.tile
                             : is_on_cpu       ? la::automatic_cpu_tile
                             : now.must_repeat ? repeatable_gpu_tile
                                               : la::automatic_tile;
    group members(owner);
    const la::scope there = la::scope(members).on(place);
    return perform(
        made,
        {is_on_cpu || now.must_repeat ? there : members, there, {}, tile, wait_for_all(members)},
        !now.must_repeat, has_failed);
  }

  // The rest need the mutex.

  hardware hardware_for(const circumstances& now) const {
    return {runtime_ ? runtime_->threads() : cores_, now.library_rate, now.own_rate, gpu_rates_};
  }

  /// Under MPI, ranks may have different numbers of cores, and the order of sums follows that.
  runtime& started(const circumstances& now) {
    if (runtime_) return *runtime_;
    options settings{.threads = threads_as_for_blas()};
    if (now.must_repeat && variable("QUIESCE_THREADS").empty()) settings.threads = 1;
    if (is_cuda_spoilt_) settings.devices = "cpu";
    if (!parent_ && !now.must_repeat) settings.trace = trace_of_later_program();
    const detail::fork_delay while_loading_libraries;
    return *(runtime_ = new runtime(settings));
  }

  void look_for_gpu(const circumstances& now) try {
    has_looked_ = true;
    runtime& owner = started(now);
    const std::span<const device> all = owner.devices();
    const auto found = std::ranges::find(all, device_kind::cuda, &device::kind);
    if (found == all.end()) throw device_error("there is no GPU");
    if (!now.is_forced || !now.names_gpu)
      gpu_rates_ = {gemm_rate<double>(owner, *found), gemm_rate<float>(owner, *found)};
    gpu_ = &*found;
  } catch (const std::exception& failure) {
    gpu_obstacle_ = failure.what();
  }

  way choose(const call& made, const circumstances& now) {
    const bool insists_on_gpu = now.is_forced && now.names_gpu;
    if (now.must_repeat && !insists_on_gpu) return way::cpus;
    if (gpu_obstacle_.empty() && !gpu_ &&
        (insists_on_gpu || costs_.gpu_would_have_paid(made, hardware_for(now)))) {
      if (obstacle_to_waiting()) return way::library;
      look_for_gpu(now);
    }
    const bool has_gpu = gpu_ && gpu_obstacle_.empty();
    if (now.must_repeat && !has_gpu) stop(gpu_obstacle_.c_str());
    if (insists_on_gpu && has_gpu) return way::gpus;
    // While other threads are in large calls too, the cores are busy as it is. And a program that
    // holds its library back means to leave them to others.
    const hardware host = hardware_for(now);
    const bool is_held_back = now.library_threads > 0 && host.cores > 1 &&
                              (now.library_threads == 1 || 2 * now.library_threads < host.cores);
    return costs_.choose(
        made, host, {!now.is_forced, now.is_forced || (now.is_alone && !is_held_back), has_gpu});
  }

  /// Keeps what a forked child has inherited reachable.
  [[maybe_unused]] const process_engine* parent_;
  const bool is_cuda_spoilt_;
  const int cores_ = threads_as_for_blas().value_or(detail::usable_cores());

  std::mutex mutex_;
  /// Never destroyed: calls may come until the process ends.
  runtime* runtime_ = nullptr;
  bool has_looked_ = false;
  const device* gpu_ = nullptr;
  /// Empty while a GPU may be used.
  std::string gpu_obstacle_;
  std::array<double, 2> gpu_rates_ = usual_gpu_rates;
  cost_model costs_;
};

class engine_for_process final : public local_engine {
public:
  bool is_worker() const noexcept override { return is_runtime_thread(); }

  result offer(const call& made, const circumstances& now) noexcept override try {
    if (process_ != getpid()) return {"the process was forked while the engine was being loaded"};
    return current_->offer(made, now);
  } catch (const std::exception& failure) {
    // A bad setting is not to be passed over in silence.
    if (now.must_repeat || dynamic_cast<const usage_error*>(&failure)) stop(failure.what());
    return {keep(failure.what())};
  }

  void learn(const call& made, const circumstances& now, double seconds) noexcept override {
    current_->learn(made, now, seconds);
  }

  void start_child() {
    current_ = new process_engine(current_);
    process_ = getpid();
  }

private:
  /// Only a new child changes these, which has one thread. A fork that began before we were loaded
  /// runs none of our handlers.
  pid_t process_ = getpid();
  process_engine* current_ = new process_engine(nullptr);
};

engine_for_process the_engine;
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { the_engine.start_child(); });

} // namespace
} // namespace quiesce::drop_in

quiesce::drop_in::local_engine* quiesce_local_engine() noexcept {
  return &quiesce::drop_in::the_engine;
}
