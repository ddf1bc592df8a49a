// The size of a matrix in a file, and orders in which to visit it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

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

/// How a file's elements follow one another.
enum class order : std::uint8_t { by_columns, by_rows, any };

/// Calls `visit(top, left, block)` for rectangles of at most `most` elements that follow one
/// another in that order. Each is several whole rows or columns, or a piece of one.
template <class Visit>
void for_each_block(const shape& size, order along, std::size_t most, const Visit& visit) {
  const bool by_rows = along == order::by_rows;
  const std::size_t lines = by_rows ? size.rows : size.columns;
  const std::size_t length = by_rows ? size.columns : size.rows;
  for (std::size_t line = 0; line < lines && length > 0;) {
    const std::size_t count = std::clamp<std::size_t>(most / length, 1, lines - line);
    for (std::size_t start = 0; start < length; start += most) {
      const std::size_t piece = std::min(most, length - start);
      by_rows ? visit(line, start, shape{count, piece}) : visit(start, line, shape{piece, count});
    }
    line += count;
  }
}

/// These pass on a matrix in pieces, in the order of its file. A complex element is two parts,
/// which stay in one piece.
using part_sink = std::function<void(std::span<const double>)>;
using part_source = std::function<void(const part_sink&)>;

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
