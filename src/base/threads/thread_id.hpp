// The kernel's number for a thread. glibc has `gettid` only from 2.30, and RHEL 8 has 2.28.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

namespace quiesce::detail {

inline pid_t kernel_thread_id() noexcept { return static_cast<pid_t>(syscall(SYS_gettid)); }

} // namespace quiesce::detail
