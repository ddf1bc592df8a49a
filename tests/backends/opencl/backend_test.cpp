// OpenCL's buffers, the order of their uses, and commands that fail.
#include "backends/opencl/fixture.hpp"
#include "backends/opencl/queue_set.hpp"

#ifdef __SANITIZE_THREAD__
// PoCL takes its own locks in two orders when a command fails.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_suppressions() {
  return "deadlock:libpocl.so\n";
}
#endif

namespace quiesce::testing {
namespace {

using opencl::api;

/// Holds a queue until it is ended.
class gate {
public:
  void hold(cl_context context, cl_command_queue queue) {
    cl_event event = clCreateUserEvent(context, nullptr);
    event_.reset(event);
    cl_event barrier = nullptr;
    opencl::check(api().clEnqueueBarrierWithWaitList(queue, 1, &event, &barrier),
                  "holding a queue");
    barrier_.reset(barrier);
  }
  void end(cl_int status) {
    opencl::check(clSetUserEventStatus(event_.get(), status), "ending a gate");
  }

private:
  QUIESCE_IMPORT(api().library, clCreateUserEvent);
  QUIESCE_IMPORT(api().library, clSetUserEventStatus);
  opencl::unique_event event_;
  /// PoCL 3.1 aborts when a command fails whose event nobody holds.
  opencl::unique_event barrier_;
};

TEST_F(OpenCl, EachBlockHasItsOwnBufferAndSpareOnesAreReused) {
  opencl::buffer_table table(hardware_under_test());
  char* const arena = static_cast<char*>(table.allocate(1024));
  ASSERT_TRUE(table.commit(arena, 256) && table.commit(arena + 256, 512));
  const auto inside = table.locate(arena + 259);
  EXPECT_EQ(inside.offset, 3);
  EXPECT_NE(inside.holder.buffer, table.locate(arena + 255).holder.buffer);

  inside.holder.last_use[0] = 99; // Tells this buffer from a new one at the same address.
  table.decommit(arena + 256);
  ASSERT_TRUE(table.commit(arena + 512, 512));
  EXPECT_EQ(table.locate(arena + 512).holder.last_use[0], 99);

  // To keep it beside the next would take more than the arena's size.
  table.decommit(arena + 512);
  ASSERT_TRUE(table.commit(arena + 256, 768));
  table.decommit(arena + 256);
  ASSERT_TRUE(table.commit(arena + 256, 512));
  EXPECT_EQ(table.locate(arena + 256).holder.last_use[0], 0);
}

TEST_F(OpenCl, OnlyUsesOfOneBufferThatConflictWaitForOneAnother) {
  opencl::hardware& device = hardware_under_test();
  opencl::queue_set queues(device);
  opencl::block shared;
  opencl::block other;
  gate held;
  queues.use(0, shared, false);
  held.hold(device.context(), queues.queue(0));

  queues.use(1, shared, false);
  queues.use(1, other, true);
  const auto unrelated = queues.mark(1);
  until([&] { return unrelated->reached(); });
  EXPECT_EQ(queues.before_copy(shared, false).size(), 0);
  EXPECT_EQ(queues.before_copy(shared, true).size(), 1);

  queues.use(2, shared, true);
  const auto writer = queues.mark(2);
  queues.use(3, shared, false);
  const auto reader = queues.mark(3);
  const auto later = queues.mark(1);
  until([&] { return later->reached(); });
  EXPECT_FALSE(writer->reached());
  EXPECT_FALSE(reader->reached());
  held.end(CL_COMPLETE);
  until([&] { return writer->reached() && reader->reached(); });
  EXPECT_EQ(queues.before_copy(shared, true).size(), 0);
}

TEST_F(OpenCl, DataBeyondTheLargestBufferRunsOnTheCpuOrFails) {
  opencl::hardware& device = hardware_under_test();
  const std::size_t real = std::exchange(device.largest_buffer, 4096);
  {
    checked_runtime rt{{.devices = one}};
    EXPECT_NO_THROW(
        rt.task(scratch<char>(4096), scratch<char>(4096)).opencl(nothing).submit().wait());
    EXPECT_NO_THROW(
        rt.task(scratch<char>(4097)).cpu(nothing).opencl(throw_planted).submit().wait());
    EXPECT_THAT([&] { rt.task(scratch<char>(4097)).opencl(nothing).submit().wait(); },
                ThrowsMessage<out_of_memory>(HasSubstr("4097 bytes")));
    // Overlapping parts would be given one buffer for the whole, if it could be had.
    const auto whole = rt.make<char>(10000);
    rt.task(write(whole)).run(nothing);
    for (std::size_t first = 0; first < 9000; first += 500) {
      EXPECT_NO_THROW(rt.task(update(whole.part(first, 1000))).opencl(nothing).submit().wait());
    }
    const auto greedy = [](opencl::context& c) { c.scratch<char>(4097); };
    EXPECT_THROW(rt.task().opencl(greedy).submit().wait(), out_of_memory);
  }
  device.largest_buffer = real;
}

TEST_F(OpenCl, FaultOfAWatchedCommandFailsTheNextMarker) {
  opencl::hardware& device = hardware_under_test();
  opencl::queue_set queues(device);
  const auto create = api().library.find<decltype(clCreateUserEvent)>("clCreateUserEvent");
  const auto end = api().library.find<decltype(clSetUserEventStatus)>("clSetUserEventStatus");
  cl_event work = create(device.context(), nullptr);
  queues.watch(0, opencl::unique_event(work));
  const auto device_event = queues.mark(0);
  queues.drain();
  EXPECT_FALSE(device_event->reached());
  end(work, CL_OUT_OF_RESOURCES);
  EXPECT_THAT([&] { device_event->reached(); },
              ThrowsMessage<device_error>(HasSubstr("OUT_OF_RESOURCES")));
}

/// The only harmless way to make a command fail, and drivers need not have it.
bool a_failed_gate_fails_later_commands() {
  opencl::hardware& device = hardware_under_test();
  opencl::queue_set queues(device);
  gate held;
  held.hold(device.context(), queues.queue(0));
  const auto later = queues.mark(0);
  held.end(CL_OUT_OF_RESOURCES);
  try {
    until([&] { return later->reached(); });
    return false;
  } catch (const device_error&) {
    return true;
  }
}

TEST_F(OpenCl, FaultOfACommandLosesTheDeviceWhileTheCpuGoesOn) {
  if (!a_failed_gate_fails_later_commands())
    GTEST_SKIP() << "not applicable: this driver goes on after a failure";
  in_a_new_process([this] {
    gate held;
    checked_runtime rt{{.devices = one}};
    const data<int> only_there = make_value(rt, 1);
    const data<int> on_host = make_value(rt, 5);
    const auto add_one = [](opencl::context& c, opencl::array<int> v) {
      target::apply(c, {fold::add, 1}, opencl::array<int>(), v);
    };
    rt.task(update(only_there)).opencl(add_one).submit().wait();
    const event breaking = rt.task(scratch<int>(1))
                               .opencl([&](opencl::context& c, opencl::array<int> v) {
                                 held.hold(c.native_context(), c.queue());
                                 add_one(c, v);
                               })
                               .submit();
    const auto fail = [&held](opencl::context&) { held.end(CL_OUT_OF_RESOURCES); };
    const event behind = rt.task().after(breaking).opencl(fail).submit();
    EXPECT_THAT([&] { breaking.wait(); }, ThrowsMessage<device_error>(HasSubstr("was lost")));
    EXPECT_THROW(behind.wait(), device_error);
    EXPECT_THROW(value_of(rt, only_there), device_error);
    rt.task(update(on_host)).cpu([](std::span<int> v) { ++v[0]; }).opencl(add_one).submit();
    EXPECT_EQ(value_of(rt, on_host), 6);
    until([&] { return rt.has_report() || HasFailure(); });
    EXPECT_THAT(rt.take_reports(), HasSubstr(one + " was lost"));
  });
}

} // namespace
} // namespace quiesce::testing
