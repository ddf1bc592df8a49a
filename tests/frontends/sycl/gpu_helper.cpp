// A function for the kernels of gpu_test.cpp, from a file that knows nothing of SYCL.
#include <cmath>

namespace quiesce::testing {

float helper_elsewhere(float x) { return std::exp2(x / 8); } // NOLINT(misc-use-internal-linkage)

} // namespace quiesce::testing
