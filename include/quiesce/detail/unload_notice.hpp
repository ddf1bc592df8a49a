// Tells the engine when a shared library that uses it is about to be unloaded.
#pragma once

#include <quiesce/detail/export.hpp>

namespace quiesce::detail {

/// Finishes the work that has its code in the library that holds `address`.
QUIESCE_API void before_unloading(const void* address) noexcept;

struct unload_notice {
  ~unload_notice() { before_unloading(this); }
};

/// Each library has its own, which is made before its globals and so destroyed after them.
[[gnu::visibility("hidden")]] inline unload_notice this_library;

} // namespace quiesce::detail
