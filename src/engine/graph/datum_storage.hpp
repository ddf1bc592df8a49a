// A datum's storage in host memory: making, filling, resizing and freeing it.
#pragma once

#include "engine/graph/datum.hpp"

namespace quiesce::detail {

/// Whether `extent.columns` columns of `rows` elements can be addressed.
bool addressable(std::size_t rows, const shape& extent) noexcept;

/// Sets every element to the bytes of `value`.
void fill_with(const buffer& storage, std::span<const std::byte> value) noexcept;

/// As `host_buffer`, for a caller that keeps the address after its node has ended.
buffer lasting_host_buffer(datum& whole);

/// For a task that resizes it, before its body: makes it empty, and returns what the body gets.
buffer begin_resize(datum& subject) noexcept;

void free_host(context& owner, const host_block& block) noexcept;

inline std::span<char> column_of(const buffer& storage, std::size_t column) noexcept {
  return {static_cast<char*>(storage.data) + (column * storage.ld * storage.element_size),
          storage.rows * storage.element_size};
}

/// Fills storage whose contents nobody may rely on, unless it is an object. As `float` or `double`
/// the pattern is a NaN.
void fill_stale(const buffer& storage) noexcept;

/// If it is an alias, gives it the size and the storage that its origin has now.
void follow_resize(datum& subject) noexcept;

} // namespace quiesce::detail
