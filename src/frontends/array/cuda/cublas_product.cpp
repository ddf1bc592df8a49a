#include "frontends/array/cuda/cublas_product.hpp"

#include "base/loader/cuda_api.hpp"
#include "frontends/array/cuda/library.hpp"

#include <cublas_v2.h>
#include <fmt/format.h>

namespace quiesce::arrays::gpu {
namespace {

struct cublas_functions {
  cuda::shared_library library{"libcublas.so." QUIESCE_QUOTE(CUBLAS_VER_MAJOR)};
  QUIESCE_IMPORT(library, cublasCgemmStridedBatched);
  QUIESCE_IMPORT(library, cublasDgemmStridedBatched);
  QUIESCE_IMPORT(library, cublasGetStatusString);
  QUIESCE_IMPORT(library, cublasSgemmStridedBatched);
  QUIESCE_IMPORT(library, cublasZgemmStridedBatched);
};

const cublas_functions& cublas() {
  return functions_of<cublas_functions>("cuBLAS", "a matrix product");
}

template <class T, class Function>
product_launcher launcher_of(Function* multiply, T one, const product_batch& batch) {
  return [=](cuda::context& gpu, const std::byte* a, const std::byte* b, std::byte* c) {
    const auto how = [](spaced_matrices x) { return x.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
    const T zero{};
    const cublasStatus_t status =
        multiply(gpu.cublas(), how(batch.a), how(batch.b), batch.rows, batch.columns, batch.depth,
                 &one, reinterpret_cast<const T*>(a), batch.a.ld, batch.a.spacing,
                 reinterpret_cast<const T*>(b), batch.b.ld, batch.b.spacing, &zero,
                 reinterpret_cast<T*>(c), batch.c.ld, batch.c.spacing, batch.count);
    if (status == CUBLAS_STATUS_SUCCESS) return;
    throw device_error(
        fmt::format("cuBLAS's gemm failed: {}", cublas().cublasGetStatusString(status)));
  };
}

} // namespace

product_launcher plan_products(const product_batch& batch) {
  const cublas_functions& all = cublas();
  switch (batch.type) {
  case dtype::float32: return launcher_of(all.cublasSgemmStridedBatched, 1.0F, batch);
  case dtype::float64: return launcher_of(all.cublasDgemmStridedBatched, 1.0, batch);
  case dtype::complex64: return launcher_of(all.cublasCgemmStridedBatched, cuComplex{1, 0}, batch);
  default: return launcher_of(all.cublasZgemmStridedBatched, cuDoubleComplex{1, 0}, batch);
  }
}

} // namespace quiesce::arrays::gpu
