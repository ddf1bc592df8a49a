// Finds the function that a call would have reached without us.
//
// That depends on the caller: Python's modules are loaded privately, and each may bring a BLAS of
// its own under the same names. Only where that leaves a doubt is the loader asked.
// This also stands in for `dlclose`, to learn when a caller has gone.
#pragma once

#include "base/loader/symbols.hpp"
#include "frontends/drop_in/entry/entry_point.hpp"

#include <cstring>

namespace quiesce::drop_in {

enum class integer_width : std::uint8_t { unknown, narrow, wide };

/// Never freed.
struct binding {
  /// A function of the same library, or of one that it needs; or null.
  template <class Function> Function* find(const char* symbol) const noexcept {
    return reinterpret_cast<Function*>(detail::symbol_search(symbol).find_beside(function));
  }
  /// The handle of the library that has it, which then stays loaded. This takes the loader's lock.
  void* library() const noexcept;

  detail::address_range callers;
  /// One of them, unless they are in no object.
  const void* caller;
  void* function;
  integer_width width;
  /// How many threads the library may use now; or null.
  int (*thread_count)();
  /// The callers are that library's own routines.
  bool is_internal;
  /// In the list of its entry point, and in that of all.
  const binding* next;
  const binding* older;
  /// The callers have been unloaded.
  mutable std::atomic<bool> is_stale{false};
  mutable std::atomic<void*> handle{nullptr};
  /// Zero until they have been measured.
  mutable std::atomic<double> rate{0};
  mutable std::atomic<double> own_rate{0};
};

/// Ends the process if no library has the symbol.
const binding& bind(entry_point& entry, const void* caller) noexcept;

inline const binding& binding_for(entry_point& entry, const void* caller) noexcept {
  for (const binding* each = entry.bindings.load(std::memory_order_acquire); each;
       each = each->next) {
    if (each->callers.contains(caller) && !each->is_stale) return *each;
  }
  return bind(entry, caller);
}

/// Operations a second in a dgemm that is too small for threads; 0 if the library has none.
double core_rate(const entry_point& entry, const binding& real) noexcept;
/// The same for the engine's tile kernels.
double core_rate_of_kernels(const entry_point& entry, const binding& real, void* module) noexcept;

/// Whether they would be a serial OpenBLAS, which two threads must not be in at once.
bool kernels_lack_locks(void* module) noexcept;

/// Whether a BLAS with 64-bit integers has our kernels' names for every library that is loaded
/// from now on.
bool kernels_would_be_wide() noexcept;

} // namespace quiesce::drop_in
