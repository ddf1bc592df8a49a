// A command runs code of the shared library that submitted it, and a queue's destructor does not
// wait for it. So that library is pinned; or, if it is being unloaded already, `dlclose` waits.
#pragma once

#include "base/loader/loaded_objects.hpp"

#include <quiesce/runtime.hpp>

namespace sycl::detail {

using quiesce::detail::address_range;

/// The name of the file in `where` lies in the module that has submitted the task.
void keep_submitter_loaded(quiesce::runtime& runtime, const quiesce::event& task,
                           quiesce::location where);

} // namespace sycl::detail
