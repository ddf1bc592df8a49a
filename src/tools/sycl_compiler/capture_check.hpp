// Finds kernels that the host lays out in one way and a GPU would read in another. A lambda's
// captures lie in the order of their first uses, which may depend on `__SYCL_DEVICE_ONLY__`.
#pragma once

#include <string>

namespace quiesce::wrapper {

/// These are LLVM's texts, with debugging information, from two passes over one source. Returns a
/// paragraph for each kernel at fault; or nothing.
std::string check_captures(std::string_view for_host, std::string_view for_gpu);

} // namespace quiesce::wrapper
