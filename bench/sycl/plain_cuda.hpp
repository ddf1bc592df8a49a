// The peers of gpu.cpp, as a CUDA programmer would write them. Each returns when its work has ended.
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
/// Makes a stream, launches an empty kernel, waits and destroys it.
void cuda_short_lived_stream();

} // namespace quiesce::bench
