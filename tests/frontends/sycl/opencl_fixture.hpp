// What the tests of SYCL on OpenCL devices share.
#pragma once

#include "frontends/sycl/checks.hpp"

namespace quiesce::testing {

/// The first OpenCL device. It gets no context until a test uses it.
class SyclOpenCl : public ::testing::Test { // NOLINT(readability-identifier-naming)
protected:
  void SetUp() override {
    for (const sycl::device& each : sycl::device::get_devices()) {
      if (each.get_backend() != sycl::backend::opencl) continue;
      device = each;
      queue = sycl::queue(each, log.handler(), sycl::property::queue::in_order());
      return;
    }
    GTEST_SKIP() << "needs spirv-driver: an OpenCL driver that takes SPIR-V";
  }

  template <class T> shared_vector<T> on_device(std::size_t size, const T& value = {}) {
    return shared_vector<T>(size, value, sycl::usm_allocator<T, sycl::usm::alloc::shared>(queue));
  }

  error_log log;
  sycl::device device;
  sycl::queue queue;
};

} // namespace quiesce::testing
