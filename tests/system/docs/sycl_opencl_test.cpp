// The manual's fragment for SYCL on OpenCL devices. It is built with the other tests that need
// SPIR-V.
#include "frontends/sycl/opencl_fixture.hpp"

#include <sycl/backend/opencl.hpp>

namespace quiesce::testing {
namespace {

TEST_F(SyclOpenCl, TheManualsNativeQueue) {
  auto values = on_device<float>(2);
  float* const x = values.data();
  cl_context context = sycl::get_native<sycl::backend::opencl>(queue.get_context());
  cl_mem memory = clCreateBuffer(context, 0, sizeof(float), nullptr, nullptr);
#include "sycl_opencl_1.inc"
  {
    sycl::buffer written = sycl::make_buffer<opencl, float>(memory, queue.get_context());
    EXPECT_EQ(sycl::host_accessor(written)[0], 1);
  }
  clReleaseMemObject(memory);
  clReleaseContext(context);
}

} // namespace
} // namespace quiesce::testing
