// Clean-up tasks, which free what pending commands still use. They are in a group of their own, so
// that no queue waits for them.
#pragma once

#include <quiesce/runtime.hpp>

#include <functional>
#include <span>

namespace sycl::detail {

/// It is never destroyed. A forked child gets a new one.
quiesce::group& cleanup_group();

quiesce::event submit_cleanup(std::span<const quiesce::event> after, std::function<void()> action,
                              const char* name, quiesce::location where);
/// The same, but with no event to come after, it calls `action` itself.
void run_after(std::span<const quiesce::event> pending, std::function<void()> action,
               const char* name, quiesce::location where);

} // namespace sycl::detail
