// The size of a matrix in a file, and an order in which to visit one triangle of it.
#pragma once

#include <algorithm>
#include <cstddef>

namespace quiesce::io {

struct shape {
  std::size_t rows = 0;
  std::size_t columns = 0;
  /// The file gives one dimension only. It is held as a single column.
  bool vector = false;

  /// Call it once the matrix is known to fit in memory; before that it may overflow.
  std::size_t size() const { return rows * columns; }
  /// Never overflows.
  double bytes(std::size_t element_size) const {
    return static_cast<double>(rows) * static_cast<double>(columns) *
           static_cast<double>(element_size);
  }
  bool operator==(const shape&) const = default;
};

/// Calls `visit(i, j)` for every j <= i < n, in blocks, so that (j, i) is in the cache too.
template <class Visit> void for_lower_triangle(std::size_t n, Visit visit) {
  constexpr std::size_t block = 32;
  for (std::size_t left = 0; left < n; left += block) {
    for (std::size_t top = left; top < n; top += block) {
      for (std::size_t j = left; j < std::min(n, left + block); ++j) {
        for (std::size_t i = std::max(top, j); i < std::min(n, top + block); ++i) visit(i, j);
      }
    }
  }
}

} // namespace quiesce::io
