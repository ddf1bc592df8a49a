// For a library of ours whose tasks call its caller's code, which may be a plug-in's.
#pragma once

#include <quiesce/event.hpp>

namespace quiesce::detail {

/// Pins the library that holds `code`, and returns true; or, where it is too late for that, has
/// its unloading wait for `task`.
QUIESCE_API bool keep_loaded(const context& owner, const void* code, const event& task);

} // namespace quiesce::detail
