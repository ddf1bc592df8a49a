// Shows each body as an NVTX range, on the thread that calls it.
#include "engine/interfaces/builtin_backends.hpp"

#include <nvtx3/nvToolsExt.h>

#include <cstdlib>

namespace quiesce::detail {

const profiler_hooks* cuda_profiler() noexcept {
  static constexpr profiler_hooks nvtx{[](const char* name) noexcept { nvtxRangePushA(name); },
                                       []() noexcept { nvtxRangePop(); }};
  // A profiler attaches through this variable; without it, NVTX would do nothing.
  return std::getenv("NVTX_INJECTION64_PATH") ? &nvtx : nullptr;
}

} // namespace quiesce::detail
