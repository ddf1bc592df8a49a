// QUIESCE_CHECK names the task that breaks its declaration, and makes stale reads show.
#include "support/checks.hpp"
#include "support/random_graph.hpp"
#include "support/simulated_device.hpp"

#include <cmath>
#include <latch>

namespace quiesce::testing {
namespace {

constexpr auto scribble = [](auto v) { const_cast<int*>(v.data())[0] = 99; };

TEST(AccessCheck, NamesOnlyTheReaderThatWrites) {
  checked_runtime rt{{.threads = 2, .check = true}};
  const data<int> x = make_value(rt, 1);
  x.name("input");
  std::latch both_running(2);
  const event innocent = rt.task(read(x)).run([&](auto) { both_running.arrive_and_wait(); });
  const event guilty = rt.task(read(x)).name("sloppy").run([&](auto v) {
    scribble(v);
    both_running.arrive_and_wait();
  });
  EXPECT_THAT([&] { guilty.wait(); },
              ThrowsMessage<usage_error>(AllOf(HasSubstr("\"sloppy\""), HasSubstr("\"input\""))));
  EXPECT_NO_THROW(innocent.wait());
  EXPECT_EQ(value_of(rt, x), 1);
}

TEST(AccessCheck, SeesAWriteThroughACapturedPointerButNotOneToThePadding) {
  checked_runtime rt{{.check = true}};
  std::vector<int> memory(6);
  const auto lent = rt.borrow(matrix_view(memory.data(), 2, 2, 3));
  EXPECT_NO_THROW(rt.task(read(lent)).run([&](auto) { memory[2] = 1; }).wait());
  EXPECT_THAT([&] { rt.task(read(lent)).name("sly").run([&](auto) { memory[4] = 1; }).wait(); },
              ThrowsMessage<usage_error>(HasSubstr("\"sly\"")));
}

TEST(AccessCheck, WorksOnDevices) {
  const sim::machine machine;
  checked_runtime rt{{.devices = "sim:0", .check = true}};
  const data<int> x = make_value(rt, 1);
  EXPECT_THAT([&] { sim::with_kernel(rt.task(read(x)).name("sloppy"), scribble).submit().wait(); },
              ThrowsMessage<usage_error>(HasSubstr("\"sloppy\"")));
  const auto y = rt.make<float>(2);
  const auto half_write = [](auto in, auto out) {
    out.data()[0] = static_cast<float>(in.data()[0]);
  };
  sim::with_kernel(rt.task(read(x), write(y)), half_write).submit();
  const auto view = rt.acquire(read(y));
  EXPECT_EQ(view[0], 1);
  EXPECT_TRUE(std::isnan(view[1]));
}

TEST(AccessCheck, WriteOnlyStorageDoesNotKeepItsOldContents) {
  checked_runtime rt{{.check = true}};
  std::vector<double> memory{1, 2};
  const auto lent = rt.borrow(std::span{memory});
  rt.task(write(lent)).run([](std::span<double> v) { v[0] = v[1]; });
  EXPECT_TRUE(std::isnan(rt.acquire(read(lent))[0]));
  rt.acquire(update(lent))[0] = 1;
  EXPECT_TRUE(std::isnan(rt.acquire(write(lent))[0]));
}

TEST(AccessCheck, FreedStorageIsFilled) {
  // A block that has been to a device and back stays in the runtime's pool, where it can be read.
  const sim::machine machine;
  checked_runtime rt{{.devices = "sim:0", .check = true}};
  auto x = rt.make<float>(100000);
  std::ranges::fill(rt.acquire(write(x)), 1.0F);
  sim::with_kernel(rt.task(update(x)), nothing).submit();
  const float* const stale = rt.acquire(read(x)).data();
  rt.wait();
  ASSERT_EQ(stale[5], 1);
  x = {};
  EXPECT_TRUE(std::isnan(stale[5]));
}

TEST(AccessCheck, CorrectProgramsPass) {
  const sim::machine machine;
  checked_runtime rt{{.devices = "cpu,sim:0,sim:1", .device_memory = 4000, .check = true}};
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    ASSERT_EQ(run_random_graph(rt, seed, {.failures = true}, submit_with_simulated_body), "");
  }
}

TEST(AccessCheck, NamesTheCellThatChanged) {
  checked_runtime rt{{.check = true}};
  const auto x = rt.make<int>(10);
  rt.task(write(x)).run(nothing);
  x.split(5);
  const event guilty = rt.task(read(x.part(2, 6))).run([](auto v) { scribble(v.subspan(5)); });
  EXPECT_THAT([&] { guilty.wait(); }, ThrowsMessage<usage_error>(HasSubstr("elements 6 to 7 of")));
}

} // namespace
} // namespace quiesce::testing
