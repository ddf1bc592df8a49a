// The rows on a GPU. Quiesce runs from host memory to host memory. The ceiling is NVIDIA's library
// on operands that are already on the device; the other peers start and end on the host as we do.
#include "problems.hpp"

#include <cublasXt.h>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <fmt/format.h>

#include <stdexcept>

namespace quiesce::bench {
namespace {

/// In all three libraries, zero is success.
template <class Status> void check(Status status, location where = location::current()) {
  if (static_cast<int>(status) == 0) return;
  throw std::runtime_error(fmt::format("the CUDA call at {}:{} failed with status {}", where.file,
                                       where.line, static_cast<int>(status)));
}

template <class Object, class Status>
auto open_library(Status (*create)(Object**), Status (*destroy)(Object*)) {
  Object* handle = nullptr;
  check(create(&handle));
  return std::unique_ptr<Object, Status (*)(Object*)>(handle, destroy);
}

template <class T> using device_array = std::unique_ptr<T, cudaError_t (*)(void*)>;

template <class T> device_array<T> allocate(std::size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return {static_cast<T*>(memory), cudaFree};
}

template <class T> void transfer(T* to, const T* from, std::size_t count) {
  check(cudaMemcpy(to, from, count * sizeof(T), cudaMemcpyDefault));
  check(cudaDeviceSynchronize());
}

template <class T> device_array<T> upload(const host_matrix<T>& a) {
  device_array<T> copy = allocate<T>(a.span().size());
  transfer(copy.get(), a.data(), a.span().size());
  return copy;
}

/// The lower triangle, in panels narrow enough that little else comes along.
void enqueue_triangle(double* to, const double* from, std::size_t n) {
  constexpr std::size_t panel = 256;
  const std::size_t pitch = n * sizeof(double);
  for (std::size_t j = 0; j < n; j += panel) {
    const std::size_t corner = j * (n + 1);
    check(cudaMemcpy2DAsync(to + corner, pitch, from + corner, pitch, (n - j) * sizeof(double),
                            std::min(panel, n - j), cudaMemcpyDefault));
  }
}

template <class T>
pinned_memory pin(runtime& rt, const settings& given, const host_matrix<T>& operand) {
  return given.pageable ? pinned_memory() : rt.pin(operand.span());
}

/// Times `enqueue`, after `prepare`. The first time, it fetches the answer and verifies it.
template <class Problem>
contender resident(const char* name, const Problem& problem, const std::function<void()>& prepare,
                   const std::function<void()>& enqueue, const std::function<void()>& fetch) {
  return {name, [=, &problem, verified = false]() mutable {
            prepare();
            const double seconds = seconds_of([&] {
              enqueue();
              check(cudaDeviceSynchronize());
            });
            if (!std::exchange(verified, true)) rate_of(problem, fetch);
            return problem.flops() / seconds / 1e9;
          }};
}

template <class Problem> double our_rate(const Problem& problem, runtime& rt, std::size_t tile) {
  return rate_of(problem, [&] { problem.solve(rt, tile); });
}

void run(const char* routine, const std::string& size, const runtime& rt, const settings& given,
         const std::vector<contender>& contenders, std::size_t ours) {
  compare_rates(fmt::format("{} {} on {} and {} cores, {} memory", routine, size,
                            rt.devices().back().description, rt.threads(),
                            given.pageable ? "pageable" : "pinned"),
                contenders, ours, given.rounds.value_or(3));
}

auto open_xt(int block) {
  auto xt = open_library(cublasXtCreate, cublasXtDestroy);
  int device = 0;
  check(cublasXtDeviceSelect(xt.get(), 1, &device));
  check(cublasXtSetBlockDim(xt.get(), block));
  return xt;
}

/// Gives each size a run to warm up and a timed one. A size may need more memory than there is.
int fastest_xt_block(const std::vector<int>& blocks,
                     const std::function<double(cublasXtHandle_t)>& rate_with) {
  if (blocks.size() == 1) return blocks[0];
  std::pair<double, int> best{0, blocks[0]};
  for (const int block : blocks) {
    try {
      const auto xt = open_xt(block);
      rate_with(xt.get());
      const double rate = rate_with(xt.get());
      fmt::print("tried cublasXt with block {}: {:.0f} GFLOP/s\n", block, rate);
      best = std::max(best, {rate, block});
    } catch (const std::runtime_error& failure) {
      fmt::print("left out cublasXt with block {}: {}\n", block, failure.what());
      cudaGetLastError();
    }
  }
  return best.second;
}

template <class T, class Gemm, class XtGemm>
void gemm_row(const char* routine, const settings& given, runtime& rt, const product<T>& p,
              std::vector<contender> contenders, Gemm gemm, XtGemm xt_gemm) {
  const std::array pins{pin(rt, given, p.a), pin(rt, given, p.b), pin(rt, given, p.c)};
  const std::size_t ours = contenders.size();
  const int m = p.c.rows();
  const int n = p.c.columns();
  const int k = p.a.columns();
  const T one = 1;
  const T zero = 0;

  const auto cublas = open_library(cublasCreate, cublasDestroy);
  const device_array<T> a = upload(p.a);
  const device_array<T> b = upload(p.b);
  const device_array<T> c = allocate<T>(p.c.span().size());
  contenders.push_back(resident(
      "cuBLAS, resident", p, [] {},
      [&] {
        check(gemm(cublas.get(), CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, a.get(), m, b.get(), k,
                   &zero, c.get(), m));
      },
      [&] { transfer(p.c.data(), c.get(), p.c.span().size()); }));

  const auto xt_rate = [&](cublasXtHandle_t xt) {
    return rate_of(p, [&] {
      check(xt_gemm(xt, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, p.a.data(), m, p.b.data(), k,
                    &zero, p.c.data(), m));
    });
  };
  const int block = fastest_xt_block(given.xt_blocks, xt_rate);
  const auto xt = open_xt(block);
  contenders.push_back(
      {fmt::format("cublasXt, block {}", block), [&] { return xt_rate(xt.get()); }});
  run(routine, p.size(), rt, given, contenders, ours);
}

template <class Problem>
void with_and_without_cpu(const char* routine, const settings& given, const Problem& p,
                          runtime& both, runtime& gpu_only) {
  const auto on = [&](runtime& rt) { return our_rate(p, rt, linalg::automatic_tile); };
  run(routine, p.size(), both, given,
      {{"Quiesce on cpu,cuda:0", [&] { return on(both); }},
       {"Quiesce on cuda:0", [&] { return on(gpu_only); }}},
      1);
}

/// The workspace of one of cuSOLVER's generic routines. `query` sets its sizes.
struct workspace {
  explicit workspace(const std::function<cusolverStatus_t(std::size_t*, std::size_t*)>& query) {
    std::size_t host_bytes = 0;
    check(query(&bytes, &host_bytes));
    on_device = allocate<char>(bytes);
    on_host.resize(host_bytes);
  }

  std::size_t bytes = 0;
  device_array<char> on_device{nullptr, cudaFree};
  std::vector<char> on_host;
};

} // namespace

void gpu_sgemm(const settings& given) {
  runtime rt({.threads = given.threads, .devices = given.devices});
  const product<float> p(given, 64000, 8000, 64000);
  gemm_row("sgemm", given, rt, p,
           with_each_tile(given.tiles.empty() ? std::vector<std::size_t>{1600} : given.tiles,
                          [&](std::size_t tile) { return our_rate(p, rt, tile); }),
           cublasSgemm, cublasXtSgemm);
}

void gpu_dgemm(const settings& given) {
  runtime rt({.threads = given.threads, .devices = given.devices});
  const product<double> p(given, 32768, 32768, 32768);
  const std::size_t bytes =
      p.a.span().size_bytes() + p.b.span().size_bytes() + p.c.span().size_bytes();
  runtime capped({.threads = given.threads, .devices = given.devices, .device_memory = bytes / 4});

  std::vector<contender> ours =
      with_each_tile(given.tiles, [&](std::size_t tile) { return our_rate(p, rt, tile); });
  ours.push_back(
      {"Quiesce, a quarter fits", [&] { return our_rate(p, capped, linalg::automatic_tile); }});
  gemm_row("dgemm", given, rt, p, std::move(ours), cublasDgemm, cublasXtDgemm);
}

void gpu_dpotrf(const settings& given) {
  runtime rt({.threads = given.threads, .devices = given.devices});
  const std::size_t n = given.n.value_or(32768);
  const factorisation p(n);
  const pinned_memory pinned = pin(rt, given, p.a);
  std::vector<contender> contenders =
      with_each_tile(given.tiles, [&](std::size_t tile) { return our_rate(p, rt, tile); });
  const std::size_t ours = contenders.size();

  const auto cusolver = open_library(cusolverDnCreate, cusolverDnDestroy);
  const auto parameters = open_library(cusolverDnCreateParams, cusolverDnDestroyParams);
  const device_array<double> original = upload(p.a);
  const device_array<double> a = allocate<double>(n * n);
  const device_array<int> info = allocate<int>(1);
  const int order = p.a.rows();
  workspace room([&](std::size_t* on_device, std::size_t* on_host) {
    return cusolverDnXpotrf_bufferSize(cusolver.get(), parameters.get(), CUBLAS_FILL_MODE_LOWER,
                                       order, CUDA_R_64F, a.get(), order, CUDA_R_64F, on_device,
                                       on_host);
  });
  const auto factor = [&] {
    check(cusolverDnXpotrf(cusolver.get(), parameters.get(), CUBLAS_FILL_MODE_LOWER, order,
                           CUDA_R_64F, a.get(), order, CUDA_R_64F, room.on_device.get(), room.bytes,
                           room.on_host.data(), room.on_host.size(), info.get()));
  };
  const auto fetch = [&] {
    enqueue_triangle(p.a.data(), a.get(), n);
    check(cudaDeviceSynchronize());
  };
  const auto host_to_host = [&] {
    enqueue_triangle(a.get(), p.a.data(), n);
    factor();
    fetch();
  };
  contenders.push_back(resident(
      "cuSOLVER, resident", p, [&] { transfer(a.get(), original.get(), n * n); }, factor, fetch));
  contenders.push_back({"cuSOLVER, triangle in and out", [&] { return rate_of(p, host_to_host); }});
  run("dpotrf", p.size(), rt, given, contenders, ours);
}

void gpu_dgetrf(const settings& given) {
  runtime rt({.threads = given.threads, .devices = given.devices});
  const std::size_t n = given.n.value_or(32768);
  const elimination p(n);
  const pinned_memory pinned = pin(rt, given, p.a);
  runtime capped({.threads = given.threads,
                  .devices = given.devices,
                  .device_memory = p.a.span().size_bytes() / 4});
  std::vector<contender> contenders =
      with_each_tile(given.tiles, [&](std::size_t tile) { return our_rate(p, rt, tile); });
  contenders.push_back(
      {"Quiesce, a quarter fits", [&] { return our_rate(p, capped, linalg::automatic_tile); }});
  const std::size_t ours = contenders.size();

  const auto cusolver = open_library(cusolverDnCreate, cusolverDnDestroy);
  const device_array<double> original = upload(p.a);
  const device_array<double> a = allocate<double>(n * n);
  const device_array<int> pivots = allocate<int>(n);
  const device_array<int> info = allocate<int>(1);
  const int order = p.a.rows();
  int size = 0;
  check(cusolverDnDgetrf_bufferSize(cusolver.get(), order, order, a.get(), order, &size));
  const device_array<double> workspace = allocate<double>(size);
  const auto factor = [&] {
    check(cusolverDnDgetrf(cusolver.get(), order, order, a.get(), order, workspace.get(),
                           pivots.get(), info.get()));
  };
  const auto fetch = [&] {
    transfer(p.a.data(), a.get(), n * n);
    transfer(p.pivots.data(), pivots.get(), n);
  };
  const auto host_to_host = [&] {
    transfer(a.get(), p.a.data(), n * n);
    factor();
    fetch();
  };
  contenders.push_back({"cuSOLVER, copied in and out", [&] { return rate_of(p, host_to_host); }});
  contenders.push_back(resident(
      "cuSOLVER, resident", p, [&] { transfer(a.get(), original.get(), n * n); }, factor, fetch));
  run("dgetrf", p.size(), rt, given, contenders, ours);
}

void gpu_dsyevd(const settings& given) {
  runtime rt({.threads = given.threads, .devices = given.devices});
  const std::size_t n = given.n.value_or(16384);
  const decomposition p(n, true, true);
  const pinned_memory pinned = pin(rt, given, p.a);
  std::vector<contender> contenders =
      with_each_tile(given.tiles, [&](std::size_t tile) { return our_rate(p, rt, tile); });
  const std::size_t ours = contenders.size();

  const auto cusolver = open_library(cusolverDnCreate, cusolverDnDestroy);
  const auto parameters = open_library(cusolverDnCreateParams, cusolverDnDestroyParams);
  const device_array<double> a = allocate<double>(n * n);
  const device_array<double> values = allocate<double>(n);
  const device_array<int> info = allocate<int>(1);
  const int order = p.a.rows();
  const auto call = [&](auto routine, auto... last) {
    return routine(cusolver.get(), parameters.get(), CUSOLVER_EIG_MODE_VECTOR,
                   CUBLAS_FILL_MODE_LOWER, order, CUDA_R_64F, a.get(), order, CUDA_R_64F,
                   values.get(), CUDA_R_64F, last...);
  };
  workspace room([&](auto... sizes) { return call(cusolverDnXsyevd_bufferSize, sizes...); });
  const auto host_to_host = [&] {
    enqueue_triangle(a.get(), p.a.data(), n);
    check(call(cusolverDnXsyevd, room.on_device.get(), room.bytes, room.on_host.data(),
               room.on_host.size(), info.get()));
    transfer(p.a.data(), a.get(), n * n);
    transfer(p.values.data(), values.get(), n);
  };
  contenders.push_back({"cuSOLVER, copied in and out", [&] { return rate_of(p, host_to_host); }});
  run("dsyevd", p.size(), rt, given, contenders, ours);
}

// Of cuSOLVER's methods, gesvdp is the fastest on these matrices.
void gpu_dgesdd(const settings& given) {
  runtime rt({.threads = given.threads, .devices = given.devices});
  const std::size_t n = given.n.value_or(8192);
  const decomposition p(n, false, true);
  const std::array pins{pin(rt, given, p.a), pin(rt, given, p.u), pin(rt, given, p.vh)};
  std::vector<contender> contenders =
      with_each_tile(given.tiles, [&](std::size_t tile) { return our_rate(p, rt, tile); });
  const std::size_t ours = contenders.size();

  const auto cublas = open_library(cublasCreate, cublasDestroy);
  const auto cusolver = open_library(cusolverDnCreate, cusolverDnDestroy);
  const auto parameters = open_library(cusolverDnCreateParams, cusolverDnDestroyParams);
  const device_array<double> a = allocate<double>(n * n);
  const device_array<double> u = allocate<double>(n * n);
  const device_array<double> v = allocate<double>(n * n);
  const device_array<double> values = allocate<double>(n);
  const device_array<int> info = allocate<int>(1);
  const int order = p.a.rows();
  const auto call = [&](auto routine, auto... last) {
    return routine(cusolver.get(), parameters.get(), CUSOLVER_EIG_MODE_VECTOR, 1, order, order,
                   CUDA_R_64F, a.get(), order, CUDA_R_64F, values.get(), CUDA_R_64F, u.get(), order,
                   CUDA_R_64F, v.get(), order, CUDA_R_64F, last...);
  };
  workspace room([&](auto... sizes) { return call(cusolverDnXgesvdp_bufferSize, sizes...); });
  const auto host_to_host = [&] {
    const double one = 1;
    const double zero = 0;
    double perturbation = 0;
    transfer(a.get(), p.a.data(), n * n);
    check(call(cusolverDnXgesvdp, room.on_device.get(), room.bytes, room.on_host.data(),
               room.on_host.size(), info.get(), &perturbation));
    check(cublasDgeam(cublas.get(), CUBLAS_OP_T, CUBLAS_OP_N, order, order, &one, v.get(), order,
                      &zero, a.get(), order, a.get(), order));
    transfer(p.u.data(), u.get(), n * n);
    transfer(p.vh.data(), a.get(), n * n);
    transfer(p.values.data(), values.get(), n);
  };
  contenders.push_back({"gesvdp, copied in and out", [&] { return rate_of(p, host_to_host); }});
  run("dgesdd", p.size(), rt, given, contenders, ours);
}

void gpu_with_cpu(const settings& given) {
  runtime both({.threads = given.threads, .devices = "cpu,cuda:0"});
  runtime gpu_only({.threads = given.threads, .devices = "cuda:0"});
  {
    const product<double> p(given, 32768, 32768, 32768);
    const std::array pins{pin(both, given, p.a), pin(both, given, p.b), pin(both, given, p.c)};
    with_and_without_cpu("dgemm", given, p, both, gpu_only);
  }
  const factorisation p(given.n.value_or(32768));
  const pinned_memory pinned = pin(both, given, p.a);
  with_and_without_cpu("dpotrf", given, p, both, gpu_only);
}

} // namespace quiesce::bench
