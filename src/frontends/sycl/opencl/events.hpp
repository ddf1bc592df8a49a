// Lets OpenCL's work and the runtime's wait for one another, with no thread that blocks.
#pragma once

#include "frontends/sycl/opencl/api.hpp"

#include <quiesce/event.hpp>

namespace sycl::detail::opencl {

/// It ends when that work has, and fails if that does. The work's queue has to be flushed.
quiesce::event event_after(cl_event work, quiesce::location where);
/// A user event that is complete when the task has ended.
unique_event user_event_after(const quiesce::event& task, cl_context context,
                              quiesce::location where);

} // namespace sycl::detail::opencl
