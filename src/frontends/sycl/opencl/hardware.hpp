// One OpenCL device: the driver's objects, and what it can do. Any thread may use it.
#pragma once

#include "frontends/sycl/opencl/api.hpp"

#include <sycl/detail/runtime/device.hpp>

#include <quiesce/opencl_device.hpp>

#include <optional>

namespace sycl::detail::opencl {

/// The most that a launch adds to each kind of local memory, to align it.
inline constexpr std::size_t local_slack = max_gpu_local_alignment;

struct hardware {
  /// Makes no context.
  explicit hardware(quiesce::device where);

  cl_context context() const { return quiesce::opencl::native_context(place); }
  unique_queue make_queue(cl_command_queue_properties properties = 0) const;
  bool has(aspect wanted) const { return std::ranges::count(info.aspects, wanted) > 0; }
  bool is_cpu() const noexcept { return info.type == info::device_type::cpu; }

  const quiesce::device place;
  _cl_device_id* const id;
  const std::optional<quiesce::opencl::usm_api> usm;
  const device_info info;
  const platform_state platform;
  /// It runs a sub-group's functions as if the whole work-group had called them.
  const bool emulates_sub_groups;
};

} // namespace sycl::detail::opencl
