// Copies, and the kernels that swap rows and check pivots.
#include "frontends/linalg/cuda/calls.hpp"
#include "frontends/linalg/cuda/ptx.hpp"

namespace quiesce::linalg {

// cuBLAS could only multiply by one, which turns a complex infinity into a NaN.
template <class T>
void cuda_elements<T>::copy(cuda::context& gpu, matrix_view<const T> a, matrix_view<T> b) {
  CUDA_MEMCPY2D transfer{};
  transfer.srcMemoryType = CU_MEMORYTYPE_DEVICE;
  transfer.srcDevice = reinterpret_cast<CUdeviceptr>(a.data());
  transfer.srcPitch = a.ld() * sizeof(T);
  transfer.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  transfer.dstDevice = reinterpret_cast<CUdeviceptr>(b.data());
  transfer.dstPitch = b.ld() * sizeof(T);
  transfer.WidthInBytes = a.rows() * sizeof(T);
  transfer.Height = a.columns();
  cuda::check(cuda::api().cuMemcpy2DAsync(&transfer, gpu.stream()), "copying a tile");
}

template <class T> void cuda_elements<T>::clear(cuda::context& gpu, matrix_view<T> a) {
  cuda::check(cuda::api().cuMemsetD2D32Async(reinterpret_cast<CUdeviceptr>(a.data()),
                                             a.ld() * sizeof(T), 0, a.rows() * (sizeof(T) / 4),
                                             a.columns(), gpu.stream()),
              "clearing a tile");
}

template <class T>
void cuda_elements<T>::swap_rows(cuda::context& gpu, matrix_view<T> a, const row_swaps<T>& swaps) {
  const rectangle threads{a.rows(), std::min<std::size_t>(divide_up(a.columns(), 4), 4096)};
  launch(gpu, threads,
         device_code::swap_rows<cuda_scalar<T>>{columns_of(a), columns_of(swaps.other),
                                                swaps.partners, narrow(swaps.first_row)});
}

template <class T>
void cuda_elements<T>::check_pivots(cuda::context& gpu, matrix_view<T> a, int* info) {
  const matrix_view<const T> square(a.data(), a.rows(), a.rows(), a.ld());
  launch(gpu, {a.rows(), 1}, device_code::check_pivots<cuda_scalar<T>>{columns_of(square), info});
}

#define QUIESCE_INSTANTIATE(T) template struct cuda_elements<T>;
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
