// Keeps a shared library loaded until the tasks that it has submitted have ended: they run its
// code, and a queue's destructor does not wait for them.
#pragma once

#include <quiesce/event.hpp>

#include <cstdint>

namespace sycl::detail {

/// The addresses of the program, or of one shared library.
struct module_range {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  bool has(const void* address) const noexcept {
    const auto number = reinterpret_cast<std::uintptr_t>(address);
    return begin <= number && number < end;
  }
};

/// The name of the file in `where` lies in the module that has submitted the task.
void finish_before_unloading(const quiesce::event& task, quiesce::location where);

} // namespace sycl::detail
