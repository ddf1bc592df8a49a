#include "plain_cuda.hpp"

#include <numeric>
#include <stdexcept>

namespace quiesce::bench {
namespace {

constexpr unsigned threads = 256;

void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

cudaStream_t new_stream() {
  cudaStream_t made = nullptr;
  check(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
  return made;
}
cudaStream_t the_stream() {
  static const cudaStream_t only = new_stream();
  return only;
}
void finish(cudaStream_t stream = the_stream()) {
  check(cudaGetLastError());
  check(cudaStreamSynchronize(stream));
}

template <stream_kernel Which> __global__ void elementwise(stream_arrays s) {
  const std::size_t i = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  if (i >= s.size) return;
  if (Which == stream_kernel::copy) s.c[i] = s.a[i];
  if (Which == stream_kernel::mul) s.b[i] = stream_scalar * s.c[i];
  if (Which == stream_kernel::add) s.c[i] = s.a[i] + s.b[i];
  if (Which == stream_kernel::triad) s.a[i] = s.b[i] + (stream_scalar * s.c[i]);
}

__global__ void partial_dots(stream_arrays s, double* sums) {
  __shared__ double partial[threads];
  double sum = 0;
  for (std::size_t i = (std::size_t{blockIdx.x} * threads) + threadIdx.x; i < s.size;
       i += std::size_t{gridDim.x} * threads) {
    sum += s.a[i] * s.b[i];
  }
  partial[threadIdx.x] = sum;
  for (unsigned half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

/// One wave of blocks leaves its sums in pinned memory, and the host adds them.
double dot(stream_arrays arrays) {
  static const int blocks = [] {
    int multiprocessors = 0;
    int resident = 0;
    check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, partial_dots, threads, 0));
    return multiprocessors * resident;
  }();
  static double* sums = nullptr;
  if (!sums) check(cudaMallocHost(&sums, blocks * sizeof(double)));
  partial_dots<<<blocks, threads, 0, the_stream()>>>(arrays, sums);
  finish();
  return std::accumulate(sums, sums + blocks, 0.0);
}

__global__ void tiled_product(const float* a, const float* b, float* c, int order) {
  __shared__ float left[product_tile][product_tile];
  __shared__ float right[product_tile][product_tile];
  const auto x = static_cast<int>(threadIdx.x);
  const auto y = static_cast<int>(threadIdx.y);
  const int row = (static_cast<int>(blockIdx.y) * product_tile) + y;
  const int column = (static_cast<int>(blockIdx.x) * product_tile) + x;
  float sum = 0;
  for (int start = 0; start < order; start += product_tile) {
    left[y][x] = a[(row * order) + start + x];
    right[y][x] = b[((start + y) * order) + column];
    __syncthreads();
    for (int k = 0; k < product_tile; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[(row * order) + column] = sum;
}

__global__ void empty() {}

} // namespace

double cuda_stream_kernel(stream_kernel which, stream_arrays arrays) {
  if (which == stream_kernel::dot) return dot(arrays);
  auto* const kernel = which == stream_kernel::copy  ? elementwise<stream_kernel::copy>
                       : which == stream_kernel::mul ? elementwise<stream_kernel::mul>
                       : which == stream_kernel::add ? elementwise<stream_kernel::add>
                                                     : elementwise<stream_kernel::triad>;
  kernel<<<(arrays.size + threads - 1) / threads, threads, 0, the_stream()>>>(arrays);
  finish();
  return 0;
}

void cuda_tiled_product(const float* a, const float* b, float* c, int order) {
  const unsigned tiles = order / product_tile;
  tiled_product<<<dim3(tiles, tiles), dim3(product_tile, product_tile), 0, the_stream()>>>(a, b, c,
                                                                                           order);
  finish();
}

void cuda_launches(int count) {
  const cudaStream_t stream = the_stream();
  for (int i = 0; i < count; ++i) empty<<<1, 1, 0, stream>>>();
  finish();
}

void cuda_short_lived_streams(int count) {
  for (int i = 1; i <= count; ++i) {
    const cudaStream_t stream = new_stream();
    empty<<<1, 1, 0, stream>>>();
    if (i == count) finish(stream);
    check(cudaStreamDestroy(stream));
  }
  if (count > 1) check(cudaDeviceSynchronize());
}

} // namespace quiesce::bench
