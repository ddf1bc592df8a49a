// Integers that a body's kernels leave a status in. Each is a buffer of its own, since queues may
// not share one, and is mapped rather than read, since a read may block until the kernels have run.
#pragma once

#include "backends/opencl/hardware.hpp"

namespace quiesce::opencl {

class status_slot {
public:
  explicit status_slot(cl_context context) {
    cl_int result = CL_SUCCESS;
    buffer_.reset(api().clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                       sizeof(int), nullptr, &result));
    check(result, "allocating a status");
  }
  status_slot(const status_slot&) = delete;
  ~status_slot() {
    if (mapped_) unmap(mapped_in_);
  }

  cl_mem buffer() const noexcept { return buffer_.get(); }
  void clear(cl_command_queue queue) {
    if (mapped_) check(unmap(queue), "clearing a status");
    const int zero = 0;
    check(api().clEnqueueFillBuffer(queue, buffer(), &zero, sizeof zero, 0, sizeof zero, 0, nullptr,
                                    nullptr),
          "clearing a status");
  }
  void fetch(cl_command_queue queue) {
    cl_int result = CL_SUCCESS;
    mapped_ = api().clEnqueueMapBuffer(queue, buffer(), CL_FALSE, CL_MAP_READ, 0, sizeof(int), 0,
                                       nullptr, nullptr, &result);
    mapped_in_ = queue;
    check(result, "fetching a status");
  }
  /// Once the fetch has finished.
  int value() const noexcept { return *static_cast<const int*>(mapped_); }

private:
  cl_int unmap(cl_command_queue queue) noexcept {
    return api().clEnqueueUnmapMemObject(queue, buffer(), std::exchange(mapped_, nullptr), 0,
                                         nullptr, nullptr);
  }

  unique_buffer buffer_;
  void* mapped_ = nullptr;
  cl_command_queue mapped_in_ = nullptr;
};

} // namespace quiesce::opencl
