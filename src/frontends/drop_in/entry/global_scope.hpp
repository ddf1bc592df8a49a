// When a library became global. The loader says which ones are global now, but a caller that was
// bound before then has kept its own library. Any thread may call these.
#pragma once

#include "base/loader/symbols.hpp"

namespace quiesce::drop_in {

using opener = void*(const char* file, int mode) noexcept;

/// Returns the `dlopen` that is to do the work.
opener* note_opening(const char* file, int mode) noexcept;
/// To be called after `dlclose`, since other objects may come to the same addresses.
void forget_closed_objects();

bool any_was_opened_globally() noexcept;
/// The first of `libraries` in the global scope, as far as the calls of `dlopen` tell.
std::optional<std::size_t> first_opened_globally(const detail::symbol_search& all,
                                                 std::span<const std::size_t> libraries);
/// Whether `library` was made global when `caller` was loaded already; nothing if that was not
/// seen.
std::optional<bool> became_global_after(const detail::symbol_search& all, std::size_t library,
                                        std::size_t caller);

} // namespace quiesce::drop_in
