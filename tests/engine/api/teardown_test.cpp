// Destructors never throw, and their order never matters.
#include "support/checks.hpp"
#include "support/simulated_device.hpp"

#include <algorithm>
#include <optional>

namespace quiesce::testing {
namespace {

constexpr auto add_one = [](auto x) { ++x.data()[0]; };

TEST(Teardown, HandlesAndTheirRuntimeEndInEveryOrder) {
  std::array order{0, 1, 2, 3, 4, 5};
  do {
    const sim::machine machine;
    report_log log;
    std::vector<int> memory{0};
    std::optional<runtime> rt(log.reporting_here({.threads = 1, .devices = "sim:0"}));
    std::optional<group> members(*rt);
    std::optional<promise> unused(*rt);
    std::optional lent(rt->borrow(std::span{memory}));
    std::optional owned(make_value(*rt, 3));
    std::optional view(rt->acquire(read(*owned)));
    const event task = sim::with_kernel(rt->task(update(*lent)).in(*members), add_one).submit();
    const std::array<std::function<void()>, 6> ends{[&] { rt.reset(); },
                                                    [&] { members.reset(); },
                                                    [&] { unused.reset(); },
                                                    [&] { lent.reset(); },
                                                    [&] { owned.reset(); },
                                                    [&] {
                                                      EXPECT_EQ((*view)[0], 3);
                                                      view.reset();
                                                    }};
    for (const int which : order) ends[static_cast<std::size_t>(which)]();
    ASSERT_EQ(task.status(), status::done);
    ASSERT_EQ(memory[0], 1);
    ASSERT_EQ(machine.allocated, 0);
  } while (std::ranges::next_permutation(order).found);
}

TEST(Teardown, ThreadsMakeAndDropGroupsAndRuntimesWithWorkInFlight) {
  const sim::machine machine;
  std::atomic<int> completed = 0;
  const auto count = [&completed] { ++completed; };
  {
    checked_runtime shared{{.threads = 2, .devices = "sim:0"}};
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([&] {
        for (int round = 0; round < 500; ++round) {
          checked_runtime own{{.threads = 2, .devices = round % 2 == 0 ? "sim:1" : "cpu"}};
          group queue(shared);
          const event first = sim::with_kernel(shared.task().in(queue), count).submit();
          const event second = sim::with_kernel(own.task().after(first).cpu(count), count).submit();
          shared.task().after(second).in(queue).run(count);
        }
      });
    }
  }
  EXPECT_EQ(completed, 4 * 500 * 3);
}

TEST(Teardown, ARuntimeEndsInsideItsOwnTask) {
  for (int round = 0; round < 50; ++round) {
    // The sink is the last thing to go, so this tells when the deferred shutdown is over.
    auto token = std::make_shared<int>();
    const std::weak_ptr<int> watch = token;
    auto rt = std::make_shared<runtime>(
        options{.threads = 1, .devices = "cpu", .report = [token = std::move(token)](auto) {
                  ADD_FAILURE();
                }});
    event later;
    {
      promise gate(*rt);
      const event last_owner = rt->task().after(gate.event()).run([rt] {});
      later = rt->task().after(last_owner).run(nothing);
      rt.reset();
      gate.complete();
    }
    later.wait();
    until([&] { return watch.expired(); });
  }
}

TEST(Teardown, ARuntimeEndsBeforeItsLastSubmissionHasReturned) {
  for (int round = 0; round < 300; ++round) {
    auto owner = std::make_unique<runtime>(options{.threads = 1, .devices = "cpu", .backlog = 1});
    runtime& rt = *owner;
    const event last = rt.task().run([owner = std::move(owner)] {});
    last.wait();
    EXPECT_EQ(last.status(), status::done);
  }
}

TEST(Teardown, AGroupEndsInsideItsOwnTask) {
  checked_runtime rt{{.threads = 1}};
  auto members = std::make_unique<group>(rt);
  group& name = *members;
  promise gate(rt);
  const event owner = rt.task().in(name).after(gate.event()).run([members = std::move(members)] {});
  rt.task().in(name).after(owner).run(throw_planted);
  gate.complete();
  EXPECT_THROW(rt.wait(), planted_error);
}

TEST(Teardown, ARuntimeLivesInsideAnotherOnesTask) {
  checked_runtime outer{{.threads = 1}};
  const data<int> x = make_value(outer, 0);
  outer.task(update(x)).run([](std::span<int> v) {
    checked_runtime inner{{.threads = 2}};
    inner.task().run([v] { v[0] = 11; });
  });
  EXPECT_EQ(value_of(outer, x), 11);
}

} // namespace
} // namespace quiesce::testing
