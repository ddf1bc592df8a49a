// A function for the kernels of other files. For CUDA it need know nothing of SYCL.
#ifdef QUIESCE_DETAIL_SYCL_SPIRV
#include <sycl/sycl.hpp>
#else
#define SYCL_EXTERNAL
#endif

#include <cmath>

namespace quiesce::testing {

// NOLINTNEXTLINE(misc-use-internal-linkage)
SYCL_EXTERNAL float helper_elsewhere(float x) { return std::exp2(x / 8); }

} // namespace quiesce::testing
