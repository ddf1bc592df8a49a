// Work that is held up holds up nothing else: neither memory that has been freed, nor the cores.
#include "sycl/checks.hpp"

#include <quiesce/runtime.hpp>

#include <sys/mman.h>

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
  // The test's time limit ends a hang.
  while (copied.is_mapped() || reached.is_mapped()) std::this_thread::yield();
  earlier.open();
}

#endif

TEST(SyclBuffer, CommandsThatWaitForTheProgramsMutexTakeNoCore) {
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

} // namespace
} // namespace quiesce::testing
