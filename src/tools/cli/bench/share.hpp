// The elements of a benchmark's operand that this rank holds, laid out as for ScaLAPACK.
#pragma once

#include "tools/cli/matrices/dense.hpp"

#include <quiesce/linalg/matrix.hpp>

#include <vector>

namespace quiesce::cli {

/// On one rank it is the whole matrix.
template <class T> struct share {
  share(const runtime& rt, const linalg::grid& grid, const io::shape& size, std::size_t tile)
      : whole(size), height(linalg::matrix<T>::tile_side(rt, grid, size.rows, tile)),
        width(linalg::matrix<T>::tile_side(rt, grid, size.columns, tile)),
        rows(grid.local_rows(size.rows, height)), columns(grid.local_columns(size.columns, width)),
        local({rows.size(), columns.size()}) {
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = grid.global_row(i, height);
    for (std::size_t j = 0; j < columns.size(); ++j) columns[j] = grid.global_column(j, width);
  }

  io::shape whole;
  /// The sides of its tiles.
  std::size_t height;
  std::size_t width;
  /// Where each row and each column of `local` is in the whole matrix, in ascending order.
  std::vector<std::size_t> rows;
  std::vector<std::size_t> columns;
  dense<T> local;
};

} // namespace quiesce::cli
