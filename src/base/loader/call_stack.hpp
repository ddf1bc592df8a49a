// What the C library is doing further up the calling thread's stack. It has no call that says so.
#pragma once

#include <cxxabi.h>
#include <dlfcn.h>
#include <unwind.h>

#include <cstdint>
#include <cstdlib>

namespace quiesce::detail {

/// Whether a call of `function` is on the stack. It takes microseconds.
template <class Function> bool called_from(Function* function) noexcept {
  struct search {
    std::uintptr_t start;
    bool found;
  } state{reinterpret_cast<std::uintptr_t>(function), false};
  _Unwind_Backtrace(
      [](_Unwind_Context* caller, void* argument) {
        search& wanted = *static_cast<search*>(argument);
        wanted.found = _Unwind_GetRegionStart(caller) == wanted.start;
        return wanted.found ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &state);
  return state.found;
}

inline bool called_from_exit() noexcept { return called_from(&std::exit); }
inline bool called_from_dlopen() noexcept { return called_from(&dlopen); }
/// The code that starts a library's destructors cannot be unwound, so this is also true of those
/// that run at exit.
inline bool called_from_dlclose() noexcept {
  return called_from(&abi::__cxa_finalize) || called_from(&dlclose);
}

} // namespace quiesce::detail
