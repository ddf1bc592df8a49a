// The devices that the OpenCL drivers offer, and their contexts. Any thread may use them.
#pragma once

#include "base/loader/opencl_api.hpp"
#include "engine/interfaces/builtin_backends.hpp"

#include <mutex>

namespace quiesce::opencl {

class hardware {
public:
  /// Makes no context.
  hardware(cl_platform_id platform, cl_device_id device);

  /// Made on first use and kept for the life of the process, with the programs built in it. It has
  /// this device alone, so no buffer ever migrates to another.
  cl_context context();
  /// False if it has another context already.
  bool adopt(cl_context own);
  /// OpenCL does not say how much is free, and kernels and other programs need some.
  std::size_t usable_memory() const noexcept {
    return memory - std::min(memory / 8, std::size_t{2} << 30);
  }
  /// An in-order queue.
  unique_queue make_queue(cl_command_queue_properties properties = 0);

  cl_device_id id;
  std::string description;
  /// Why it cannot be used; empty if it can.
  std::string obstacle;
  bool is_gpu = false;
  bool is_nvidia = false;
  /// Its driver runs kernels also on the threads that wait for them.
  bool works_on_waiters = false;
  bool has_unified_memory = false;
  bool takes_spirv = false;
  std::size_t memory = 0;
  std::size_t largest_buffer = 0;
  detail::gpu_identity identity;

private:
  void examine();

  cl_platform_id platform_;
  std::mutex mutex_;
  cl_context context_ = nullptr;
};

/// The GPUs first; a device's place here is its number. Throws `device_error`, which says why, if
/// there is none.
const std::vector<std::unique_ptr<hardware>>& all_hardware();

} // namespace quiesce::opencl
