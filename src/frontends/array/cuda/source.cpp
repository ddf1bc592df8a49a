#include "frontends/array/cuda/source.hpp"

#include <fmt/format.h>

namespace quiesce::arrays::gpu {
namespace {

constexpr std::string_view preamble = R"(#include "frontends/array/cuda/kernels/geometry.hpp"
#include "frontends/array/math/complex.hpp"
#include "frontends/array/math/half.hpp"
namespace math = quiesce::arrays::math;
using namespace quiesce::arrays::gpu;
)";

std::string_view spelling_of(dtype type) noexcept {
  constexpr std::array<std::string_view, dtype_count> names{"unsigned char",
                                                            "signed char",
                                                            "short",
                                                            "int",
                                                            "long long",
                                                            "unsigned char",
                                                            "unsigned short",
                                                            "unsigned",
                                                            "unsigned long long",
                                                            "math::half",
                                                            "float",
                                                            "double",
                                                            "math::complex<float>",
                                                            "math::complex<double>"};
  return names[index_of(type)];
}

/// Division is several times quicker in 32 bits.
bool needs_wide_index(const kernel& work) noexcept {
  return product(work.shape) > std::numeric_limits<std::int32_t>::max();
}

std::string formula_of(const instruction& each) {
  const std::string_view type = spelling_of(each.type);
  const auto [a, b, c] = each.values;
  const unsigned source = each.source;
  switch (each.code) {
  case op::constant: return fmt::format("*(const {}*)given.constant[{}]", type, source);
  case op::load: return fmt::format("in.of{}", source);
  case op::position: return fmt::format("(long long)place.at[{}]", source);
  case op::gather: return fmt::format("*(const {}*)(given.first[{}] + v{})", type, source, a);
  case op::where: return fmt::format("v{} ? v{} : v{}", a, b, c);
  case op::wrap_index: return fmt::format("wrap_index(v{}, v{}, given.status)", a, b);
  case op::exponent: return fmt::format("checked_exponent(v{}, given.status)", a);
  case op::copy:
    return fmt::format("math::converter<{}, {}>::convert(v{})", type, spelling_of(each.from), a);
  case op::search_left:
  case op::search_right:
    return fmt::format("math::count_before<{}>((const {}*)given.first[{}], v{}, v{})",
                       each.code == op::search_right, spelling_of(each.from), source, b, a);
  default: break;
  }
  const operation_info& info = info_of(each.code);
  return info.arity == 1 ? fmt::format("math::{}(v{})", info.name, a)
                         : fmt::format("math::{}(v{}, v{})", info.name, a, b);
}

/// The loads stand apart, so that a thread can start those of several elements before it computes.
std::string fetch_source(const kernel& work) {
  std::string members;
  std::string loads;
  for (const instruction& each : work.code) {
    if (each.code != op::load) continue;
    members += fmt::format(" {} of{};", spelling_of(each.type), each.source);
    loads += fmt::format("*(const {}*)place.at[{}], ", spelling_of(each.type), each.source);
  }
  return fmt::format(
      "struct loaded {{{} }};\nloaded fetch(const cursor& place) {{ return {{{}}}; }}\n", members,
      loads);
}

std::string combine_source(op code) {
  return fmt::format("value combine(value a, value b) {{ return math::{}(a, b); }}\n",
                     info_of(code).name);
}

} // namespace

std::string kernel_source(const kernel& work) {
  std::string text = fmt::format(
      R"({}using value = {};
using index = {};
constexpr int operands = {}, constants = {}, rank = {};
#include "frontends/array/cuda/kernels/indexing.cuh"
{}__forceinline__ value evaluate(const arguments& given, const cursor& place, const loaded& in,
                               long long& offset) {{
)",
      preamble, spelling_of(work.value_type()), needs_wide_index(work) ? "long long" : "unsigned",
      work.operands.size(), work.constants.size(), work.shape.size(), fetch_source(work));
  for (std::size_t i = 0; i < work.code.size(); ++i) {
    text += fmt::format("  const {} v{} = {};\n", spelling_of(work.code[i].type), i,
                        formula_of(work.code[i]));
  }
  if (work.scatters()) text += fmt::format("  offset = v{};\n", work.offsets);
  text += fmt::format("  return v{};\n}}\n", work.value);
  if (work.output == sink::scatter_fold) {
    text += combine_source(work.fold.code) +
            fmt::format("constexpr bool adds = {};\n"
                        "#include \"frontends/array/cuda/kernels/atomic_fold.cuh\"\n",
                        work.fold.code == op::add && !is_complex(work.value_type()));
  } else if (work.output != sink::fold) {
    text += "void put(value* to, value x) { *to = x; }\n";
  }
  if (work.output != sink::fold) {
    return text + fmt::format("constexpr bool scatters = {};\n"
                              "#include \"frontends/array/cuda/kernels/store.cuh\"\n",
                              work.scatters());
  }
  return text + combine_source(work.fold.code) +
         fmt::format("constexpr bool across = {};\nconstexpr int outer_rank = {};\n"
                     "constexpr bool in_order = {};\n"
                     "#include \"frontends/array/cuda/kernels/fold.cuh\"\n",
                     work.fold.across, work.fold.outer_rank,
                     is_ordered_fold(work.fold.code, work.value_type()));
}

std::string kernel_signature(const kernel& work) {
  static_assert(std::has_unique_object_representations_v<instruction>);
  const auto byte = [](auto value) { return static_cast<char>(value); };
  std::string text{byte(work.output),          byte(work.value),
                   byte(work.offsets),         byte(work.shape.size()),
                   byte(work.operands.size()), byte(work.constants.size()),
                   byte(work.fold.code),       byte(work.fold.across),
                   byte(work.fold.outer_rank), byte(needs_wide_index(work))};
  return text.append(reinterpret_cast<const char*>(work.code.data()),
                     work.code.size() * sizeof(instruction));
}

std::string scan_source(op code, dtype type) {
  return fmt::format("{}using value = {};\n{}#include \"frontends/array/cuda/kernels/scan.cuh\"\n",
                     preamble, spelling_of(type), combine_source(code));
}

std::string sort_source() {
  return fmt::format("{}#include \"frontends/array/cuda/kernels/sort.cuh\"\n", preamble);
}

} // namespace quiesce::arrays::gpu
