// Kernels that keep extreme numbers and NaNs from cuBLAS and cuSOLVER, which promise nothing for
// them. For ordinary numbers only `classify` touches the matrix, and it only reads.
#include "frontends/linalg/cuda/calls.hpp"
#include "frontends/linalg/cuda/ptx.hpp"

namespace quiesce::linalg {
namespace {

// All three kernels have this form. A real element's two parts are the same number.
//
//   for (j = y; j < count; j += the grid's height) {
//     flag = flags + j * flag_step;
//     `before`, which may skip the line or lower `end`;
//     for (i = x; i < end; i += the grid's width) `each`, on element i of line j;
//     `after`;
//   }
constexpr const char* lines_source = R"(
.version 7.0
.target sm_50
.address_size 64
.visible .entry {name}(.param .u64 first, .param .u64 line_step, .param .u64 element_step,
                       .param .u32 count, .param .u32 length, .param .u64 flags,
                       .param .u64 flag_step, {parameters})
{{
  .reg .pred %p;
  .reg .u32 %i, %j, %x, %width, %height, %count, %end, %bits, %value;
  .reg .u64 %line, %flag, %element, %element_step, %wide, %step, %address;
  .reg .{real} %re, %im, %number;

  mov.u32 %x, %tid.x;
  mov.u32 %value, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mad.lo.u32 %x, %value, %width, %x;
  mov.u32 %value, %nctaid.x;
  mul.lo.u32 %width, %width, %value;
  mov.u32 %j, %ctaid.y;
  mov.u32 %height, %nctaid.y;
  ld.param.u32 %count, [count];
  ld.param.u64 %element_step, [element_step];
start_line:
  setp.ge.u32 %p, %j, %count;
  @%p ret;
  cvt.u64.u32 %wide, %j;
  ld.param.u64 %line, [first];
  ld.param.u64 %step, [line_step];
  mad.lo.u64 %line, %wide, %step, %line;
  ld.param.u64 %flag, [flags];
  ld.param.u64 %step, [flag_step];
  mad.lo.u64 %flag, %wide, %step, %flag;
  ld.param.u32 %end, [length];
  mov.u32 %i, %x;
{before}
start_element:
  setp.ge.u32 %p, %i, %end;
  @%p bra end_line;
  cvt.u64.u32 %wide, %i;
  mad.lo.u64 %element, %wide, %element_step, %line;
{each}
  add.u32 %i, %i, %width;
  bra start_element;
end_line:
{after}
next_line:
  add.u32 %j, %j, %height;
  bra start_line;
}}
)";

struct line_kernel {
  const char* name;
  const char* parameters;
  const char* before;
  const char* each;
  const char* after;
};

// Adds the elements' flags to the line's. Here 8 stands for one that is not finite, for which
// `spoilt[0]` is raised to 2^31 - 1 - j, unless that pointer is null; and 16 for a NaN, which
// raises `spoilt[1]` too.
constexpr line_kernel classify_kernel{
    "classify",
    ".param .{real} tiny, .param .{real} large, .param .{real} huge, .param .u64 spoilt",
    R"(
  mov.u32 %bits, 0;
)",
    R"(
  ld.{real} %re, [%element];
  ld.{real} %im, [%element+{imaginary}];
  abs.{real} %re, %re;
  abs.{real} %im, %im;
  testp.finite.{real} %p, %re;
  @!%p or.b32 %bits, %bits, 8;
  testp.finite.{real} %p, %im;
  @!%p or.b32 %bits, %bits, 8;
  setp.nan.{real} %p, %re, %im;
  @%p or.b32 %bits, %bits, 16;
  ld.param.{real} %number, [tiny];
  setp.gt.{real} %p, %re, 0.0;
  setp.lt.and.{real} %p, %re, %number, %p;
  @%p or.b32 %bits, %bits, 1;
  setp.gt.{real} %p, %im, 0.0;
  setp.lt.and.{real} %p, %im, %number, %p;
  @%p or.b32 %bits, %bits, 1;
  max.{real} %re, %re, %im;
  ld.param.{real} %number, [large];
  setp.ge.{real} %p, %re, %number;
  @%p or.b32 %bits, %bits, 2;
  ld.param.{real} %number, [huge];
  setp.ge.{real} %p, %re, %number;
  @%p or.b32 %bits, %bits, 4;
)",
    R"(
  and.b32 %value, %bits, 7;
  setp.ne.u32 %p, %value, 0;
  @%p red.or.b32 [%flag], %value;
  ld.param.u64 %address, [spoilt];
  setp.ne.u64 %p, %address, 0;
  setp.ge.and.u32 %p, %bits, 8, %p;
  xor.b32 %value, %j, 0x7fffffff;
  @%p red.max.u32 [%address], %value;
  setp.ge.and.u32 %p, %bits, 16, %p;
  @%p red.max.u32 [%address+4], %value;
)"};

// Multiplies the first j + reach elements by the factor for the line's flags.
constexpr line_kernel rescale_kernel{"rescale",
                                     ".param .{real} up, .param .{real} down, .param .u32 reach",
                                     R"(
  ld.u32 %bits, [%flag];
  setp.ne.u32 %p, %bits, 1;
  setp.lt.and.u32 %p, %bits, 4, %p;
  @%p bra next_line;
  ld.param.{real} %re, [up];
  ld.param.{real} %im, [down];
  setp.eq.u32 %p, %bits, 1;
  selp.{real} %number, %re, %im, %p;
  ld.param.u32 %value, [reach];
  add.u32 %value, %value, %j;
  min.u32 %end, %end, %value;
)",
                                     R"(
  ld.{real} %re, [%element];
  ld.{real} %im, [%element+{imaginary}];
  mul.rn.{real} %re, %re, %number;
  mul.rn.{real} %im, %im, %number;
  st.{real} [%element], %re;
  st.{real} [%element+{imaginary}], %im;
)",
                                     ""};

// `flags` is the `spoilt` of `classify`. cuSOLVER's LU turns NaNs into zeros, so if this line or an
// earlier one had one, all of it becomes `filler`, a NaN. If they had only infinities, and element
// j is zero or NaN, that and the later ones do. So a thread decides the same whether or not another
// has written element j already.
constexpr line_kernel restore_kernel{"restore_nans", ".param .{real} filler",
                                     R"(
  ld.param.{real} %number, [filler];
  xor.b32 %value, %j, 0x7fffffff;
  ld.u32 %bits, [%flag+4];
  setp.ge.u32 %p, %bits, %value;
  @%p bra start_element;
  ld.u32 %bits, [%flag];
  setp.lt.u32 %p, %bits, %value;
  @%p bra next_line;
  mad.lo.u64 %element, %wide, %element_step, %line;
  ld.{real} %re, [%element];
  ld.{real} %im, [%element+{imaginary}];
  abs.{real} %re, %re;
  abs.{real} %im, %im;
  add.rn.{real} %re, %re, %im;
  setp.gt.{real} %p, %re, 0.0;
  @%p bra next_line;
  add.u32 %i, %i, %j;
)",
                                     R"(
  st.{real} [%element], %number;
  st.{real} [%element+{imaginary}], %number;
)",
                                     ""};

template <class T> CUkernel compile_for(const line_kernel& kernel) {
  const char* const real = sizeof(real_t<T>) == 4 ? "f32" : "f64";
  const auto for_type = [&](const char* part) {
    return fmt::format(fmt::runtime(part), fmt::arg("real", real),
                       fmt::arg("imaginary", sizeof(T) - sizeof(real_t<T>)));
  };
  return compile(fmt::format(lines_source, fmt::arg("name", kernel.name), fmt::arg("real", real),
                             fmt::arg("parameters", for_type(kernel.parameters)),
                             fmt::arg("before", for_type(kernel.before)),
                             fmt::arg("each", for_type(kernel.each)),
                             fmt::arg("after", for_type(kernel.after))),
                 kernel.name);
}

template <class T, class... Parameters>
void launch_on_lines(cuda::context& gpu, CUkernel kernel, matrix_view<const T> a, flags_for each,
                     const int* flags, Parameters... parameters) {
  constexpr std::size_t elements_per_thread = 32;
  constexpr std::size_t tallest_grid = 65535;
  const bool by_rows = each == flags_for::row;
  const std::size_t count = by_rows ? a.rows() : a.columns();
  const std::size_t length = by_rows ? a.columns() : a.rows();
  const std::size_t pitch = a.ld() * sizeof(T);
  const std::size_t flag_step = each == flags_for::all ? 0 : sizeof(int);
  launch(gpu, kernel, {divide_up(length, elements_per_thread), std::min(count, tallest_grid)},
         a.data(), by_rows ? sizeof(T) : pitch, by_rows ? pitch : sizeof(T), narrow(count),
         narrow(length), flags, flag_step, parameters...);
}

} // namespace

template <class T>
void cuda_range<T>::classify(cuda::context& gpu, const safe_range<T>& range, matrix_view<const T> a,
                             flags_for each, int* flags, bool notes_nans) {
  static CUkernel kernel = compile_for<T>(classify_kernel);
  const std::size_t count = each == flags_for::all ? 1 : a.columns();
  const std::size_t words = count + (notes_nans ? 2 : 0);
  cuda::check(cuda::api().cuMemsetD2D32Async(reinterpret_cast<CUdeviceptr>(flags),
                                             words * sizeof(int), 0, words, 1, gpu.stream()),
              "clearing the flags of a tile");
  launch_on_lines<T>(gpu, kernel, a, each, flags, range.tiny, range.large, range.huge,
                     notes_nans ? flags + count : nullptr);
}

template <class T>
void cuda_range<T>::rescale(cuda::context& gpu, const safe_range<T>& range, const int* flags,
                            flags_for each, matrix_view<T> a, bool only_upper) {
  static CUkernel kernel = compile_for<T>(rescale_kernel);
  launch_on_lines<T>(gpu, kernel, a, each, flags, range.up, range.down,
                     narrow(only_upper ? 1 : std::max(a.rows(), a.columns())));
}

template <class T>
void cuda_range<T>::restore_nans(cuda::context& gpu, const int* flags, matrix_view<T> a) {
  static CUkernel kernel = compile_for<T>(restore_kernel);
  launch_on_lines<T>(gpu, kernel, {a.data(), a.rows(), std::min(a.rows(), a.columns()), a.ld()},
                     flags_for::all, flags + a.columns(),
                     std::numeric_limits<real_t<T>>::quiet_NaN());
}

#define QUIESCE_INSTANTIATE(T) template struct cuda_range<T>;
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
