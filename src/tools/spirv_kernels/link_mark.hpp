// How quiesce-c++ and the plug-in find, in an object or an archive, the code that awaits the link.
#pragma once

#include <string_view>

namespace quiesce::spirv_kernels {

/// The length of the bitcode follows in 8 bytes, and then the bitcode.
inline constexpr std::string_view link_mark = "\x7f"
                                              "Quiesce: bitcode to link as SPIR-V\n";

} // namespace quiesce::spirv_kernels
