#include "tools/cli/matrices/symmetry.hpp"

#include "tools/cli/ranks/collectives.hpp"
#include "tools/io/scalar.hpp"

#include <fmt/format.h>

#include <limits>

namespace quiesce::cli {

/// What one rank has seen.
template <class T> struct findings {
  bool has_counterexample() const { return j != SIZE_MAX; }

  std::size_t i = SIZE_MAX;
  std::size_t j = SIZE_MAX;
  T lower{};
  T upper{};
  bool indefinite = false;
};

namespace {

std::string spell(double value) { return fmt::format("{}", value); }
std::string spell(std::complex<double> value) {
  return fmt::format("{}{:+}i", value.real(), value.imag());
}

struct merge_findings {
  template <class T> findings<T> operator()(const findings<T>& x, const findings<T>& y) const {
    findings<T> first = std::pair(y.j, y.i) < std::pair(x.j, x.i) ? y : x;
    first.indefinite = x.indefinite || y.indefinite;
    return first;
  }
};

/// Compares the tile at (`top`, `left`) with its mirror image, in blocks that stay in the cache.
/// `scale` has the roots of the diagonal.
template <class T>
void compare(matrix_view<const T> lower, matrix_view<const T> upper, std::size_t top,
             std::size_t left, const std::vector<double>& scale, findings<T>& found) {
  constexpr std::size_t block = 32;
  const double tolerance =
      4 * std::sqrt(static_cast<double>(scale.size())) * std::numeric_limits<double>::epsilon();
  for (std::size_t first = 0; first < lower.rows(); first += block) {
    const std::size_t end = std::min(first + block, lower.rows());
    for (std::size_t j = 0; j < lower.columns(); ++j) {
      for (std::size_t i = top == left ? std::max(first, j) : first; i < end; ++i) {
        const double row = scale[top + i];
        const double column = scale[left + j];
        if (larger_part(lower(i, j)) > (1 + tolerance) * row * column) found.indefinite = true;
        const T gap = lower(i, j) - io::conjugate(upper(j, i));
        if (gap == T{} || std::abs(gap) <= tolerance * row * column) continue;
        found = {top + i, left + j, lower(i, j), upper(j, i), true};
        return;
      }
    }
  }
}

} // namespace

template <class T> std::vector<T> diagonal_of(const tiled<T>& a) {
  std::vector<T> found(std::min(a.size().rows, a.size().columns));
  a.inspect([&](column_piece<const T> piece) {
    if (piece.top <= piece.j && piece.j < piece.top + piece.elements.size())
      found[piece.j] = piece.elements[piece.j - piece.top];
  });
  return combined(a.rt(), std::move(found), sum);
}

template <class T> symmetry symmetry_of(const tiled<T>& a, double floor) {
  runtime& rt = a.rt();
  const linalg::matrix<T>& tiles = a.tiles();
  findings<T> found;
  std::vector<double> scale;
  for (const T each : diagonal_of(a)) {
    scale.push_back(std::sqrt(std::max(std::abs(each), floor)));
    if (std::real(each) <= 0) found.indefinite = true;
  }
  task_lifetime tasks(rt);
  for (std::size_t j = 0; j < tiles.tiles_across(); ++j) {
    for (std::size_t i = j; i < tiles.tiles_down(); ++i) {
      if (!tiles.grid().is_local(i, j) && !tiles.grid().is_local(j, i)) continue;
      rt.task(read(tiles.transient_tile(i, j)), read(tiles.transient_tile(j, i)),
              update(tasks.token))
          .on(rank(tiles.grid().owner(i, j)))
          .name("compare with the transpose")
          .run([&, i, j](matrix_view<const T> lower, matrix_view<const T> upper, int&) {
            if (!found.has_counterexample())
              compare(lower, upper, tiles.tile_top(i), tiles.tile_left(j), scale, found);
          });
    }
  }
  tasks.token.release();
  found = combined_value(rt, found, merge_findings{});
  if (!found.has_counterexample()) return {std::nullopt, !found.indefinite};
  const std::size_t i = found.i + 1;
  const std::size_t j = found.j + 1;
  return {
      fmt::format("A({}, {}) is {}", i, j, spell(found.lower)) +
          (i == j ? ", not real" : fmt::format(" but A({}, {}) is {}", j, i, spell(found.upper))),
      false};
}

template symmetry symmetry_of(const tiled<double>&, double);
template symmetry symmetry_of(const tiled<std::complex<double>>&, double);
template std::vector<double> diagonal_of(const tiled<double>&);
template std::vector<std::complex<double>> diagonal_of(const tiled<std::complex<double>>&);

} // namespace quiesce::cli
