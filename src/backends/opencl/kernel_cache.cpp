#include "backends/opencl/kernel_cache.hpp"

#include "backends/opencl/programs.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace quiesce::opencl {
namespace {

using detail::kernel_argument;
using form = kernel_argument::form;

/// How many of the kernel's parameters an argument sets.
std::size_t width_of(const kernel_argument& argument) noexcept {
  return argument.what == form::array ? 3 : argument.what == form::matrix ? 5 : 1;
}

const char* describe(form what) noexcept {
  switch (what) {
  case form::local: return "local memory, which needs a local pointer";
  case form::array: return "an array, which needs QS_ARRAY";
  case form::matrix: return "a matrix, which needs QS_MATRIX";
  default: return "a value, which needs a parameter of its own type";
  }
}

/// Sets one argument from parameter `first` on. A driver takes whatever it is given for a pointer
/// to be a buffer, so the address spaces are checked first.
cl_int set(cl_kernel object, std::span<const parameter> parameters, std::size_t first,
           const kernel_argument& argument) noexcept {
  const auto set_one = [&](std::size_t index, cl_kernel_arg_address_qualifier wanted,
                           std::size_t size, const void* value) {
    const auto space = parameters[index].space == CL_KERNEL_ARG_ADDRESS_CONSTANT
                           ? cl_kernel_arg_address_qualifier{CL_KERNEL_ARG_ADDRESS_GLOBAL}
                           : parameters[index].space;
    if (space != 0 && space != wanted) return CL_INVALID_ARG_VALUE;
    return api().clSetKernelArg(object, static_cast<cl_uint>(index), size, value);
  };
  const auto& numbers = argument.numbers;
  if (argument.what == form::value) {
    return set_one(first, CL_KERNEL_ARG_ADDRESS_PRIVATE, argument.type.size, argument.target);
  }
  if (argument.what == form::local) {
    std::size_t bytes = 0;
    // OpenCL refuses a size of zero.
    if (__builtin_mul_overflow(argument.type.size, std::max<std::uint64_t>(numbers[0], 1),
                               &bytes)) {
      return CL_INVALID_ARG_SIZE;
    }
    return set_one(first, CL_KERNEL_ARG_ADDRESS_LOCAL, bytes, nullptr);
  }
  cl_int result = set_one(first, CL_KERNEL_ARG_ADDRESS_GLOBAL, sizeof(cl_mem),
                          static_cast<const void*>(&argument.target));
  for (std::size_t i = 1; i < width_of(argument) && result == CL_SUCCESS; ++i) {
    if (!takes_size(parameters[first + i])) return CL_INVALID_ARG_VALUE;
    result = set_one(first + i, CL_KERNEL_ARG_ADDRESS_PRIVATE, sizeof(cl_ulong), &numbers[i - 1]);
  }
  return result;
}

std::array<std::size_t, 3> whole_groups(const kernel& code, const grid& items) {
  std::array<std::size_t, 3> total = items.items;
  for (std::size_t i = 0; i < total.size(); ++i) {
    const std::size_t group = items.group[i];
    if (group == 0 ||
        __builtin_add_overflow(total[i], (group - (total[i] % group)) % group, &total[i])) {
      throw usage_error(fmt::format("kernel \"{}\" cannot run {} work-items in groups of {}",
                                    code.name, items.items[i], group));
    }
  }
  return total;
}

} // namespace

const kernel_cache::entry& kernel_cache::find(const kernel& code) {
  const std::tuple key(code.name, code.options, code.source);
  if (const auto known = entries_.find(key); known != entries_.end()) return known->second;

  cl_int result = CL_SUCCESS;
  cl_kernel object =
      api().clCreateKernel(program_for(device_, code), std::string(code.name).c_str(), &result);
  entry made{unique_kernel(object), {}};
  if (result == CL_INVALID_KERNEL_NAME) {
    throw usage_error(fmt::format("the source has no kernel \"{}\"", code.name));
  }
  check(result, "making a kernel");
  made.parameters = parameters_of(object, device_, code);
  return entries_.emplace(key, std::move(made)).first->second;
}

unique_event kernel_cache::enqueue(cl_command_queue queue, const kernel& code, const grid& items,
                                   std::span<const kernel_argument> arguments) {
  const auto& [object, parameters] = find(code);
  std::size_t given = 0;
  for (const kernel_argument& each : arguments) given += width_of(each);
  if (given != parameters.size()) {
    throw usage_error(fmt::format("kernel \"{}\" has {} parameters, and its arguments make {}; an "
                                  "array is the 3 of QS_ARRAY, and a matrix the 5 of QS_MATRIX",
                                  code.name, parameters.size(), given));
  }
  for (std::size_t i = 0, first = 0; i < arguments.size(); first += width_of(arguments[i++])) {
    if (const cl_int result = set(object.get(), parameters, first, arguments[i])) {
      throw usage_error(fmt::format("kernel \"{}\" does not take argument {} ({}): it is {}",
                                    code.name, i + 1, name_of(result),
                                    describe(arguments[i].what)));
    }
    if (!has_type_of(arguments[i], parameters[first])) {
      throw usage_error(fmt::format("kernel \"{}\" takes {} for argument {}, and is given {}",
                                    code.name, parameters[first].type_name, i + 1,
                                    describe_type_of(arguments[i])));
    }
  }

  const bool grouped = items.group != decltype(items.group){};
  const std::array total = grouped ? whole_groups(code, items) : items.items;
  if (std::ranges::count(total, 0) > 0) return nullptr;
  cl_event event = nullptr;
  if (const cl_int result = api().clEnqueueNDRangeKernel(
          queue, object.get(), 3, nullptr, total.data(), grouped ? items.group.data() : nullptr, 0,
          nullptr, &event)) {
    fail(result, fmt::format("launching kernel \"{}\"", code.name).c_str());
  }
  return unique_event(event);
}

} // namespace quiesce::opencl
