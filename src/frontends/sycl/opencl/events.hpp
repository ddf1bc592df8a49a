// Lets OpenCL's work and the runtime's wait for one another, with no thread that blocks.
#pragma once

#include "frontends/sycl/opencl/api.hpp"

#include <quiesce/event.hpp>

#include <functional>

namespace sycl::detail::opencl {

/// It ends when that work has. If the work fails, so does the event, unless `on_failure` takes
/// the message and returns true. The work's queue has to be flushed.
quiesce::event event_after(cl_event work, quiesce::location where,
                           std::function<bool(const std::string&)> on_failure = {});
/// A user event that is complete when the task has ended.
unique_event user_event_after(const quiesce::event& task, cl_context context,
                              quiesce::location where);

} // namespace sycl::detail::opencl
