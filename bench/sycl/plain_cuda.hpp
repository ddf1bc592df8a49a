// The peers of gpu.cpp, as a CUDA programmer would write them. Each returns when its work has
// ended.
#pragma once

#include <cstddef>

namespace quiesce::bench {

/// The arrays of BabelStream's five kernels, in device memory.
struct stream_arrays {
  double* a;
  double* b;
  double* c;
  std::size_t size;
};
enum class stream_kernel { copy, mul, add, triad, dot };
inline constexpr double stream_scalar = 0.4;
inline constexpr int product_tile = 16;

/// Returns the dot product, or 0.
double cuda_stream_kernel(stream_kernel which, stream_arrays arrays);
void cuda_tiled_product(const float* a, const float* b, float* c, int order);
void cuda_launches(int count);
/// Each is made, given an empty kernel and destroyed. Only the last is waited for on its own.
void cuda_short_lived_streams(int count);

} // namespace quiesce::bench
