// Keeps the engine from pointing into a plug-in that has been unloaded.
//
// A task's code, an object's destructor and an exception's type all belong to the library that made
// them. That library is pinned, so that `dlclose` leaves it in place, unless its own destructors
// end the runtime or the group that has them. The file names of source lines are copied instead.
#pragma once

#include "base/loader/loaded_objects.hpp"

namespace quiesce::detail {

/// Empty until this library's globals have been made.
extern const address_range program_memory;

/// Whether `address` is known not to go with a plug-in.
bool is_pinned(const void* address) noexcept;
/// The memory of the library that holds `address`; empty if that is not one that can be unloaded.
address_range plugin_holding(const void* address);

/// Keeps the library that holds `address` loaded for good, and returns true. Inside `dlclose` that
/// is too late. It takes the loader's lock, so hold none of ours.
bool pin_library(const void* address) noexcept;
/// The same for a thread that `dlopen` or `dlclose` may be waiting for. It waits only briefly, and
/// the library may then be pinned later.
bool pin_library_from_worker(const void* address) noexcept;

const char* copy_unless_pinned(const char* text) noexcept;
/// The same text, at an address that does not go with a plug-in.
inline const char* lasting_text(const char* text) noexcept {
  return program_memory.contains(text) ? text : copy_unless_pinned(text);
}

} // namespace quiesce::detail
