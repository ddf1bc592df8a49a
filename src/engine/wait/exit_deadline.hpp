// Ends an exit that a driver holds up. Intel's OpenCL driver waits for its kernels in its library's
// destructor, so an abandoned kernel would keep the process alive for ever.
#pragma once

namespace quiesce::detail {

/// Work on a device has been abandoned. Once the program's own handlers and destructors have run,
/// those of the libraries get that long. Then the process ends with `status()`. With 0 seconds,
/// there is no deadline.
void set_exit_deadline(double seconds, int (*status)() noexcept) noexcept;

} // namespace quiesce::detail
