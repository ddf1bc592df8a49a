// Compiles kernels with NVRTC, through the disk cache. It needs no GPU, and any thread may call it.
#pragma once

#include <string>

namespace quiesce::arrays::gpu {

/// Code that the driver loads on a GPU of that `architecture`: machine code, or PTX if NVRTC does
/// not know it. `source` may include the files that CMakeLists.txt embeds. Throws `device_error`,
/// with the compiler's messages.
std::string compile(const std::string& source, int architecture);

} // namespace quiesce::arrays::gpu
