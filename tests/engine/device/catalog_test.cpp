// When a runtime looks for its default devices. This program adds a family of them.
#include "engine/api/backends.hpp"
#include "support/checks.hpp"
#include "support/simulated_device.hpp"

namespace quiesce::testing {
namespace {

constinit std::atomic<int> searches{0};

[[maybe_unused]] const bool registered = [] {
  const auto find = [] {
    ++searches;
    return std::vector<device_finding>{{"late:0", sim::kind, true, "found late", 1U << 30}};
  };
  const auto make = [](int) {
    return std::move(detail::choose_devices(detail::backend_families(), "sim:0", "the test")
                         .devices.front()
                         .implementation);
  };
  detail::register_family({"late", find, make});
  return true;
}();

constexpr auto add_one = [](auto x) { ++x.data()[0]; };

class Catalog : public ::testing::Test { // NOLINT(readability-identifier-naming)
protected:
  Catalog() {
    unsetenv("QUIESCE_DEVICES");
    searches = 0;
  }

  sim::machine machine;
};

TEST_F(Catalog, WorkOnTheCpuAloneLooksForNoDevice) {
  {
    runtime rt;
    std::vector<int> values(4, 1);
    const loan<int> x = rt.borrow(std::span{values});
    rt.task(update(x)).run(add_one);
    sim::with_kernel(rt.task(update(x)).on(rt.cpu()).cpu(add_one), add_one).submit();
    const data<int> total = make_value(rt, 0);
    rt.task(reduce(total, std::plus<>())).run(add_one);
    rt.prefetch(x, rt.cpu());
    x.flush();
    rt.wait();
    EXPECT_EQ(value_of(rt, x), 3);
    EXPECT_EQ(value_of(rt, total), 1);
    EXPECT_EQ(rt.usage(rt.cpu()).bytes_in, 0);
    static_cast<void>(rt.report());
  }
  EXPECT_EQ(searches, 0);
}

TEST_F(Catalog, TheFirstTaskForADeviceFollowsTheTasksBeforeTheSearch) {
  runtime rt{{.device_memory = 4096}};
  const data<int> x = make_value(rt, 1);
  std::atomic<bool> open = false;
  rt.task(update(x)).run([&open](std::span<int> v) {
    until_set(open);
    v[0] *= 10;
  });
  sim::with_kernel(rt.task(update(x)), add_one).submit();
  open = true;
  EXPECT_EQ(value_of(rt, x), 11);
  EXPECT_EQ(rt.devices().back().name, "late:0");
  EXPECT_EQ(rt.devices().back().memory, 4096);
  EXPECT_EQ(rt.usage(rt.devices().back()).tasks, 1);
  EXPECT_EQ(searches, 1);
}

TEST_F(Catalog, AReductionThatBeganBeforeTheSearchGoesOnOnTheDevice) {
  runtime rt;
  const data<int> total = make_value(rt, 100);
  for (int i = 0; i < 3; ++i) rt.task(reduce(total, std::plus<>())).run(add_one);
  for (int i = 0; i < 4; ++i)
    sim::with_kernel(rt.task(reduce(total, std::plus<>())), add_one).submit();
  EXPECT_EQ(value_of(rt, total), 107);
}

TEST_F(Catalog, ThreadsAndTasksMayStartTheSearchTogether) {
  for (int lap = 0; lap < 20; ++lap) {
    runtime rt{{.threads = 2}};
    const data<int> x = make_value(rt, 0);
    const auto submit = [&] { sim::with_kernel(rt.task(update(x)), add_one).submit(); };
    const event parent = rt.task().run(submit);
    std::thread other(submit);
    submit();
    other.join();
    parent.wait();
    EXPECT_EQ(value_of(rt, x), 3);
    EXPECT_EQ(std::ranges::count(rt.devices(), "late:0", &device::name), 1);
  }
}

} // namespace
} // namespace quiesce::testing
