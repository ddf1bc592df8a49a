// soak FIRST_SEED GRAPHS: random graphs with random waits, views, throws and teardown, on 1, 2 and
// 8 threads, with and without simulated devices. A wrong result or any report ends it with status
// 1; a hang shows as a stall report, and a false alarm as a deadlock.
#include "support/random_parts.hpp"
#include "support/simulated_device.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <random>
#include <thread>

namespace quiesce::testing {
namespace {

constexpr std::size_t largest_block = 5;
const std::size_t least_memory = block_program{.largest = largest_block}.task_bytes();

[[noreturn]] void give_up(std::uint64_t seed, std::string_view text) {
  std::printf("from seed %s: %s\n", std::to_string(seed).c_str(), std::string(text).c_str());
  std::fflush(stdout);
  std::_Exit(1);
}

/// One runtime's life: a few graphs, then an end with work in flight.
class lifetime {
public:
  explicit lifetime(std::uint64_t seed) : seed_(seed), random_(seed) {}

  void run(std::uint64_t graphs) {
    constexpr std::array threads{1, 2, 8};
    const bool devices = random_() % 4 == 0;
    machine_.seed = seed_;
    rt_.emplace(options{.threads = threads[random_() % threads.size()],
                        .devices = devices ? "cpu,sim:0,sim:1" : "cpu",
                        .device_memory = least_memory + (random_() % (2 * least_memory)),
                        .stall = 60,
                        .backlog = random_() % 2 == 0 ? 16U : 65536U,
                        .report = [this](std::string_view text) { give_up(seed_, text); }});
    {
      // A wait of the runtime takes any thread's errors, so graphs that share one do not throw.
      const bool shared = graphs > 1 && random_() % 4 == 0;
      const std::uint64_t own = shared ? graphs / 2 : graphs;
      std::optional<std::jthread> second;
      if (shared) second.emplace([&] { run_graphs(seed_ + own, graphs - own, false, devices); });
      run_graphs(seed_, own, !shared, devices);
    }
    tear_down();
    if (expected_ != finished_) give_up(seed_, "a task was lost");
    if (machine_.allocated != 0) give_up(seed_, "device memory leaked");
  }

private:
  void run_graphs(std::uint64_t first, std::uint64_t count, bool failures, bool devices) {
    for (std::uint64_t seed = first; seed < first + count; ++seed) {
      const int tasks = 1 + static_cast<int>(seed % 41);
      const int data = 2 + static_cast<int>(seed % 5);
      const std::string difference =
          seed % 3 == 0
              ? run_random_parts(
                    *rt_, seed,
                    {.tasks = tasks,
                     .matrices = data - 1,
                     .largest = largest_block,
                     .failures = failures,
                     .lends_to_devices = seed % 4 == 0},
                    with_waiters(devices ? submit_block_with_simulated_body : submit_block_on_cpu))
              : run_random_graph(
                    *rt_, seed, {.tasks = tasks, .data = data, .largest = 24, .failures = failures},
                    with_waiters(devices ? submit_with_simulated_body : submit_on_cpu));
      if (!difference.empty()) give_up(seed_, difference);
    }
  }

  template <class Task>
  std::function<event(runtime&, const Task&)> with_waiters(event (*submit)(runtime&, const Task&)) {
    return [this, submit](runtime& rt, const Task& task) {
      event submitted = submit(rt, task);
      if (task.kernel.salt % 8 == 0) add_waiter(rt, submitted, task.kernel.salt / 8);
      return submitted;
    };
  }

  /// A task that waits for `earlier`: directly, through a child, or while it holds a view.
  void add_waiter(runtime& rt, const event& earlier, std::uint64_t choice) {
    ++expected_;
    rt.task().run([this, &rt, earlier, choice] {
      const auto nothing = [](auto...) {};
      if (choice % 3 == 0) {
        rt.task().after(earlier).always().run(nothing).wait();
      } else if (choice % 3 == 1) {
        group children(rt);
        rt.task().after(earlier).always().in(children).run(nothing);
        rt.task().in(children).run(nothing);
      } else {
        const auto own = rt.make<int>(1);
        const auto view = rt.acquire(write(own));
        rt.task(update(own)).run(nothing);
        rt.task().after(earlier).always().run(nothing).wait();
      }
      ++finished_;
    });
  }

  void tear_down() {
    std::vector<int> memory{0};
    std::optional<group> members(*rt_);
    std::optional lent(rt_->borrow(std::span{memory}));
    const int steps = static_cast<int>(random_() % 8);
    for (int i = 0; i < steps; ++i) {
      const auto add_one = [](auto x) { ++x.data()[0]; };
      auto task = sim::with_kernel(rt_->task(update(*lent)).cpu(add_one), add_one);
      add_waiter(*rt_, (random_() % 2 == 0 ? task.in(*members) : task).submit(), random_());
    }
    std::array<std::function<void()>, 3> ends{[&] { rt_.reset(); }, [&] { members.reset(); },
                                              [&] { lent.reset(); }};
    std::ranges::shuffle(ends, random_);
    for (const auto& end : ends) end();
    if (memory[0] != steps) give_up(seed_, "a loan ended with the wrong contents");
  }

  const std::uint64_t seed_;
  std::mt19937_64 random_;
  sim::machine machine_;
  std::optional<runtime> rt_;
  std::atomic<int> expected_ = 0;
  std::atomic<int> finished_ = 0;
};

} // namespace
} // namespace quiesce::testing

int main(int count, char** arguments) {
  if (count != 3) {
    std::fputs("usage: soak FIRST_SEED GRAPHS\n", stderr);
    return 2;
  }
  const std::uint64_t first = std::stoull(arguments[1]);
  const std::uint64_t end = first + std::stoull(arguments[2]);
  for (std::uint64_t seed = first; seed < end;) {
    const std::uint64_t graphs = std::min(1 + (std::mt19937_64(seed)() % 10), end - seed);
    quiesce::testing::lifetime(seed).run(graphs);
    seed += graphs;
  }
  std::printf("%s graphs from seed %s passed\n", arguments[2], arguments[1]);
}
