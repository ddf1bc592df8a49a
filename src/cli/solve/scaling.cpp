#include "cli/solve/scaling.hpp"

#include "io/scalar.hpp"
#include "io/shape.hpp"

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

template <class T> scaling equilibrate(matrix_view<T> a, scaled_by how) {
  scaling found{std::vector(a.rows(), 0.0), std::vector(a.columns(), 1.0)};
  std::vector<double> row_sums(a.rows());
  double largest_column_sum = 0;
  for (std::size_t j = 0; j < a.columns(); ++j) {
    double sum = 0;
    for (std::size_t i = 0; i < a.rows(); ++i) {
      const double size = std::abs(a(i, j));
      sum += size;
      row_sums[i] += size;
      found.rows[i] = std::max(found.rows[i], larger_part(a(i, j)));
    }
    largest_column_sum = std::max(largest_column_sum, sum);
  }
  // Capping a norm can only make a residual look larger.
  constexpr double cap = std::numeric_limits<double>::max();
  found.row_norm = std::min(std::ranges::max(row_sums), cap);
  found.column_norm = std::min(largest_column_sum, cap);

  const bool by_largest = how == scaled_by::largest_elements;
  for (std::size_t i = 0; i < a.rows(); ++i) {
    if (how == scaled_by::diagonal) {
      found.rows[i] = found.columns[i] = factor_for(std::sqrt(std::real(a(i, i))));
    } else {
      found.rows[i] = by_largest && a.rows() <= a.columns() ? factor_for(found.rows[i]) : 1;
    }
  }
  for (std::size_t j = 0; j < a.columns(); ++j) {
    const std::span column(&a(0, j), a.rows());
    multiply(column, found.rows);
    if (by_largest && a.rows() >= a.columns()) {
      double largest = 0;
      for (const T each : column) largest = std::max(largest, larger_part(each));
      found.columns[j] = factor_for(largest);
    }
    for (T& each : column) each *= found.columns[j];
  }
  return found;
}

template symmetry symmetry_of(matrix_view<const double>);
template symmetry symmetry_of(matrix_view<const std::complex<double>>);
template scaling equilibrate(matrix_view<double>, scaled_by);
template scaling equilibrate(matrix_view<std::complex<double>>, scaled_by);

} // namespace quiesce::cli
