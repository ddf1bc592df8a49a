// Finds what kernels do that a GPU cannot. Some of it the linker reports only by a mangled name,
// and some, such as a virtual call, not at all.
#pragma once

#include <string>

namespace quiesce::wrapper {

/// The annotation that a thread-local variable gets in a GPU's pass.
inline constexpr std::string_view thread_local_mark = "quiesce:thread_local";

/// `module` is LLVM's text for all that the kernels reach. Returns a paragraph for each kernel at
/// fault, with the names still mangled; or nothing.
std::string check_kernels(std::string_view module);

} // namespace quiesce::wrapper
