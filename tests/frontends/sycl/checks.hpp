// What the SYCL tests share.
#pragma once

#include "support/waits.hpp"

#include <sycl/sycl.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <numeric>
#include <thread>

namespace quiesce::testing {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Matches a function that throws a `sycl::exception` with that code and those words.
template <class... Parts> auto refuses(sycl::errc code, const Parts&... parts) {
  return ::testing::Throws<sycl::exception>(
      AllOf(::testing::Property(&sycl::exception::code, make_error_code(code)),
            ::testing::Property(&sycl::exception::what, HasSubstr(parts))...));
}

inline std::string line_text(int line, location where = location::current()) {
  return std::string(where.file) + ":" + std::to_string(line);
}

/// Holds back the commands that come after its event, without taking a core.
class gate {
public:
  explicit gate(sycl::queue& queue)
      : held_(std::make_unique<sycl::host_accessor<int>>(buffer_)),
        event_(queue.submit([this](sycl::handler& h) {
          h.fill(sycl::accessor(buffer_, h, sycl::write_only), 0);
        })) {}

  const sycl::event& event() const { return event_; }
  void open() { held_.reset(); }

private:
  sycl::buffer<int> buffer_{1};
  std::unique_ptr<sycl::host_accessor<int>> held_;
  sycl::event event_;
};

inline bool is_complete(const sycl::event& subject) {
  return subject.get_info<sycl::info::event::command_execution_status>() ==
         sycl::info::event_command_status::complete;
}

/// Collects the messages of asynchronous errors.
struct error_log {
  std::vector<std::string> messages;

  sycl::async_handler handler() {
    return [this](const sycl::exception_list& errors) {
      for (const std::exception_ptr& each : errors) {
        try {
          std::rethrow_exception(each);
        } catch (const std::exception& error) {
          messages.emplace_back(error.what());
        }
      }
    };
  }
};

template <class Function> sycl::event on_host(sycl::queue& queue, Function function) {
  return queue.submit([&](sycl::handler& h) { h.host_task(std::move(function)); });
}

template <class T>
using shared_vector = std::vector<T, sycl::usm_allocator<T, sycl::usm::alloc::shared>>;

/// Memory that the host and the default device's kernels both reach.
template <class T> shared_vector<T> shared(std::size_t size, const T& value = {}) {
  return shared_vector<T>(size, value,
                          sycl::usm_allocator<T, sycl::usm::alloc::shared>(sycl::queue()));
}

/// The tests run on the default device: a GPU, if they were built for one and it is there; or the
/// OpenCL device that ONEAPI_DEVICE_SELECTOR names, if they were built with SPIR-V.
inline bool on_a_gpu() { return sycl::device().get_backend() == sycl::backend::ext_oneapi_cuda; }
inline bool on_opencl() { return sycl::device().get_backend() == sycl::backend::opencl; }
inline bool is_pocl(const sycl::device& subject) {
  return subject.get_platform().get_info<sycl::info::platform::name>() ==
         "Portable Computing Language";
}

} // namespace quiesce::testing

/// For a test of what only Quiesce's own CPU device does, or it and CUDA's GPUs.
#define QUIESCE_SKIP_ON_OPENCL(why)                                                                \
  if (quiesce::testing::on_opencl()) GTEST_SKIP() << "not applicable: " why
