// Work that is held up holds up nothing else: neither memory that has been freed, nor the cores.
#include "frontends/sycl/checks.hpp"

#include <quiesce/runtime.hpp>

#include <sys/mman.h>

#include <filesystem>

namespace quiesce::testing {
namespace {

#ifndef __SANITIZE_ADDRESS__ // It holds freed memory back itself.

/// Larger than any hole in the heap, so that freeing it unmaps it.
class large_block {
public:
  explicit large_block(const sycl::queue& queue)
      : first_(sycl::aligned_alloc_shared<int>(65536, count, queue)) {}

  int* get() const { return first_; }
  bool is_mapped() const { return msync(first_, 1, MS_ASYNC) == 0; }

private:
  static constexpr std::size_t count = std::size_t{64} << 20;
  int* first_;
};

TEST(SyclFree, DoesNotWaitForCommandsThatCannotUseTheBlock) {
  QUIESCE_SKIP_ON_OPENCL("freed USM is kept for reuse");
  sycl::queue queue(sycl::cpu_selector_v);
  sycl::queue other(sycl::cpu_selector_v, sycl::property::queue::in_order());
  std::optional<sycl::queue> dropped(sycl::cpu_selector_v);
  std::array gates{gate(queue), gate(other), gate(*dropped)};
  dropped.reset();
  int elsewhere = 0;
  for (int round = 0; round < 20; ++round) {
    const large_block block(queue);
    other.fill(&elsewhere, round, 1);
    queue.single_task([at = block.get()] { *at = 1; }).wait();
    ASSERT_TRUE(block.is_mapped());
    sycl::free(block.get(), queue);
    EXPECT_FALSE(block.is_mapped());
  }
  for (gate& each : gates) each.open();
  other.wait();
  EXPECT_EQ(elsewhere, 19);
}

TEST(SyclFree, WaitsForLaterCommandsThatMayUseItAndForNoEarlierOne) {
  QUIESCE_SKIP_ON_OPENCL("freed USM is kept for reuse");
  sycl::queue queue(sycl::cpu_selector_v);
  sycl::queue other(sycl::cpu_selector_v);
  gate earlier(other);
  gate later(other);
  const large_block copied(queue);
  const large_block reached(queue);
  *copied.get() = 3;
  *reached.get() = 4;
  std::array<int, 2> results{};
  const sycl::event copy = other.copy(copied.get(), results.data(), 1, later.event());
  sycl::free(copied.get(), queue);
  const sycl::event read = other.single_task(later.event(), [&] { results[1] = *reached.get(); });
  sycl::free(reached.get(), queue);
  EXPECT_TRUE(copied.is_mapped() && reached.is_mapped());

  later.open();
  sycl::event::wait({copy, read});
  EXPECT_THAT(results, ElementsAre(3, 4));
  until([&] { return !copied.is_mapped() && !reached.is_mapped(); });
  earlier.open();
}

TEST(SyclFree, WaitsForAKernelThatReachesTheBlockThroughAGlobal) {
  QUIESCE_SKIP_ON_OPENCL("freed USM is kept for reuse");
  sycl::queue queue(sycl::cpu_selector_v);
  gate closed(queue);
  const large_block block(queue);
  static int* global = nullptr;
  global = block.get();
  queue.single_task(closed.event(), [] {
#ifndef __SYCL_DEVICE_ONLY__ // Only the CPU has such variables.
    *global = 1;
#endif
  });
  sycl::free(block.get(), queue);
  EXPECT_TRUE(block.is_mapped());
  closed.open();
  queue.wait();
}

TEST(SyclFree, WaitsForEarlierCommandsIfAnotherCommandAllocatedTheBlock) {
  QUIESCE_SKIP_ON_OPENCL("freed USM is kept for reuse");
  sycl::queue queue(sycl::cpu_selector_v);
  gate first(queue);
  gate second(queue);
  std::optional<large_block> handed_on;
  bool scratch_was_held = true;
  int result = 0;
  sycl::event made = queue.submit([&](sycl::handler& h) {
    h.depends_on(first.event());
    h.host_task([&] {
      *handed_on.emplace(queue).get() = 5;
      const large_block scratch(queue);
      sycl::free(scratch.get(), queue);
      scratch_was_held = scratch.is_mapped();
    });
  });
  queue.single_task({made, second.event()}, [&] { result = *handed_on->get(); });
  first.open();
  made.wait();
  sycl::free(handed_on->get(), queue);
  EXPECT_TRUE(handed_on->is_mapped());
  second.open();
  queue.wait();
  EXPECT_EQ(result, 5);
  EXPECT_FALSE(scratch_was_held);
}

#endif

TEST(SyclBuffer, CommandsThatWaitForTheProgramsMutexTakeNoCore) {
  QUIESCE_SKIP_ON_OPENCL("use_mutex is refused");
  const int commands = (2 * default_runtime().threads()) + 2;
  sycl::queue queue(sycl::cpu_selector_v);
  std::mutex held;
  std::mutex unheld;
  int host = 1;
  sycl::buffer<int> guarded(&host, 1, {sycl::property::buffer::use_mutex(held)});
  sycl::buffer<int> beside(1, {sycl::property::buffer::use_mutex(unheld)});
  int sum = 0; // The mutex guards it.
  std::unique_lock lock(held);
  for (int i = 0; i < commands; ++i) {
    queue.submit([&](sycl::handler& h) {
      if (i % 2 == 0) sycl::accessor(beside, h, sycl::read_only);
      h.single_task([&sum, x = sycl::accessor(guarded, h, sycl::read_only)] { sum += x[0]; });
    });
  }
  // A wait would run the command itself, so only a worker can set the flag.
  std::atomic<bool> ran{false};
  queue.submit([&](sycl::handler& h) {
    h.single_task([&ran, x = sycl::accessor(beside, h, sycl::read_only)] { ran = true; });
  });
  until_set(ran);
  EXPECT_EQ(sum, 0);
  host = 2;
  lock.unlock();
  queue.wait();
  EXPECT_EQ(sum, 2 * commands);
}

TEST(SyclBuffer, CommandsThatWaitForTwoMutexesShareTheirThreads) {
  QUIESCE_SKIP_ON_OPENCL("use_mutex is refused");
  const auto threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  constexpr int commands = 200;
  sycl::queue queue(sycl::cpu_selector_v);
  std::array<std::mutex, 2> mutexes;
  sycl::buffer<int> first(1, {sycl::property::buffer::use_mutex(mutexes[0])});
  sycl::buffer<int> second(1, {sycl::property::buffer::use_mutex(mutexes[1])});
  const auto before = threads();
  int count = 0; // The mutexes guard it.
  std::unique_lock lock(mutexes[1]);
  for (int i = 0; i < commands; ++i) {
    queue.submit([&](sycl::handler& h) {
      const sycl::accessor one(first, h, sycl::read_only);
      const sycl::accessor other(second, h, sycl::read_only);
      h.single_task([&count] { ++count; });
    });
  }
  std::atomic<bool> ran{false};
  queue.single_task([&ran] { ran = true; });
  until_set(ran);
  EXPECT_LT(threads() - before, default_runtime().threads() + (commands / 10));
  lock.unlock();
  queue.wait();
  EXPECT_EQ(count, commands);
}

TEST(SyclBuffer, ACommandThatHasNoCoreKeepsNoMutexFromThoseThatHave) {
  QUIESCE_SKIP_ON_OPENCL("use_mutex is refused");
  const int cores = default_runtime().threads();
  sycl::queue queue(sycl::cpu_selector_v);
  std::mutex mutex;
  sycl::buffer<int> guarded(1, {sycl::property::buffer::use_mutex(mutex)});
  int count = 0; // The mutex guards it.
  std::unique_lock lock(mutex);
  queue.submit([&](sycl::handler& h) {
    const sycl::accessor unused(guarded, h);
    h.single_task([&count] { ++count; });
  });
  std::atomic<int> started{0};
  for (int i = 0; i < cores; ++i) {
    queue.submit([&](sycl::handler& h) {
      h.host_task([&] {
        ++started;
        const std::lock_guard own(mutex);
        ++count;
      });
    });
  }
  until([&] { return started >= cores; });
  lock.unlock();
  queue.wait();
  EXPECT_EQ(count, cores + 1);
}

} // namespace
} // namespace quiesce::testing
