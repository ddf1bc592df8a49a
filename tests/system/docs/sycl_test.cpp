// The manual's call of CUDA from SYCL. It skips unless it was built for a GPU, and there is one.
#include <sycl/sycl.hpp>

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

namespace {

TEST(Manual, ANativeCommand) {
  sycl::queue queue;
  if (!queue.get_device().is_gpu()) GTEST_SKIP() << "needs sycl-gpu";
  sycl::buffer<float> buffer(2);
  sycl::host_accessor{buffer}[1] = 5;
#include "sycl_gpu_1.inc"
  EXPECT_EQ(sycl::host_accessor(buffer)[1], 0);
}

} // namespace
