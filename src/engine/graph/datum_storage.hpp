// What the rest of the engine needs of the making of data.
#pragma once

#include "engine/graph/datum.hpp"

namespace quiesce::detail {

/// Whether `extent.columns` columns of `rows` elements can be addressed.
bool addressable(std::size_t rows, const shape& extent) noexcept;

/// Sets every element to the bytes of `value`.
void fill_with(const buffer& storage, std::span<const std::byte> value) noexcept;

/// For a task that resizes it, before its body: makes it empty, and returns what the body gets.
buffer begin_resize(datum& subject) noexcept;

} // namespace quiesce::detail
