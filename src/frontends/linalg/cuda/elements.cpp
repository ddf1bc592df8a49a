// Copies, and the kernels that swap rows and check pivots.
#include "frontends/linalg/cuda/calls.hpp"
#include "frontends/linalg/cuda/ptx.hpp"

namespace quiesce::linalg {
namespace {

// Thread j < order does this:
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

// Thread i < rows of the blocks with this y does this; the pitches are in bytes:
//
//   unsigned row = partners[i] - first_row;
//   if (row < other_rows) for (j = y; j < columns; j += the grid's height) swap(a(i, j), other(row,
//   j));
constexpr const char* swap_rows_source = R"(
.version 7.0
.target sm_50
.address_size 64
.visible .entry swap_rows(.param .u64 a, .param .u64 a_pitch, .param .u32 rows, .param .u32 columns,
                          .param .u64 partners, .param .u32 first_row, .param .u64 other,
                          .param .u64 other_pitch, .param .u32 other_rows)
{{
  .reg .pred %leave;
  .reg .u32 %i, %j, %row, %block, %block_size, %value, %columns, %step;
  .reg .u64 %a, %a_pitch, %other, %other_pitch, %column, %here, %there;
  .reg {element} %mine, %theirs;

  mov.u32 %i, %tid.x;
  mov.u32 %block, %ctaid.x;
  mov.u32 %block_size, %ntid.x;
  mad.lo.u32 %i, %block, %block_size, %i;
  ld.param.u32 %value, [rows];
  setp.ge.u32 %leave, %i, %value;
  @%leave ret;

  ld.param.u64 %here, [partners];
  mad.wide.u32 %here, %i, 4, %here;
  ld.u32 %row, [%here];
  ld.param.u32 %value, [first_row];
  sub.u32 %row, %row, %value;
  ld.param.u32 %value, [other_rows];
  setp.ge.u32 %leave, %row, %value;
  @%leave ret;

  ld.param.u64 %a, [a];
  ld.param.u64 %a_pitch, [a_pitch];
  ld.param.u64 %other, [other];
  ld.param.u64 %other_pitch, [other_pitch];
  ld.param.u32 %columns, [columns];
  mad.wide.u32 %a, %i, {size}, %a;
  mad.wide.u32 %other, %row, {size}, %other;
  mov.u32 %j, %ctaid.y;
  mov.u32 %step, %nctaid.y;
next:
  setp.ge.u32 %leave, %j, %columns;
  @%leave ret;
  cvt.u64.u32 %column, %j;
  mad.lo.u64 %here, %column, %a_pitch, %a;
  mad.lo.u64 %there, %column, %other_pitch, %other;
  ld{element} %mine, [%here];
  ld{element} %theirs, [%there];
  st{element} [%here], %theirs;
  st{element} [%there], %mine;
  add.u32 %j, %j, %step;
  bra next;
}}
)";

} // namespace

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
  static CUkernel kernel =
      compile(fmt::format(swap_rows_source, fmt::arg("size", sizeof(T)),
                          fmt::arg("element", version_for<T>(".b32", ".b64", ".b64", ".v2.b64"))),
              "swap_rows");
  const rectangle threads{a.rows(), std::min<std::size_t>(divide_up(a.columns(), 4), 4096)};
  launch(gpu, kernel, threads, a.data(), a.ld() * sizeof(T), narrow(a.rows()), narrow(a.columns()),
         swaps.partners, narrow(swaps.first_row), swaps.other.data(), swaps.other.ld() * sizeof(T),
         narrow(swaps.other.rows()));
}

template <class T>
void cuda_elements<T>::check_pivots(cuda::context& gpu, matrix_view<T> a, int* info) {
  static CUkernel kernel = compile(
      fmt::format(check_pivots_source, fmt::arg("real", sizeof(real_t<T>) == 4 ? "f32" : "f64")),
      "check_pivots");
  launch(gpu, kernel, {a.rows(), 1}, a.data(), (a.ld() + 1) * sizeof(T), narrow(a.rows()), info);
}

#define QUIESCE_INSTANTIATE(T) template struct cuda_elements<T>;
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
