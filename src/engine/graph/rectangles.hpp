// The geometry of parts.
#pragma once

#include <quiesce/data.hpp>

#include <algorithm>

namespace quiesce::detail {

inline bool contains(const rectangle& outer, const rectangle& inner) noexcept {
  return outer.row <= inner.row && outer.row + outer.rows >= inner.row + inner.rows &&
         outer.column <= inner.column &&
         outer.column + outer.columns >= inner.column + inner.columns;
}

inline rectangle hull(const rectangle& a, const rectangle& b) noexcept {
  const std::size_t row = std::min(a.row, b.row);
  const std::size_t column = std::min(a.column, b.column);
  return {row, column, std::max(a.row + a.rows, b.row + b.rows) - row,
          std::max(a.column + a.columns, b.column + b.columns) - column};
}

/// How many elements the two have in common.
inline std::size_t overlap(const rectangle& a, const rectangle& b) noexcept {
  const auto common = [](std::size_t a_first, std::size_t a_count, std::size_t b_first,
                         std::size_t b_count) {
    const std::size_t first = std::max(a_first, b_first);
    return std::max(first, std::min(a_first + a_count, b_first + b_count)) - first;
  };
  return common(a.row, a.rows, b.row, b.rows) * common(a.column, a.columns, b.column, b.columns);
}

} // namespace quiesce::detail
