// The types of a kernel's parameters, and whether an argument has the one that it is for.
#pragma once

#include "backends/opencl/hardware.hpp"

#include <quiesce/opencl_kernel.hpp>

#include <vector>

namespace quiesce::opencl {

struct parameter {
  /// 0 where the driver does not say.
  cl_kernel_arg_address_qualifier space = 0;
  /// The rest is of a value, or of what a pointer points to. This is as the source spells it.
  std::string type_name;
  /// 0 if it is not known.
  std::size_t size = 0;
  /// The number that it is, or is a vector of; `unknown` for any other type.
  detail::element_type number = detail::element_type::unknown;
  std::size_t number_size = 0;
  bool is_structure = false;
};

/// A driver gives only the names of types. If the source defines some of its own, the compiler is
/// asked what they are, which takes a second build.
std::vector<parameter> parameters_of(cl_kernel object, hardware& device, const kernel& code);

/// False if the kernel would take the argument's bytes for something else.
bool has_type_of(const detail::kernel_argument& argument, const parameter& wanted) noexcept;
/// Whether it can be one of the integers that follow a buffer.
bool takes_size(const parameter& wanted) noexcept;

/// `float`, or `a structure of 12 bytes`.
std::string describe_type_of(const detail::kernel_argument& argument);

} // namespace quiesce::opencl
