#include "frontends/linalg/kernels/rank_estimate.hpp"

#include <quiesce/linalg/factorisations.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace quiesce::linalg {
namespace {

template <class T> long double square_of(T value) { return std::norm(extended_t<T>(value)); }

template <class T> long double column_length(matrix_view<T> x, std::size_t j) {
  long double squares = 0;
  for (std::size_t i = 0; i < x.rows(); ++i) squares += square_of(x(i, j));
  return std::sqrt(squares);
}

/// Multiplies row i by `factor(i)`.
template <class T, class Factor> void scale_rows(matrix_view<T> x, const Factor& factor) {
  for (std::size_t j = 0; j < x.columns(); ++j) {
    for (std::size_t i = 0; i < x.rows(); ++i)
      x(i, j) = static_cast<T>(extended_t<T>(x(i, j)) * factor(i));
  }
}

/// The last element of vector `j` that is above `least`, or is not finite.
template <class T> std::size_t last_above(long double least, matrix_view<T> x, std::size_t j) {
  std::size_t i = x.rows() - 1;
  for (; i > 0; --i) {
    const long double size = std::sqrt(square_of(x(i, j)));
    if (!std::isfinite(size) || size > least) break;
  }
  return i;
}

/// In units of eps, a few times the smallest singular value that rounding leaves of a zero.
/// Constant columns are the worst: they were measured at up to 9 for 100 rows, 20 for 10^4 and 170
/// for 10^6.
double roundings_in(std::size_t rows) noexcept {
  const auto length = static_cast<double>(rows);
  return std::min(4 + (4 * std::sqrt(length)), 100 + (length / 500));
}

} // namespace

template <class T>
rank_estimate<T>::rank_estimate(std::size_t rows, double rcond) noexcept
    : tolerance_(std::numeric_limits<real_t<T>>::epsilon() * roundings_in(rows)), rcond_(rcond) {}

template <class T> void rank_estimate<T>::randomise(matrix_view<T> x) {
  constexpr double half = std::minstd_rand::max() / 2.0;
  for (std::size_t j = 0; j < x.columns(); ++j) {
    for (std::size_t i = 0; i < x.rows(); ++i)
      x(i, j) = static_cast<real_t<T>>((static_cast<double>(engine_()) / half) - 1);
  }
  normalise(x);
}

template <class T> void rank_estimate<T>::normalise(matrix_view<T> x) {
  for (std::size_t j = 0; j < x.columns(); ++j) {
    if (const long double length = column_length(x, j); length > 0)
      scale_rows<T>({&x(0, j), x.rows(), 1}, [&](std::size_t) { return 1 / length; });
  }
}

template <class T> void rank_estimate<T>::aim(matrix_view<T> x) const {
  const long double root = std::sqrt(std::ranges::max(lengths_));
  scale_rows(x, [&](std::size_t i) { return lengths_[i] / root; });
}

template <class T> void rank_estimate<T>::start(matrix_view<T> x) { randomise(x); }

// On average, a random direction among n has 1 / n of the square of a column's length.
template <class T> void rank_estimate<T>::weigh_columns(matrix_view<T> x) {
  constexpr long double least = std::numeric_limits<real_t<T>>::denorm_min();
  for (std::size_t i = 0; i < x.rows(); ++i) {
    long double squares = 0;
    for (std::size_t j = 0; j < vectors; ++j) squares += square_of(x(i, j));
    lengths_.push_back(std::max(std::sqrt(squares * x.rows() / vectors), least));
  }
  if (rcond_ > 0) return normalise(x);
  randomise(x);
  aim(x);
}

template <class T> void rank_estimate<T>::weigh_matrix(matrix_view<T> x) {
  long double norm = 0;
  for (std::size_t j = 0; j < vectors; ++j) norm = std::max(norm, column_length(x, j));
  for (long double& each : lengths_) each = std::max(each, norm * rcond_ / tolerance_);
  randomise(x);
  aim(x);
}

template <class T> void rank_estimate<T>::prepare_solve(matrix_view<T> x) {
  normalise(x);
  const long double root = std::sqrt(std::ranges::min(lengths_));
  scale_rows(x, [&](std::size_t) { return root; });
}

template <class T> void rank_estimate<T>::judge(matrix_view<T> x) {
  // NaNs and infinities in A are left to spread to the solution.
  if (!std::ranges::all_of(lengths_, [](long double each) { return std::isfinite(each); })) return;
  const long double root = std::sqrt(std::ranges::min(lengths_));
  scale_rows(x, [&](std::size_t i) { return lengths_[i] / root; });
  for (std::size_t j = 0; j < vectors; ++j) {
    const long double growth = column_length(x, j);
    if (growth * tolerance_ < 1) continue;
    // The vector is one that A takes to nearly zero. What has grown with it is no noise.
    const long double noise = std::max(std::sqrt(growth), growth * std::sqrt(rcond_));
    throw singular_matrix(last_above(noise, x, j) + 1);
  }
  normalise(x);
  aim(x);
}

#define QUIESCE_INSTANTIATE(T) template class rank_estimate<T>;
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
