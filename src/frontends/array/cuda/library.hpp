// Loads one of NVIDIA's libraries when an operation first needs it.
#pragma once

#include "base/loader/cuda_library.hpp"

#include <fmt/format.h>

namespace quiesce::arrays::gpu {

/// The one `Functions` of the process, whose constructor loads `library`. If that fails, this
/// throws a `device_error` that names the `operation`, and the next call tries again.
template <class Functions>
const Functions& functions_of(const char* library, const char* operation) try {
  static const auto* const functions = new Functions; // Exit still needs it.
  return *functions;
} catch (const device_error& cause) {
  throw device_error(
      fmt::format("{} on a GPU needs {}: {}; install it, or move the arrays to the CPU", operation,
                  library, cause.what()));
}

} // namespace quiesce::arrays::gpu
