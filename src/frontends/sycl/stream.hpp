// Prints what a kernel on a GPU has put in a stream.
#pragma once

#include <sycl/detail/gpu/text_log.hpp>

#include <quiesce/location.hpp>

namespace sycl::detail {

/// The kernel has ended. If the log was too small, a line on stderr says so.
void print_log(text_log& log, quiesce::location submitted_at) noexcept;

} // namespace sycl::detail
