// Keeps a shared library loaded until the tasks that it has submitted have ended: they run its
// code, and a queue's destructor does not wait for them.
#pragma once

#include "loader/loaded_objects.hpp"

#include <quiesce/event.hpp>

namespace sycl::detail {

using quiesce::detail::address_range;

/// The name of the file in `where` lies in the module that has submitted the task.
void finish_before_unloading(const quiesce::event& task, quiesce::location where);

} // namespace sycl::detail
