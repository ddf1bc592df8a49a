#include "tools/cli/solve/rescaling.hpp"

#include <limits>
#include <random>

namespace quiesce::cli {
namespace {

/// Of the powers of two that multiply each row or column.
using exponents = std::vector<int>;

constexpr double least_size = 0x1p-900;

/// What has overflowed is at least very large.
double clamped(double size) {
  return std::isfinite(size) ? size : std::numeric_limits<double>::max();
}

/// The exponents that bring the largest element of each row near 1, if the columns have `others`;
/// or the reverse.
template <class T>
exponents levelling(matrix_view<const T> s, bool of_rows, const exponents& others) {
  constexpr int none = std::numeric_limits<int>::max();
  exponents found(others.size(), none);
  for (std::size_t j = 0; j < s.columns(); ++j) {
    for (std::size_t i = 0; i < s.rows(); ++i) {
      if (s(i, j) == T(0)) continue;
      int& own = found[of_rows ? i : j];
      own = std::min(own, -std::ilogb(std::abs(s(i, j))) - others[of_rows ? j : i]);
    }
  }
  std::ranges::replace(found, none, 0);
  return found;
}

/// Nothing if a factor, alone or with that so far, cannot be kept within the range of a double.
std::optional<scaling> as_factors(const exponents& rows, const exponents& columns,
                                  const scaling& so_far) {
  // Moving a factor from all the rows to all the columns changes nothing in S.
  constexpr int most = std::numeric_limits<double>::max_exponent - 2;
  int lowest = std::numeric_limits<int>::max();
  int highest = std::numeric_limits<int>::min();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const int each : {-rows[i], -rows[i] - std::ilogb(so_far.rows[i]), columns[i],
                           columns[i] + std::ilogb(so_far.columns[i])}) {
      lowest = std::min(lowest, each);
      highest = std::max(highest, each);
    }
  }
  if (highest - lowest >= 2 * most) return {};
  const int middle = (lowest + highest) / 2;
  scaling found;
  for (const int each : rows) found.rows.push_back(std::ldexp(1.0, each + middle));
  for (const int each : columns) found.columns.push_back(std::ldexp(1.0, each - middle));
  return found;
}

/// Turns `sizes` into about |S^-1| |S| times them, over its largest element. Returns the most that
/// an element grew by. Random signs stand in for taking the magnitudes of the inverse.
template <class T>
double power_step(linear_system<T>& s, const root_matrix<T>& elements, std::vector<double>& sizes) {
  constexpr std::size_t vectors = 8;
  std::vector<double> sums(sizes.size());
  for (std::size_t j = 0; j < sizes.size(); ++j) {
    const std::span<const T> column = elements.column(j);
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += std::abs(column[i]) * sizes[j];
  }
  root_matrix<T> x({s.rows(), vectors});
  std::mt19937_64 engine;
  for (std::size_t j = 0; j < x.columns_here(); ++j) {
    std::ranges::transform(sums, x.column(j).begin(), [&](double sum) {
      return sum * ((static_cast<double>(engine()) * 0x1p-63) - 1);
    });
  }
  x = s.solve(linalg::op::none, x);

  double growth = 0;
  double largest = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    double size = 0;
    for (std::size_t j = 0; j < vectors; ++j) size += std::abs(x.column(j)[i]) / vectors;
    size = clamped(size);
    growth = std::max(growth, size / sizes[i]);
    largest = std::max(largest, sizes[i] = size);
  }
  for (double& each : sizes) each = std::max(least_size, each / largest);
  return growth;
}

/// For each row of `y`, about its largest share of a column. A row of zeros counts as the least of
/// the others.
template <class T> std::vector<double> sizes_in(const root_matrix<T>& y, std::size_t rows) {
  std::vector<double> sizes(rows);
  const auto size_of = [](T value) { return clamped(std::abs(value)); };
  for (std::size_t j = 0; j < y.columns_here(); ++j) {
    const double largest = size_of(std::ranges::max(y.column(j), {}, size_of));
    for (std::size_t i = 0; i < rows && largest > 0; ++i)
      sizes[i] = std::max(sizes[i], size_of(y.column(j)[i]) / largest);
  }
  double least = 1;
  for (const double each : sizes) least = each > 0 ? std::min(least, each) : least;
  for (double& each : sizes) each = std::max({each, least, least_size});
  return sizes;
}

/// The largest of `sizes` over the smallest, once they are divided by `units`.
long double spread_of(const std::vector<double>& sizes, const std::vector<double>& units) {
  std::vector<long double> ratios(sizes.begin(), sizes.end());
  std::ranges::transform(ratios, units, ratios.begin(), std::divides{});
  const auto [least, most] = std::ranges::minmax(ratios);
  return most / least;
}

} // namespace

template <class T>
std::optional<scaling> better_scaling(linear_system<T>& s, const root_matrix<T>& elements,
                                      const root_matrix<T>& b, const scaling& so_far) {
  const std::vector<double> ones(elements.columns_here(), 1.0);
  std::vector<double> sizes = ones;
  const double present = power_step(s, elements, sizes);

  const std::vector<double> of_solution = sizes_in(s.solve(linalg::op::none, b), ones.size());
  sizes = of_solution;
  power_step(s, elements, sizes);
  const double expected = power_step(s, elements, sizes);
  if (sizes.empty()) return {};
  // The small elements of a solution have fewer digits, so evening them out is a gain too.
  const long double evening = spread_of(of_solution, ones) / spread_of(of_solution, sizes);
  const bool stays_modest = expected <= std::max(present, modest_condition);
  if (present / expected * (stays_modest ? std::max(evening, 1.0L) : 1) < 1e3) return {};
  exponents columns;
  for (const double each : sizes) columns.push_back(std::ilogb(each));
  return as_factors(levelling(elements.memory.view(), true, columns), columns, so_far);
}

template <class T>
std::optional<scaling> rows_as_given(matrix_view<const T> s, const scaling& so_far) {
  exponents rows;
  for (const double each : so_far.rows) rows.push_back(-std::ilogb(each));
  const auto [lowest, highest] = std::ranges::minmax(rows);
  if (highest - lowest < 10) return {};
  return as_factors(rows, levelling(s, false, rows), so_far);
}

template <class T> void refine(linear_system<T>& s, const root_matrix<T>& b, root_matrix<T>& y) {
  for (int step = 0; step < 2; ++step) {
    root_matrix<T> r(b.size);
    std::ranges::copy(b.memory.elements(), r.memory.elements().begin());
    s.multiply(linalg::op::none, y, -1, r);
    r = s.solve(linalg::op::none, r);
    const std::span<T> x = y.memory.elements();
    std::ranges::transform(x, r.memory.elements(), x.begin(), std::minus{});
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define QUIESCE_INSTANTIATE(T)                                                                     \
  template std::optional<scaling> better_scaling(linear_system<T>&, const root_matrix<T>&,         \
                                                 const root_matrix<T>&, const scaling&);           \
  template std::optional<scaling> rows_as_given(matrix_view<const T>, const scaling&);             \
  template void refine(linear_system<T>&, const root_matrix<T>&, root_matrix<T>&);
// NOLINTEND(bugprone-macro-parentheses)
QUIESCE_INSTANTIATE(double)
QUIESCE_INSTANTIATE(std::complex<double>)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::cli
