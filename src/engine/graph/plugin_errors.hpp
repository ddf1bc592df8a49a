// Keeps an error usable after the plug-in that threw it has been unloaded.
#pragma once

#include "base/loader/loaded_objects.hpp"

#include <exception>
#include <memory>

namespace quiesce::detail {

/// Follows an exception that `code` threw, until the result is dropped.
std::shared_ptr<void> track_exception(std::exception_ptr& exception, const void* code);
/// The plug-in is being unloaded, and all of its tasks have ended. Each exception of its own that
/// lives on becomes an `error` with the same message.
void outlive_plugin(address_range plugin) noexcept;

} // namespace quiesce::detail
