// Reads LLVM's text for a module.
#pragma once

#include <string>
#include <vector>

namespace quiesce::wrapper {

/// The names after each `@`, but for those in strings.
std::vector<std::string_view> names_in(std::string_view line);

/// Leaves out the functions and variables that no kernel and no `SYCL_EXTERNAL` function reaches.
/// clang's pass for SPIR-V also emits host code, such as virtual functions, in a form that LLVM
/// cannot read back.
std::string without_host_code(std::string_view module);

} // namespace quiesce::wrapper
