// For a library whose tasks call its caller's code, which may be in a plug-in that is later closed.
// The runtime does all of this by itself for the code that submits a task.
#pragma once

#include <quiesce/event.hpp>

namespace quiesce {

class runtime;

/// Keeps the shared library that holds the address `code` loaded for as long as `task` needs it.
/// Usually it pins the library for good, and returns true. Inside that library's `dlclose` it is
/// too late for that: it returns false, and `before_unloading` will wait for `task`.
QUIESCE_API bool keep_loaded(runtime& owner, const void* code, const event& task);

/// Waits for the tasks that still need the shared library that holds `address`, which is being
/// unloaded. A library that includes this header calls it by itself, after the destructors of its
/// globals. It does nothing at exit, or for a library that is pinned.
QUIESCE_API void before_unloading(const void* address) noexcept;

namespace detail {

struct unload_notice {
  ~unload_notice() { before_unloading(this); }
};

/// Each library has its own, which is made before its globals and so destroyed after them.
[[gnu::visibility("hidden")]] inline unload_notice this_library;

} // namespace detail
} // namespace quiesce
