// Checks and sets a kernel's arguments, and enqueues it.
//
// OpenCL keeps the arguments in the kernel object, which threads may therefore not share. So each
// back end has its own, which belong to the thread that drives it, and every launch sets them all.
#pragma once

#include "backends/opencl/parameter_types.hpp"

#include <quiesce/opencl_kernel.hpp>

#include <map>

namespace quiesce::opencl {

class kernel_cache {
public:
  explicit kernel_cache(hardware& device) noexcept : device_(device) {}

  /// Null if the grid is empty.
  unique_event enqueue(cl_command_queue queue, const kernel& code, const grid& items,
                       std::span<const detail::kernel_argument> arguments);

private:
  struct entry {
    unique_kernel object;
    std::vector<parameter> parameters;
  };

  const entry& find(const kernel& code);

  hardware& device_;
  /// By name, options and source.
  std::map<std::tuple<std::string, std::string, std::string>, entry, std::less<>> entries_;
};

} // namespace quiesce::opencl
