// Submits a command group as a task with a CUDA body.
#pragma once

#include "frontends/sycl/gpu/clock.hpp"

#include <sycl/detail/runtime/command.hpp>

#include <quiesce/device.hpp>

namespace sycl::detail {

quiesce::event submit_to_gpu(command_group& group, const quiesce::device& place, int ordinal,
                             std::unique_ptr<gpu_clock::stopwatch> watch);

} // namespace sycl::detail
