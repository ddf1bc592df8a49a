// Translates tile kernels into calls of cuBLAS, whose default mode never rounds to TF32.
#include "linalg/cuda_calls.hpp"
#include "linalg/cuda_kernels.hpp"

#include <algorithm>
#include <bit>

namespace quiesce::linalg {
namespace {

struct cublas_functions {
  cuda::shared_library library{"libcublas.so." QUIESCE_QUOTE(CUBLAS_VER_MAJOR)};
  QUIESCE_IMPORT(library, cublasGetStatusString);
  QUIESCE_IMPORT(library, cublasSetSmCountTarget);
  QUIESCE_IMPORT(library, cublasSgemm);
  QUIESCE_IMPORT(library, cublasDgemm);
  QUIESCE_IMPORT(library, cublasCgemm);
  QUIESCE_IMPORT(library, cublasZgemm);
  QUIESCE_IMPORT(library, cublasSsyrk);
  QUIESCE_IMPORT(library, cublasDsyrk);
  QUIESCE_IMPORT(library, cublasCsyrk);
  QUIESCE_IMPORT(library, cublasZsyrk);
  QUIESCE_IMPORT(library, cublasCherk);
  QUIESCE_IMPORT(library, cublasZherk);
  QUIESCE_IMPORT(library, cublasStrsm);
  QUIESCE_IMPORT(library, cublasDtrsm);
  QUIESCE_IMPORT(library, cublasCtrsm);
  QUIESCE_IMPORT(library, cublasZtrsm);

  void check(cublasStatus_t status, const char* routine) const {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    throw device_error(
        fmt::format("cuBLAS's {} failed: {}", routine, cublasGetStatusString(status)));
  }
};

template <class T> class cublas_kernels final : public cuda_blas<T>, private cublas_functions {
public:
  void gemm(cuda::context& gpu, const gemm_arguments<T>& how, blas_matrix<const T> a,
            blas_matrix<const T> b, blas_matrix<T> c) const override {
    const auto function = version_for<T>(cublasSgemm, cublasDgemm, cublasCgemm, cublasZgemm);
    const auto alpha = value(how.alpha);
    const auto beta = value(how.beta);
    // For a small tile cuBLAS picks a kernel that fills the GPU alone, at some cost in throughput.
    // Told that there is one multiprocessor, it picks a more efficient one. On Hopper that gains up
    // to 14% for these sizes of float; on larger tiles it loses, and it halves complex double.
    const bool shares_gpu = how.in_crowd && std::is_same_v<T, float> &&
                            std::min(c.rows, c.columns) >= 1024 &&
                            std::max(c.rows, c.columns) <= 2048;
    if (shares_gpu) cublasSetSmCountTarget(gpu.cublas(), 1);
    const cublasStatus_t status =
        function(gpu.cublas(), operation(how.op_a), operation(how.op_b), c.rows, c.columns,
                 a.depth(how.op_a), &alpha, to_cuda(a.data), a.ld, to_cuda(b.data), b.ld, &beta,
                 to_cuda(c.data), c.ld);
    if (shares_gpu) cublasSetSmCountTarget(gpu.cublas(), 0);
    check(status, "gemm");
  }

  void rank_k(cuda::context& gpu, const rank_k_arguments<T>& how, blas_matrix<const T> a,
              blas_matrix<T> c) const override {
    const auto call = [&](auto function, auto alpha, auto beta) {
      return function(gpu.cublas(), to_cuda(how.part), operation(how.op_a), c.rows,
                      a.depth(how.op_a), &alpha, to_cuda(a.data), a.ld, &beta, to_cuda(c.data),
                      c.ld);
    };
    if (how.hermitian) {
      check(call(version_for<T>(cublasSsyrk, cublasDsyrk, cublasCherk, cublasZherk),
                 std::real(how.alpha), std::real(how.beta)),
            "herk");
    } else {
      check(call(version_for<T>(cublasSsyrk, cublasDsyrk, cublasCsyrk, cublasZsyrk),
                 value(how.alpha), value(how.beta)),
            "syrk");
    }
  }

  void trsm(cuda::context& gpu, const trsm_arguments<T>& how, blas_matrix<const T> a,
            blas_matrix<T> b) const override {
    const auto function = version_for<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm);
    const auto alpha = value(how.alpha);
    check(function(gpu.cublas(), how.side_a == side::left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT,
                   to_cuda(how.part), operation(how.op_a),
                   how.diagonal_a == diagonal::unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT,
                   b.rows, b.columns, &alpha, to_cuda(a.data), a.ld, to_cuda(b.data), b.ld),
          "trsm");
  }

  // cuBLAS could only multiply by one, which turns a complex infinity into a NaN.
  void copy(cuda::context& gpu, matrix_view<const T> a, matrix_view<T> b) const override {
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): both enums are set below
    CUDA_MEMCPY2D transfer{};
    transfer.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    transfer.srcDevice = reinterpret_cast<CUdeviceptr>(a.data());
    transfer.srcPitch = a.ld() * sizeof(T);
    transfer.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    transfer.dstDevice = reinterpret_cast<CUdeviceptr>(b.data());
    transfer.dstPitch = b.ld() * sizeof(T);
    transfer.WidthInBytes = a.rows() * sizeof(T);
    transfer.Height = a.columns();
    driver_.check(driver_.cuMemcpy2DAsync(&transfer, gpu.stream()), "copy a tile");
  }

private:
  static cuda_scalar<T> value(T x) noexcept { return std::bit_cast<cuda_scalar<T>>(x); }

  static cublasOperation_t operation(op how) noexcept {
    if (how == op::none) return CUBLAS_OP_N;
    return how == op::adjoint && is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T;
  }

  driver_functions driver_;
};

} // namespace

template <class T> const cuda_blas<T>* cuda_blas<T>::load() {
  return load_once<cublas_kernels<T>>();
}

#define QUIESCE_INSTANTIATE(T) template class cuda_blas<T>;
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)

} // namespace quiesce::linalg
