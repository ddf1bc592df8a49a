// Queues, events, errors and devices.
#include "frontends/sycl/checks.hpp"

namespace quiesce::testing {
namespace {

using sycl::errc;
using sycl::handler;

static_assert(noexcept(sycl::event().get_backend()));

const auto fail = [] { throw std::runtime_error("planted"); };

TEST(SyclQueue, InOrderCommandsKeepTheirOrderAndOthersPassEachOther) {
  sycl::queue ordered{sycl::property::queue::in_order()};
  auto value = shared<std::uint64_t>(1, 1);
  std::uint64_t expected = 1;
  for (std::uint64_t i = 0; i < 2000; ++i) {
    ordered.single_task([at = value.data(), i] { *at = (*at * 31) + i; });
    expected = (expected * 31) + i;
  }
  ordered.wait();
  EXPECT_EQ(value[0], expected);

  sycl::queue loose;
  gate closed(loose);
  loose.single_task([] {}).wait();
  EXPECT_FALSE(is_complete(closed.event()));
}

TEST(SyclQueue, ABarrierSeparatesEarlierCommandsFromLaterOnes) {
  sycl::queue queue;
  sycl::queue other;
  gate own(queue);
  gate foreign(other);
  const sycl::event barrier = queue.ext_oneapi_submit_barrier({foreign.event()});
  bool ordered = false;
  on_host(queue, [&] { ordered = is_complete(own.event()) && is_complete(foreign.event()); });
  own.open();
  own.event().wait();
  EXPECT_FALSE(is_complete(barrier));
  foreign.open();
  queue.wait();
  EXPECT_TRUE(ordered);
}

TEST(SyclQueue, MoreDependantsOfAGateThanAnyWindowHoldsAllFinish) {
  sycl::queue queue{sycl::property::queue::in_order()};
  std::atomic<bool> open{false};
  auto count = shared<int>(1);
  on_host(queue, [&] { until_set(open); });
  for (int i = 0; i < 70000; ++i) queue.single_task([at = count.data()] { ++*at; });
  open = true;
  queue.wait();
  EXPECT_EQ(count[0], 70000);
}

TEST(SyclQueue, EmptyCommandsKeepTheOrder) {
  sycl::queue queue;
  sycl::buffer<int> none(0);
  gate closed(queue);
  sycl::event last = queue.memcpy(nullptr, nullptr, 0, closed.event());
  last = queue.parallel_for(0, last, [](sycl::id<1>) { std::abort(); });
  last = queue.parallel_for(sycl::nd_range<2>({0, 4}, {0, 2}), {last}, [](auto) { std::abort(); });
  last = queue.submit([&](handler& h) {
    h.depends_on(last);
    h.parallel_for_work_group(sycl::range(4), sycl::range(0), [](sycl::group<1> group) {
      group.parallel_for_work_item([](sycl::h_item<1>) { std::abort(); });
    });
  });
  last = queue.fill(nullptr, 1.0, 0, last);
  queue.submit([&](handler& h) {
    h.depends_on(last);
    const sycl::accessor unused(none, h);
  });
  last = queue.submit([&](handler& h) { h.fill(sycl::accessor(none, h), 1); });
  queue.single_task([] {}).wait();
  EXPECT_FALSE(is_complete(last));
  closed.open();
  last.wait();
  EXPECT_TRUE(is_complete(closed.event()));
}

TEST(SyclQueue, ItsDestructorDoesNotWaitAndItsCommandsGoOn) {
  std::optional<sycl::queue> queue(std::in_place);
  gate closed(*queue);
  auto value = shared<int>(1);
  const sycl::event last = queue->single_task(closed.event(), [at = value.data()] { *at = 7; });
  queue.reset();
  closed.open();
  last.wait();
  EXPECT_EQ(value[0], 7);
}

TEST(SyclQueue, ThreadsMakeAndDropQueuesWithWorkInFlight) {
  sycl::buffer<int> total(1);
  sycl::host_accessor{total}[0] = 0;
  {
    std::vector<std::jthread> threads(8);
    for (std::jthread& each : threads) {
      each = std::jthread([&total] {
        for (int i = 0; i < 500; ++i) {
          sycl::queue queue(sycl::device::get_devices().back());
          int* const step = sycl::malloc_host<int>(1, queue);
          const sycl::event set = queue.fill(step, 1, 1);
          queue.submit([&](handler& h) {
            h.depends_on(set);
            const sycl::accessor sum(total, h);
            if (i % 2 == 0) return h.single_task([=] { sum[0] += *step; });
            h.host_task([sum, step, last_copy = queue] { sum[0] += *step; });
          });
          sycl::free(step, queue);
        }
      });
    }
  }
  EXPECT_EQ(sycl::host_accessor{total}[0], 4000);
}

TEST(SyclErrors, AFailedHostTaskCancelsNothingAndReachesTheHandlerOnce) {
  error_log log;
  sycl::queue queue(log.handler(), sycl::property::queue::in_order());
  sycl::buffer<int> value(1);
  const sycl::event failed = queue.submit([&](handler& h) {
    h.host_task([x = sycl::accessor(value, h, sycl::write_only_host_task)] {
      x[0] = 1;
      fail();
    });
  });
  queue.submit([&](handler& h) {
    h.depends_on(failed);
    h.single_task([x = sycl::accessor(value, h)] { ++x[0]; });
  });
  failed.wait();
  queue.wait();
  EXPECT_EQ(sycl::host_accessor{value}[0], 2);
  EXPECT_THAT(log.messages, ElementsAre());
  queue.wait_and_throw();
  failed.wait_and_throw();
  EXPECT_THAT(log.messages, ElementsAre("planted"));
}

TEST(SyclErrors, TheQueuesHandlerComesBeforeTheContextsAndAnEventCoversItsAncestors) {
  error_log of_context;
  error_log of_queue;
  const sycl::context both(of_context.handler());
  sycl::queue plain(both, sycl::default_selector_v);
  sycl::queue own(both, sycl::default_selector_v, of_queue.handler());
  sycl::queue last;
  const sycl::event second = own.submit([&](handler& h) {
    h.depends_on(on_host(plain, fail));
    h.host_task(fail);
  });
  last.single_task(last.single_task(second, [] {}), [] {}).wait_and_throw();
  EXPECT_THAT(of_context.messages, ElementsAre("planted"));
  EXPECT_THAT(of_queue.messages, ElementsAre("planted"));
}

TEST(SyclErrors, OneIsNotLostWhenItsQueueGoesBeforeOrAfterIt) {
  error_log log;
  std::optional<sycl::queue> queue(std::in_place, log.handler());
  on_host(*queue, fail).wait();
  gate closed(*queue);
  const sycl::event late = queue->submit([&](handler& h) {
    h.depends_on(closed.event());
    h.host_task(fail);
  });
  queue.reset();
  EXPECT_THAT(log.messages, ElementsAre("planted"));
  closed.open();
  late.wait_and_throw();
  EXPECT_THAT(log.messages, ElementsAre("planted", "planted"));
}

TEST(SyclErrors, ARefusedGroupNamesItsLineAndSubmitsNothing) {
  sycl::queue queue;
  const auto refused = [&](auto describe) {
    return [&queue, describe] { queue.submit(describe); };
  };
  const auto never = [](auto...) { std::abort(); };
  const auto uneven = [&] { queue.parallel_for(sycl::nd_range<1>(10, 4), never); };
  EXPECT_THAT(uneven, refuses(errc::nd_range, line_text(__LINE__ - 1), "does not divide"));
  EXPECT_THAT([&] { queue.parallel_for(sycl::nd_range<2>({64, 64}, {64, 32}), never); },
              refuses(errc::nd_range, "2048", "1024"));
  EXPECT_THAT([&] { queue.parallel_for({SIZE_MAX, 2}, never); }, refuses(errc::nd_range, "size_t"));
  EXPECT_THAT([&] { queue.memset(nullptr, 0, 1); }, refuses(errc::invalid, "null"));
  EXPECT_THAT(refused([&](handler& h) {
                h.single_task(never);
                h.single_task(never);
              }),
              refuses(errc::invalid, "more than one"));
  EXPECT_THAT(refused([](handler& h) {
                h.single_task([shared = sycl::local_accessor<int>(1, h)] { shared[0] = 1; });
              }),
              refuses(errc::kernel_argument, "local accessor"));
  EXPECT_THAT(refused([](handler& h) { sycl::local_accessor<int>(1 << 20, h); }),
              refuses(errc::memory_allocation, "local memory"));
  queue.wait();
}

TEST(SyclDeadlock, AHostAccessorHeldAcrossAWaitNamesEveryLine) {
  sycl::queue queue;
  const int line = __LINE__;
  sycl::buffer<int> value(1);
  {
    const auto held = value.get_host_access();
    const sycl::host_accessor<const int> copy = held;
    queue.submit([&](handler& h) { h.fill(sycl::accessor(value, h), 5); });
    const auto wait = [&] { queue.wait(); };
    EXPECT_THAT(wait, refuses(errc::runtime, "deadlock", line_text(line + 1), line_text(line + 3),
                              line_text(line + 5), line_text(line + 6)));
    EXPECT_THAT([&] { sycl::host_accessor{value}; }, refuses(errc::runtime, "deadlock"));
  }
  EXPECT_EQ(sycl::host_accessor{value}[0], 5);
}

TEST(SyclDeadlock, AHostTaskThatWaitsForItselfItsSuccessorOrItsQueueIsTold) {
  for (int target = 0; target < 3; ++target) {
    error_log log;
    sycl::queue queue(log.handler(), sycl::property::queue::in_order());
    gate closed(queue);
    std::array<sycl::event, 2> events;
    events[0] = on_host(queue, [&] { target == 2 ? queue.wait() : events.at(target).wait(); });
    events[1] = queue.single_task([] {});
    closed.open();
    queue.wait_and_throw();
    EXPECT_THAT(log.messages, ElementsAre(AllOf(HasSubstr("deadlock"), HasSubstr(__FILE__))));
  }
}

TEST(SyclEvent, TellsItsStateItsWaitListAndItsTimes) {
  using namespace sycl::info;
  sycl::queue queue{sycl::property::queue::enable_profiling()};
  gate closed(queue);
  event_command_status seen{};
  sycl::event task;
  task = queue.submit([&](handler& h) {
    h.depends_on(closed.event());
    h.host_task([&] {
      seen = task.get_info<sycl::info::event::command_execution_status>();
      take_time(std::chrono::milliseconds(2));
    });
  });
  EXPECT_THAT(task.get_wait_list(), ElementsAre(closed.event()));
  closed.open();
  const std::uint64_t end = task.get_profiling_info<event_profiling::command_end>();
  const std::uint64_t start = task.get_profiling_info<event_profiling::command_start>();
  EXPECT_GE(end - start, 2'000'000U);
  EXPECT_GE(start, closed.event().get_profiling_info<event_profiling::command_end>());
  EXPECT_GE(start, task.get_profiling_info<event_profiling::command_submit>());
  EXPECT_EQ(seen, event_command_status::running);
  EXPECT_THAT(
      [] { sycl::queue().single_task([] {}).get_profiling_info<event_profiling::command_end>(); },
      refuses(errc::invalid, "enable_profiling"));
}

TEST(SyclDevice, IsChosenBySelectorsAndRefusesWhatItLacks) {
  const sycl::device cpu(sycl::aspect_selector(sycl::aspect::fp64, sycl::aspect::cpu));
  EXPECT_EQ(cpu, sycl::queue(sycl::cpu_selector()).get_device());
  EXPECT_THAT(sycl::platform::get_platforms().at(0).get_devices(), ElementsAre(cpu));
  EXPECT_EQ(cpu.get_info<sycl::info::device::max_work_item_sizes<2>>(), sycl::range(1024, 1024));
  EXPECT_THAT([] { sycl::queue{sycl::accelerator_selector_v}; },
              refuses(errc::runtime, "the CPU is there"));
  EXPECT_THAT([&] { cpu.create_sub_devices<sycl::info::partition_property::partition_equally>(1); },
              refuses(errc::feature_not_supported, "sub-devices"));
}

constexpr sycl::specialization_id<int> width(3);
static_assert(!std::is_move_constructible_v<sycl::specialization_id<int>>);
template <int Number> constexpr sycl::specialization_id<int> twin(1);
class scale;
class absent;

TEST(SyclBundle, KernelsAreListedByNameAndReadTheirGroupsConstants) {
  sycl::queue queue;
  const auto bundle =
      sycl::get_kernel_bundle<scale, sycl::bundle_state::executable>(queue.get_context());
  const auto result = [&](auto prepare) {
    auto value = shared<int>(1);
    queue
        .submit([&](handler& h) {
          prepare(h);
          h.single_task<scale>([at = value.data()](sycl::kernel_handler constants) {
            *at = constants.get_specialization_constant<width>() *
                  constants.get_specialization_constant<twin<1>>();
          });
        })
        .wait();
    return value[0];
  };
  EXPECT_EQ(result([](handler& h) { h.set_specialization_constant<width>(8); }), 8);
  EXPECT_EQ(result([](handler& h) { h.set_specialization_constant<twin<1>>(2); }), 6);
  EXPECT_EQ(result([](handler& h) { h.set_specialization_constant<twin<2>>(2); }), 3);
  EXPECT_EQ(result([&](handler& h) { h.use_kernel_bundle(bundle); }), 3);
  EXPECT_THAT(bundle.get_kernel_ids().at(0).get_name(), ::testing::EndsWith("scale"));
  EXPECT_TRUE(sycl::join<sycl::bundle_state::executable>({}).empty());
  EXPECT_THAT([] { sycl::get_kernel_id<absent>(); }, refuses(errc::runtime, "absent"));
}

} // namespace
} // namespace quiesce::testing
