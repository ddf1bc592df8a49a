// For a build without CUDA, whose runtime has no device that could lead here.
#include "frontends/array/cuda/cublas_product.hpp"
#include "frontends/array/cuda/fourier_plan.hpp"
#include "frontends/array/cuda/gpu.hpp"
#include "frontends/array/storage/cuda_streams.hpp"

namespace quiesce::arrays::gpu {

void require_compiler() { throw device_error("this build of Quiesce has no CUDA"); }
void divide_fold(fold_plan&, bool) noexcept {}
event submit_kernel(launch&, const device&, const kernel&) { // NOLINT(performance-*)
  require_compiler();
  return {};
}
void submit_scan(launch&, const device&, op, dtype, row_block) { require_compiler(); }
void submit_sort(launch&, const device&, row_block) { require_compiler(); }
fourier_launcher plan_fourier(const device&, dtype, dtype, row_block, bool) {
  require_compiler();
  return {};
}
product_launcher plan_products(const product_batch&) {
  require_compiler();
  return {};
}
void order_streams(const device&, CUstream_st*, CUstream_st*) { require_compiler(); }
void wait_for_all_streams(const device&) { require_compiler(); }
bool is_captured(const device&, CUstream_st*) { return false; }
bool synchronises_with_default(const device&, CUstream_st*) { return true; }
CUstream_st* spare_stream(const device&) { return nullptr; }

} // namespace quiesce::arrays::gpu
