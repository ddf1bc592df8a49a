#include "backends/opencl/parameter_types.hpp"

#include "backends/opencl/programs.hpp"
#include "base/text/text.hpp"
#include "engine/interfaces/element_type.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>

namespace quiesce::opencl {
namespace {

using detail::element_type;

struct builtin_number {
  std::string_view name;
  element_type type;
  std::size_t size;
};

/// A device may lack the last two.
constexpr std::array<builtin_number, 11> builtin_numbers{
    {{"char", element_type::signed_integer, 1},
     {"uchar", element_type::unsigned_integer, 1},
     {"short", element_type::signed_integer, 2},
     {"ushort", element_type::unsigned_integer, 2},
     {"int", element_type::signed_integer, 4},
     {"uint", element_type::unsigned_integer, 4},
     {"long", element_type::signed_integer, 8},
     {"ulong", element_type::unsigned_integer, 8},
     {"float", element_type::floating_point, 4},
     {"double", element_type::floating_point, 8},
     {"half", element_type::floating_point, 2}}};

/// A vector of 3 takes the room of 4.
constexpr std::array<std::pair<std::string_view, std::size_t>, 6> vector_widths{
    {{"", 1}, {"2", 2}, {"3", 4}, {"4", 4}, {"8", 8}, {"16", 16}}};

void set_number(parameter& subject, const builtin_number& number) noexcept {
  subject.number = number.type;
  subject.number_size = number.size;
}

/// False unless it has one of OpenCL's own numbers or vectors, or no type at all.
bool read_type_name(parameter& subject) noexcept {
  std::string_view name = subject.type_name;
  if (name.starts_with("atomic_")) name.remove_prefix(std::strlen("atomic_"));
  for (const builtin_number& number : builtin_numbers) {
    for (const auto& [suffix, width] : vector_widths) {
      if (!name.starts_with(number.name) || name.substr(number.name.size()) != suffix) continue;
      set_number(subject, number);
      subject.size = width * number.size;
      return true;
    }
  }
  return name.empty() || name == "void";
}

/// The constants that a program can be asked for without running it are the sizes of its kernels'
/// work-groups. Those of this one are the type's size, 1 + its place in `builtin_numbers` counted
/// from 1, and 2 for a structure or a union.
std::string probe_for(const parameter& subject, std::size_t index) {
  std::string text =
      fmt::format("kernel __attribute__((reqd_work_group_size(sizeof({}), 1\n", subject.type_name);
  for (std::size_t place = 1; const builtin_number& number : builtin_numbers) {
    for (const auto& [suffix, width] : vector_widths) {
      const std::string term = fmt::format(" + {} * __builtin_types_compatible_p({}, {}{})\n",
                                           place, subject.type_name, number.name, suffix);
      const char* const extension = number.name == "double"              ? "cl_khr_fp64"
                                    : number.name == "half" && width > 1 ? "cl_khr_fp16"
                                                                         : nullptr;
      text += extension ? fmt::format("#ifdef {}\n{}#endif\n", extension, term) : term;
    }
    ++place;
  }
  // The classes 12 and 13 are structures and unions. NVIDIA cannot assemble an empty kernel here.
  return text + fmt::format(", 1 + (__builtin_classify_type(*({}*)0) / 2 == 6))))\n"
                            "void qs_probe_{}(global int* out) {{ *out = 0; }}\n",
                            subject.type_name, index);
}

/// A compiler that does not build the probes leaves the types unknown.
void probe(std::span<parameter* const> unknown, hardware& device, const kernel& code) {
  std::string source = fmt::format("{}\n", code.source);
  for (std::size_t i = 0; i < unknown.size(); ++i) source += probe_for(*unknown[i], i);
  cl_program program = nullptr;
  try {
    program = program_for(device, {source, code.name, code.options});
  } catch (const device_error&) {
    return;
  }
  for (std::size_t i = 0; i < unknown.size(); ++i) {
    const unique_kernel object(
        api().clCreateKernel(program, fmt::format("qs_probe_{}", i).c_str(), nullptr));
    std::array<std::size_t, 3> answer{};
    if (!object ||
        api().clGetKernelWorkGroupInfo(object.get(), device.id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                       sizeof answer, answer.data(), nullptr) != CL_SUCCESS) {
      continue;
    }
    unknown[i]->size = answer[0];
    if (answer[1] >= 2 && answer[1] - 2 < builtin_numbers.size())
      set_number(*unknown[i], builtin_numbers[answer[1] - 2]);
    unknown[i]->is_structure = answer[2] == 2;
  }
}

bool is_integer(element_type type) noexcept {
  return type == element_type::signed_integer || type == element_type::unsigned_integer;
}

/// Whether an integer has the same value with and without a sign.
bool is_natural(const detail::kernel_argument& value) noexcept {
  const auto* const bytes = static_cast<const unsigned char*>(value.target);
  return bytes[std::endian::native == std::endian::little ? value.type.size - 1 : 0] < 0x80;
}

bool has_numbers_of(const detail::kernel_argument& argument, const parameter& wanted) noexcept {
  const detail::kernel_type& given = argument.type;
  if (given.number_size != wanted.number_size) return false;
  if (given.number == wanted.number) return true;
  // The host has no `half`, and keeps its bits in an integer. A `char` has no fixed sign.
  if (wanted.number == element_type::floating_point)
    return wanted.number_size == 2 && given.number == element_type::unsigned_integer;
  if (given.number == element_type::character || given.number == element_type::boolean) return true;
  return is_integer(given.number) && argument.what == detail::kernel_argument::form::value &&
         given.size == given.number_size && is_natural(argument);
}

} // namespace

std::vector<parameter> parameters_of(cl_kernel object, hardware& device, const kernel& code) {
  cl_uint count = 0;
  check(api().clGetKernelInfo(object, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr),
        "counting a kernel's parameters");
  std::vector<parameter> all(count);
  std::vector<parameter*> unknown;
  for (cl_uint i = 0; i < count; ++i) {
    const auto ask = [&](cl_kernel_arg_info what, auto... rest) {
      return api().clGetKernelArgInfo(object, i, what, rest...);
    };
    parameter& each = all[i];
    if (ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof each.space, &each.space, nullptr) !=
        CL_SUCCESS) {
      each.space = 0;
      continue;
    }
    std::string name =
        text_from([&](auto... rest) { return ask(CL_KERNEL_ARG_TYPE_NAME, rest...); },
                  "asking for the type of a kernel's parameter");
    if (name.ends_with('*')) name.pop_back();
    each.type_name = detail::trimmed(name);
    if (!read_type_name(each)) unknown.push_back(&each);
  }
  if (!unknown.empty()) probe(unknown, device, code);
  return all;
}

bool has_type_of(const detail::kernel_argument& argument, const parameter& wanted) noexcept {
  const detail::kernel_type& given = argument.type;
  if (wanted.size == 0) return true;
  if (argument.what == detail::kernel_argument::form::local) {
    // It has no contents, so only the size counts. That may be in bytes, or in a vector's numbers.
    return given.size == wanted.size || given.size == 1 || given.size == wanted.number_size;
  }
  if (given.size != wanted.size) return false;
  if (wanted.is_structure) return given.number_size != given.size;
  if (wanted.number == element_type::unknown) return true;
  // A structure may stand for a vector, and a type of the program's own for `half`.
  if (given.number == element_type::unknown) {
    return wanted.size > wanted.number_size ||
           (wanted.number == element_type::floating_point && wanted.size == 2);
  }
  return has_numbers_of(argument, wanted);
}

bool takes_size(const parameter& wanted) noexcept {
  return wanted.size == 0 || (is_integer(wanted.number) && wanted.number_size == sizeof(cl_ulong));
}

std::string describe_type_of(const detail::kernel_argument& argument) {
  const detail::kernel_type& given = argument.type;
  if (given.number == element_type::unknown)
    return fmt::format("a structure of {} bytes", given.size);
  const std::string number = detail::describe_type(given.number, given.number_size);
  return given.size == given.number_size
             ? number
             : fmt::format("{} x {}", given.size / given.number_size, number);
}

} // namespace quiesce::opencl
