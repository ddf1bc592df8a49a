// Shows each body as an NVTX range, on the thread that calls it.
#include "engine/trace/tracer.hpp"

#include <nvtx3/nvToolsExt.h>

#include <cstdlib>

namespace quiesce::detail {

// A profiler attaches through this variable; without it, NVTX would do nothing.
bool profiler_attached() noexcept { return std::getenv("NVTX_INJECTION64_PATH") != nullptr; }

void begin_profiler_range(const node& task) {
  nvtxRangePushA((task.name().empty() ? describe(task.where()) : std::string(task.name())).c_str());
}

void end_profiler_range() noexcept { nvtxRangePop(); }

} // namespace quiesce::detail
