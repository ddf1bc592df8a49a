// Translates tile kernels into calls of cuSOLVER.
#include "linalg/cuda_calls.hpp"
#include "linalg/cuda_kernels.hpp"

#include <cusolverDn.h>

#include <array>
#include <cstdint>

namespace quiesce::linalg {
namespace {

// cuSOLVER reports success on a NaN pivot. This kernel looks at the diagonal afterwards, so that
// the task itself fails, with no round trip to the host on the critical path. It is PTX, which the
// driver compiles, so that building needs no CUDA compiler. Thread j < order does this:
//
//   if (!(*(real*)(first + j * stride) > 0)) atomically *info = *info ? min(*info, j + 1) : j + 1;
constexpr const char* check_pivots_source = R"(
.version 7.0
.target sm_50
.address_size 64
.visible .entry check_pivots(.param .u64 first, .param .u64 stride, .param .u32 order,
                             .param .u64 info)
{{
  .reg .pred %leave;
  .reg .u32 %j, %block, %block_size, %order, %before;
  .reg .u64 %first, %stride, %address;
  .reg .{real} %pivot;

  mov.u32 %j, %tid.x;
  mov.u32 %block, %ctaid.x;
  mov.u32 %block_size, %ntid.x;
  mad.lo.u32 %j, %block, %block_size, %j;
  ld.param.u32 %order, [order];
  setp.ge.u32 %leave, %j, %order;
  @%leave ret;

  ld.param.u64 %first, [first];
  ld.param.u64 %stride, [stride];
  cvt.u64.u32 %address, %j;
  mad.lo.u64 %address, %address, %stride, %first;
  ld.{real} %pivot, [%address];
  setp.gt.{real} %leave, %pivot, 0.0;
  @%leave ret;

  add.u32 %j, %j, 1;
  ld.param.u64 %address, [info];
  atom.cas.b32 %before, [%address], 0, %j;
  atom.min.s32 %before, [%address], %j;
  ret;
}}
)";

struct cusolver_functions {
  cuda::shared_library library{"libcusolver.so." QUIESCE_QUOTE(CUSOLVER_VER_MAJOR)};
  QUIESCE_IMPORT(library, cusolverDnSpotrf_bufferSize);
  QUIESCE_IMPORT(library, cusolverDnDpotrf_bufferSize);
  QUIESCE_IMPORT(library, cusolverDnCpotrf_bufferSize);
  QUIESCE_IMPORT(library, cusolverDnZpotrf_bufferSize);
  QUIESCE_IMPORT(library, cusolverDnSpotrf);
  QUIESCE_IMPORT(library, cusolverDnDpotrf);
  QUIESCE_IMPORT(library, cusolverDnCpotrf);
  QUIESCE_IMPORT(library, cusolverDnZpotrf);

  static void check(cusolverStatus_t status, const char* routine) {
    if (status == CUSOLVER_STATUS_SUCCESS) return;
    throw device_error(fmt::format("cuSOLVER's {} failed with cusolverStatus_t {}", routine,
                                   static_cast<int>(status)));
  }
};

template <class T>
class cusolver_kernels final : public cuda_lapack<T>, private cusolver_functions {
public:
  // A CUlibrary serves every context. Like the shared libraries, it is never unloaded.
  cusolver_kernels() {
    const std::string source =
        fmt::format(check_pivots_source, fmt::arg("real", sizeof(real_t<T>) == 4 ? "f32" : "f64"));
    CUlibrary code = nullptr;
    driver_.check(
        driver_.cuLibraryLoadData(&code, source.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "load the check of pivots");
    driver_.check(driver_.cuLibraryGetKernel(&check_pivots_, code, "check_pivots"),
                  "find the check of pivots");
  }

  void potrf(cuda::context& gpu, const potrf_arguments& how, blas_matrix<T> a) const override {
    const auto workspace_for =
        version_for<T>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize,
                       cusolverDnCpotrf_bufferSize, cusolverDnZpotrf_bufferSize);
    const auto function =
        version_for<T>(cusolverDnSpotrf, cusolverDnDpotrf, cusolverDnCpotrf, cusolverDnZpotrf);

    int size = 0;
    check(workspace_for(gpu.cusolver(), to_cuda(how.part), a.rows, to_cuda(a.data), a.ld, &size),
          "potrf_bufferSize");
    const device_span<T> workspace = gpu.scratch<T>(static_cast<std::size_t>(std::max(size, 1)));
    int* const info = gpu.late_status([first_column = how.first_column](int status) {
      if (status > 0) throw not_positive_definite(first_column + static_cast<std::size_t>(status));
      throw device_error(fmt::format("cuSOLVER's potrf refused its argument {}", -status));
    });
    check(function(gpu.cusolver(), to_cuda(how.part), a.rows, to_cuda(a.data), a.ld,
                   to_cuda(workspace.data()), size, info),
          "potrf");
    check_pivots(gpu, a, info);
  }

private:
  void check_pivots(cuda::context& gpu, blas_matrix<T> a, int* info) const {
    constexpr unsigned block_size = 128;
    std::uint64_t stride = (static_cast<std::uint64_t>(a.ld) + 1) * sizeof(T);
    auto order = static_cast<unsigned>(a.rows);
    std::array<void*, 4> parameters{static_cast<void*>(&a.data), &stride, &order,
                                    static_cast<void*>(&info)};
    driver_.check(driver_.cuLaunchKernel(reinterpret_cast<CUfunction>(check_pivots_),
                                         (order + block_size - 1) / block_size, 1, 1, block_size, 1,
                                         1, 0, gpu.stream(), parameters.data(), nullptr),
                  "launch the check of pivots");
  }

  driver_functions driver_;
  CUkernel check_pivots_ = nullptr;
};

} // namespace

template <class T> const cuda_lapack<T>* cuda_lapack<T>::load() {
  return load_once<cusolver_kernels<T>>();
}

#define QUIESCE_INSTANTIATE(T) template class cuda_lapack<T>;
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)

} // namespace quiesce::linalg
