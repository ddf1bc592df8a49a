// A matrix whose elements rank 0 holds, and whose size every rank knows.
#pragma once

#include "tools/cli/matrices/file_run.hpp"

#include <cmath>
#include <complex>

namespace quiesce::cli {

template <class T> struct root_matrix {
  root_matrix(const io::shape& whole, dense<T> elements)
      : size(whole), memory(std::move(elements)) {}
  /// Zeros.
  explicit root_matrix(const io::shape& whole) : root_matrix(whole, on_rank_0<T>(whole)) {}

  /// Only for rank 0.
  std::span<T> column(std::size_t j) { return memory.elements().subspan(j * size.rows, size.rows); }
  std::span<const T> column(std::size_t j) const {
    return memory.elements().subspan(j * size.rows, size.rows);
  }
  /// How many of them this rank has to look at.
  std::size_t columns_here() const { return memory.elements().empty() ? 0 : size.columns; }

  io::shape size;
  dense<T> memory;
};

/// The 2-norm, in a type in which products of norms neither overflow nor underflow.
template <class T> long double length_of(std::span<T> x) {
  long double squares = 0;
  for (const T each : x) squares += std::norm(std::complex<long double>(each));
  return std::sqrt(squares);
}

} // namespace quiesce::cli
