#include "tools/cli/solve/scaling.hpp"

#include "tools/io/scalar.hpp"
#include "tools/io/shape.hpp"

#include <fmt/core.h>

#include <limits>

namespace quiesce::cli {
namespace {

std::string spell(double value) { return fmt::format("{}", value); }
std::string spell(std::complex<double> value) {
  return fmt::format("{}{:+}i", value.real(), value.imag());
}

template <class T> double larger_part(T value) {
  return std::max(std::abs(std::real(value)), std::abs(std::imag(value)));
}

/// The power of two that brings `size` to between 1 and 2, as far as it has a finite reciprocal.
double factor_for(double size) {
  constexpr int most = std::numeric_limits<double>::max_exponent - 2;
  return size > 0 ? std::ldexp(1.0, std::clamp(-std::ilogb(size), -most, most)) : 1;
}

template <class T> T scaled(T value, long double factor) {
  return io::from_parts<T>(static_cast<double>(std::real(value) * factor),
                           static_cast<double>(std::imag(value) * factor));
}

/// From a guess at the rows' factors, brings each column's largest element near 1, then each row's.
template <class T> scaling balanced(matrix_view<const T> a, const std::vector<double>& guess) {
  scaling found{std::vector(a.rows(), 0.0), std::vector(a.columns(), 0.0)};
  for (std::size_t j = 0; j < a.columns(); ++j) {
    double largest = 0;
    for (std::size_t i = 0; i < a.rows(); ++i)
      largest = std::max(largest, larger_part(a(i, j)) * guess[i]);
    const double factor = found.columns[j] = factor_for(largest);
    for (std::size_t i = 0; i < a.rows(); ++i)
      found.rows[i] = std::max(found.rows[i], larger_part(a(i, j)) * factor);
  }
  std::ranges::transform(found.rows, found.rows.begin(), factor_for);
  return found;
}

/// The logarithm of what the determinant is multiplied by. Of matrices whose elements are about 1
/// at most, the one with the larger determinant is the further from singular.
long gain_of(const scaling& scales) {
  long sum = 0;
  for (const double each : scales.rows) sum += std::ilogb(each);
  for (const double each : scales.columns) sum += std::ilogb(each);
  return sum;
}

} // namespace

template <class T> symmetry symmetry_of(matrix_view<const T> a) {
  const std::size_t n = a.rows();
  const double tolerance =
      4 * std::sqrt(static_cast<double>(n)) * std::numeric_limits<double>::epsilon();
  symmetry found;
  std::vector<double> scale(n);
  for (std::size_t i = 0; i < n; ++i) {
    scale[i] = std::sqrt(std::abs(a(i, i)));
    if (std::real(a(i, i)) <= 0) found.may_be_definite = false;
  }
  io::for_lower_triangle(n, [&](std::size_t i, std::size_t j) {
    if (found.counterexample) return;
    if (larger_part(a(i, j)) > (1 + tolerance) * scale[i] * scale[j]) found.may_be_definite = false;
    const T gap = a(i, j) - io::conjugate(a(j, i));
    if (gap == T{} || std::abs(gap) <= tolerance * scale[i] * scale[j]) return;
    found.may_be_definite = false;
    found.counterexample =
        fmt::format("A({}, {}) is {}", i + 1, j + 1, spell(a(i, j))) +
        (i == j ? ", not real" : fmt::format(" but A({}, {}) is {}", j + 1, i + 1, spell(a(j, i))));
  });
  return found;
}

template <class T> void apply_scaling(const scaling& scales, matrix_view<T> a) {
  for (std::size_t j = 0; j < a.columns(); ++j) {
    for (std::size_t i = 0; i < a.rows(); ++i)
      a(i, j) = scaled(a(i, j), static_cast<long double>(scales.rows[i]) * scales.columns[j]);
  }
}

template <class T> scaling equilibrate(matrix_view<T> a, scaled_by how) {
  scaling found{std::vector(a.rows(), 1.0), std::vector(a.columns(), 1.0)};
  std::vector<double> row_sums(a.rows());
  std::vector<double> by_rows(a.rows());
  double largest_column_sum = 0;
  for (std::size_t j = 0; j < a.columns(); ++j) {
    double sum = 0;
    for (std::size_t i = 0; i < a.rows(); ++i) {
      const double size = std::abs(a(i, j));
      sum += size;
      row_sums[i] += size;
      by_rows[i] = std::max(by_rows[i], larger_part(a(i, j)));
    }
    largest_column_sum = std::max(largest_column_sum, sum);
  }
  std::ranges::transform(by_rows, by_rows.begin(), factor_for);
  std::vector<double> by_diagonal(std::min(a.rows(), a.columns()));
  for (std::size_t i = 0; i < by_diagonal.size(); ++i)
    by_diagonal[i] = factor_for(std::sqrt(larger_part(a(i, i))));

  if (how == scaled_by::diagonal) {
    found = {by_diagonal, by_diagonal};
  } else if (how == scaled_by::largest_elements && a.rows() < a.columns()) {
    found.rows = by_rows;
  } else if (how == scaled_by::largest_elements && a.rows() > a.columns()) {
    found.columns = balanced<T>(a, found.rows).columns;
  } else if (how == scaled_by::largest_elements) {
    // The units may be those of the rows, of the columns, or of both alike.
    found =
        std::max({balanced<T>(a, by_rows), balanced<T>(a, found.rows), balanced<T>(a, by_diagonal)},
                 [](const scaling& x, const scaling& y) { return gain_of(x) < gain_of(y); });
  }
  apply_scaling(found, a);
  // Capping a norm can only make a residual look larger.
  constexpr double cap = std::numeric_limits<double>::max();
  found.row_norm = std::min(std::ranges::max(row_sums), cap);
  found.column_norm = std::min(largest_column_sum, cap);
  return found;
}

template <class T> int scale_right_side(std::span<T> b, const scaling& scales) {
  const long double largest = largest_in<T>(b, scales.rows);
  const int exponent = largest > 0 ? std::ilogb(largest) : 0;
  const long double factor = std::ldexp(1.0L, -exponent);
  for (std::size_t i = 0; i < b.size(); ++i) b[i] = scaled(b[i], factor * scales.rows[i]);
  return exponent;
}

template <class T> bool unscale_solution(std::span<T> y, const scaling& scales, int exponent) {
  const long double factor = std::ldexp(1.0L, exponent);
  const long double largest = factor * largest_in<T>(y, scales.columns);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = scaled(y[i], factor * scales.columns[i]);
  return largest == 0 || largest >= std::numeric_limits<double>::min();
}

template int scale_right_side(std::span<double>, const scaling&);
template int scale_right_side(std::span<std::complex<double>>, const scaling&);
template bool unscale_solution(std::span<double>, const scaling&, int);
template bool unscale_solution(std::span<std::complex<double>>, const scaling&, int);
template symmetry symmetry_of(matrix_view<const double>);
template symmetry symmetry_of(matrix_view<const std::complex<double>>);
template void apply_scaling(const scaling&, matrix_view<double>);
template void apply_scaling(const scaling&, matrix_view<std::complex<double>>);
template scaling equilibrate(matrix_view<double>, scaled_by);
template scaling equilibrate(matrix_view<std::complex<double>>, scaled_by);

} // namespace quiesce::cli
