// A build without CUDA has no GPU kernels, so every task is pinned to the CPU.
#include "linalg/cuda_kernels.hpp"
#include "linalg/scalars.hpp"

namespace quiesce::linalg {

template <class T> const cuda_blas<T>* cuda_blas<T>::load() { return nullptr; }
template <class T> const cuda_lapack<T>* cuda_lapack<T>::load() { return nullptr; }

#define QUIESCE_INSTANTIATE(T)                                                                     \
  template class cuda_blas<T>;                                                                     \
  template class cuda_lapack<T>;
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)

} // namespace quiesce::linalg
