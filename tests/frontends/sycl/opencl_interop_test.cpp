// `get_native` and the `make_` functions, judged by OpenCL's own calls.
#include "frontends/sycl/opencl_fixture.hpp"

#include <sycl/backend/opencl.hpp>

#include <atomic>
#include <thread>

namespace quiesce::testing {
namespace {

constexpr auto opencl = sycl::backend::opencl;

template <class Handle, cl_int (*Release)(Handle)> auto owned(Handle handle) {
  return std::shared_ptr<std::remove_pointer_t<Handle>>(handle, Release);
}

auto buffer_in(cl_context context, std::span<int> values) {
  return owned<cl_mem, clReleaseMemObject>(
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, values.size_bytes(), values.data(), nullptr));
}

TEST_F(SyclOpenCl, ADeviceSaysWhatItsDriverSays) {
  cl_device_id id = sycl::get_native<opencl>(device);
  const auto text = [id](cl_device_info name) {
    std::string all(8192, '\0');
    EXPECT_EQ(clGetDeviceInfo(id, name, all.size(), all.data(), nullptr), CL_SUCCESS);
    return all.substr(0, all.find('\0'));
  };
  const auto has = [&](const char* name) {
    return text(CL_DEVICE_EXTENSIONS).find(name) != std::string::npos;
  };
  EXPECT_THAT(text(CL_DEVICE_NAME), HasSubstr(device.get_info<sycl::info::device::name>()));
  EXPECT_EQ(device.has(sycl::aspect::fp64), has("cl_khr_fp64"));
  EXPECT_EQ(device.has(sycl::aspect::atomic64), has("cl_khr_int64_extended_atomics"));
  EXPECT_EQ(device.has(sycl::aspect::usm_device_allocations), has("unified_shared_memory"));
  EXPECT_FALSE(device.has(sycl::aspect::image) || device.has(sycl::aspect::host_debuggable));

  EXPECT_EQ(sycl::make_device<opencl>(id), device);
  EXPECT_EQ(sycl::make_platform<opencl>(sycl::get_native<opencl>(device.get_platform())),
            device.get_platform());
  EXPECT_THAT([&] { sycl::get_native<sycl::backend::ext_oneapi_cuda>(device); },
              refuses(sycl::errc::backend_mismatch));
  for (const sycl::device& other : sycl::device::get_devices()) {
    if (other.get_backend() == opencl) continue;
    EXPECT_THAT([&] { sycl::get_native<opencl>(other); }, refuses(sycl::errc::backend_mismatch));
    EXPECT_THAT([&] { sycl::context({device, other}); }, refuses(sycl::errc::invalid, "both"));
  }
}

TEST_F(SyclOpenCl, AQueueIsOrderedWithACommandThatIsSubmittedAsAnotherThreadAsksForIt) {
  for (int round = 0; round < 100; ++round) {
    sycl::queue fresh(device);
    std::atomic<bool> has_run = false;
    const auto native = [&] {
      return owned<cl_command_queue, clReleaseCommandQueue>(sycl::get_native<opencl>(fresh));
    };
    const std::jthread other(native);
    fresh.submit([&](sycl::handler& group) { group.host_task([&] { has_run = true; }); });
    EXPECT_EQ(clFinish(native().get()), CL_SUCCESS);
    EXPECT_TRUE(has_run);
    fresh.wait();
  }
}

TEST_F(SyclOpenCl, AHostTaskIsRefusedTheQueueThatWaitsForIt) {
  const auto ask = [this] { sycl::get_native<opencl>(queue); };
  queue
      .submit([&](sycl::handler& group) {
        group.host_task([&] { EXPECT_THAT(ask, refuses(sycl::errc::invalid, "interop_handle")); });
      })
      .wait();
}

TEST_F(SyclOpenCl, TheProgramsOwnObjectsMixWithSyclsInOneOrder) {
  cl_device_id id = sycl::get_native<opencl>(device);
  const auto new_context = [&] {
    return owned<cl_context, clReleaseContext>(
        clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr));
  };
  auto own = new_context();
  // The device has one already if another test has run in this process.
  const sycl::context context = [&] {
    if (::testing::UnitTest::GetInstance()->test_to_run_count() > 1)
      own = owned<cl_context, clReleaseContext>(sycl::get_native<opencl>(queue.get_context()));
    return sycl::make_context<opencl>(own.get());
  }();
  EXPECT_THAT([&] { sycl::make_context<opencl>(new_context().get()); },
              refuses(sycl::errc::feature_not_supported, "one cl_context"));
  const auto line = owned<cl_command_queue, clReleaseCommandQueue>(
      clCreateCommandQueue(own.get(), id, 0, nullptr));
  sycl::queue made = sycl::make_queue<opencl>(line.get(), context, log.handler());
  EXPECT_TRUE(made.is_in_order());

  const char* source = "kernel void add(global int* x, global const int* y, local int* t, int n) {"
                       "  size_t i = get_global_id(0) + 2 * get_global_id(1);"
                       "  t[i] = *y + n * get_global_id(1); x[i] += t[i]; }";
  const auto program = owned<cl_program, clReleaseProgram>(
      clCreateProgramWithSource(own.get(), 1, &source, nullptr, nullptr));
  ASSERT_EQ(clBuildProgram(program.get(), 1, &id, "", nullptr, nullptr), CL_SUCCESS);
  const auto add = owned<cl_kernel, clReleaseKernel>(clCreateKernel(program.get(), "add", nullptr));
  const sycl::kernel kernel = sycl::make_kernel<opencl>(add.get(), context);
  EXPECT_EQ(kernel.get_info<sycl::info::kernel::num_args>(), 4U);

  std::array values{1, 2, 3, 4, 5, 6};
  const auto memory = buffer_in(own.get(), values);
  int* const shift = sycl::malloc_device<int>(1, made);
  {
    sycl::buffer buffer = sycl::make_buffer<opencl, int>(memory.get(), context);
    made.fill(shift, 10, 1);
    made.submit([&](sycl::handler& h) {
      h.set_args(sycl::accessor(buffer, h), shift, sycl::local_accessor<int>(6, h), 100);
      h.parallel_for(sycl::nd_range<2>({3, 2}, {3, 2}), kernel);
    });
    made.submit([&](sycl::handler& h) { h.single_task(kernel); });
    made.wait_and_throw();
  }
  sycl::free(shift, made);
  ASSERT_EQ(clEnqueueReadBuffer(line.get(), memory.get(), CL_TRUE, 0, sizeof values, values.data(),
                                0, nullptr, nullptr),
            CL_SUCCESS);
  EXPECT_THAT(values, ElementsAre(11, 12, 113, 114, 215, 216));
  EXPECT_THAT(log.messages, ElementsAre(HasSubstr("each needs set_arg")));
}

TEST_F(SyclOpenCl, AQueueAndItsNativeOneWaitForEachOtherAndSoDoEvents) {
  const auto context =
      owned<cl_context, clReleaseContext>(sycl::get_native<opencl>(queue.get_context()));
  std::array value{0};
  const auto memory = buffer_in(context.get(), value);
  gate closed(queue);
  const sycl::event first = on_host(queue, [&] { value[0] = 1; });
  const auto line = owned<cl_command_queue, clReleaseCommandQueue>(sycl::get_native<opencl>(queue));
  const auto native_first = owned<cl_event, clReleaseEvent>(sycl::get_native<opencl>(first).at(0));

  const auto held = owned<cl_event, clReleaseEvent>(clCreateUserEvent(context.get(), nullptr));
  cl_event awaited = held.get();
  int copied = 0;
  clEnqueueWriteBuffer(line.get(), memory.get(), CL_FALSE, 0, 4, value.data(), 1, &awaited,
                       nullptr);
  clEnqueueReadBuffer(line.get(), memory.get(), CL_FALSE, 0, 4, &copied, 0, nullptr, nullptr);
  int seen = 0;
  const sycl::event last = on_host(queue, [&] { seen = copied; });
  const sycl::event made = sycl::make_event<opencl>(awaited, queue.get_context());

  cl_int status = CL_COMPLETE;
  cl_event ended = native_first.get();
  clGetEventInfo(ended, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  EXPECT_NE(status, CL_COMPLETE);
  closed.open();
  ASSERT_EQ(clWaitForEvents(1, &ended), CL_SUCCESS);
  EXPECT_TRUE(is_complete(first));
  EXPECT_FALSE(is_complete(last) || is_complete(made));
  clSetUserEventStatus(awaited, CL_COMPLETE);
  made.wait();
  queue.wait();
  EXPECT_EQ(seen, 1);
}

/// The native objects of a queue, and a user event that holds back the program's work on it.
struct native_side {
  explicit native_side(const sycl::queue& of)
      : context(sycl::get_native<opencl>(of.get_context()), clReleaseContext),
        line(sycl::get_native<opencl>(of), clReleaseCommandQueue),
        held(clCreateUserEvent(context.get(), nullptr), clReleaseEvent) {}

  void add_barrier() const {
    cl_event awaited = held.get();
    ASSERT_EQ(clEnqueueBarrierWithWaitList(line.get(), 1, &awaited, nullptr), CL_SUCCESS);
  }
  void release(cl_int status = CL_COMPLETE) const { clSetUserEventStatus(held.get(), status); }

  std::shared_ptr<_cl_context> context;
  std::shared_ptr<_cl_command_queue> line;
  std::shared_ptr<_cl_event> held;
};

TEST_F(SyclOpenCl, AnOutOfOrderQueueWaitsForBarriersOnItsNativeOneAndForNothingOfItsOwn) {
  sycl::queue loose(device);
  gate before(loose);
  const native_side native(loose);
  gate after(loose);
  on_host(loose, [] {}).wait();

  std::array value{0};
  const auto memory = buffer_in(native.context.get(), value);
  const int seven = 7;
  native.add_barrier();
  const sycl::event behind = on_host(loose, [&] { value[0] = seven; });
  loose.ext_oneapi_submit_barrier();
  clEnqueueWriteBuffer(native.line.get(), memory.get(), CL_FALSE, 0, 4, value.data(), 0, nullptr,
                       nullptr);
  before.open();
  after.open();
  sycl::event::wait({before.event(), after.event()});
  EXPECT_FALSE(is_complete(behind));
  native.release();
  loose.wait();
  int written = 0;
  clEnqueueReadBuffer(native.line.get(), memory.get(), CL_TRUE, 0, 4, &written, 0, nullptr,
                      nullptr);
  EXPECT_EQ(written, seven);
}

TEST_F(SyclOpenCl, MakeBufferAndFreeComeAfterTheWorkOnANativeQueue) {
  const native_side native(queue);
  std::array value{0};
  const auto memory = buffer_in(native.context.get(), value);
  // A block of this size goes back to the system when it is freed, so a late read would fault.
  constexpr std::size_t count = 16 << 20;
  const sycl::queue on_cpu(sycl::cpu_selector_v);
  int* const source = sycl::malloc_host<int>(count, on_cpu);
  source[count / 2] = 7;
  native.add_barrier();
  clEnqueueWriteBuffer(native.line.get(), memory.get(), CL_FALSE, 0, 4, &source[count / 2], 0,
                       nullptr, nullptr);
  sycl::free(source, on_cpu);
  sycl::buffer made = sycl::make_buffer<opencl, int>(memory.get(), queue.get_context());
  native.release();
  EXPECT_EQ(sycl::host_accessor(made)[0], 7);
}

TEST_F(SyclOpenCl, AFailureOfTheWorkOnANativeQueueIsOneAsynchronousError) {
  const native_side native(queue);
  native.add_barrier();
  cl_event marker = nullptr;
  clEnqueueMarkerWithWaitList(native.line.get(), 0, nullptr, &marker);
  const auto witness = owned<cl_event, clReleaseEvent>(marker);
  on_host(queue, [] {});
  on_host(queue, [] {});
  native.release(CL_OUT_OF_RESOURCES);
  queue.wait_and_throw();
  if (clWaitForEvents(1, &marker) == CL_SUCCESS)
    GTEST_SKIP() << "not applicable: this driver does not pass a failure on to later commands";
  EXPECT_THAT(log.messages, ElementsAre(HasSubstr("own OpenCL work has failed")));
}

TEST_F(SyclOpenCl, ANativeCommandHasItsBuffersAndAHostTaskHasAQueue) {
  sycl::buffer<int> values(4);
  queue.fill(sycl::accessor(values), 5);
  queue.submit([&](sycl::handler& h) {
    const sycl::accessor all(values, h);
    h.ext_codeplay_enqueue_native_command([=](const sycl::interop_handle& own) {
      const int zero = 0;
      clEnqueueFillBuffer(own.get_native_queue<opencl>(), own.get_native_mem<opencl>(all).at(0),
                          &zero, sizeof zero, 8, 4, 0, nullptr, nullptr);
    });
  });
  std::array source{7};
  int copied = 0;
  queue.submit([&](sycl::handler& h) {
    const sycl::accessor all(values, h);
    h.host_task([&, all](const sycl::interop_handle& own) {
      clEnqueueReadBuffer(own.get_native_queue<opencl>(),
                          buffer_in(own.get_native_context<opencl>(), source).get(), CL_FALSE, 0, 4,
                          &copied, 0, nullptr, nullptr);
      own.get_native_mem<opencl>(all);
    });
  });
  queue.wait_and_throw();
  const sycl::host_accessor all(values);
  EXPECT_THAT(std::vector(all.begin(), all.end()), ElementsAre(5, 5, 0, 5));
  EXPECT_EQ(copied, 7);
  EXPECT_THAT(log.messages, ElementsAre(HasSubstr("a host task's accessors are to host memory")));
}

} // namespace
} // namespace quiesce::testing
