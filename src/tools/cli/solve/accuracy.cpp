// The residual that is printed is that of A, as the user would compute it. The error has one bound
// from A and one from S, which is what was factorised; either may be by far the sharper.
#include "tools/cli/solve/accuracy.hpp"

#include <limits>

namespace quiesce::cli {
namespace {

constexpr long double epsilon = std::numeric_limits<double>::epsilon();

/// Zero over anything is zero.
long double ratio(long double x, long double y) { return x == 0 ? 0 : x / y; }

/// Unlike `std::max`, it keeps a NaN.
void raise(long double& worst, long double value) {
  if (std::isnan(value) || value > worst) worst = value;
}

/// The length of `y` over that of the same with `factors`.
template <class T> long double shrinkage(std::span<const T> y, std::span<const double> factors) {
  long double squares = 0;
  for (std::size_t i = 0; i < y.size(); ++i)
    squares += std::norm(std::complex<long double>(y[i]) * static_cast<long double>(factors[i]));
  return ratio(length_of(y), std::sqrt(squares));
}

} // namespace

// Rounding moves the smallest singular value by more as elements grow in an elimination, which they
// do about as the root of the order.
bool is_singular(const io::shape& size, double condition) {
  const auto order = static_cast<double>(std::max(size.rows, size.columns));
  return condition * epsilon * std::max(4.0, std::sqrt(order) / 2) >= 1;
}

template <class T>
accuracy judge(linear_system<T>& s, const scaling& scales, const conditioning& condition,
               const root_matrix<T>& y, root_matrix<T> b) {
  const bool tall = s.rows() > s.columns();
  std::vector<long double> lengths_of_b(b.columns_here());
  for (std::size_t j = 0; j < b.columns_here(); ++j) lengths_of_b[j] = length_of(b.column(j));
  root_matrix<T>& r = b;
  s.multiply(linalg::op::none, y, -1, r);
  // At a least-squares solution this is zero, where the residual is not.
  root_matrix<T> gradient(tall ? y.size : io::shape{});
  if (tall) s.multiply(linalg::op::adjoint, r, 0, gradient);

  long double residual = 0;
  long double misfit = 0;
  long double error = r.columns_here() > 0 ? epsilon : condition.of_s * epsilon;
  for (std::size_t j = 0; j < r.columns_here(); ++j) {
    const long double product = condition.norm_of_s * length_of(y.column(j));
    const long double length_of_r = length_of(r.column(j));
    long double backward = ratio(length_of_r, product);
    long double sensitivity = condition.of_s;
    const long double largest_in_r = largest_in<T>(r.column(j), scales.rows, true);
    const long double size_of_ax = scales.row_norm * largest_in(y.column(j), scales.columns);
    const long double backward_of_a = ratio(largest_in_r, size_of_ax);
    if (tall) {
      raise(misfit, ratio(length_of_r, lengths_of_b[j]));
      sensitivity *= 1 + (condition.of_s * backward);
      backward =
          ratio(length_of(gradient.column(j)), condition.norm_of_s * (product + length_of_r));
      raise(residual, ratio(largest_in<T>(gradient.column(j), scales.columns, true),
                            scales.column_norm * (size_of_ax + largest_in_r)));
    } else {
      raise(residual, backward_of_a);
    }
    if (!std::isfinite(length_of_r)) raise(residual, length_of_r);
    long double bound = sensitivity * std::max(backward, epsilon) * condition.unscaling *
                        shrinkage(y.column(j), scales.columns);
    if (length_of_r > 0 && product == 0) bound = 1;
    if (!tall) bound = std::min(bound, condition.of_a * std::max(backward_of_a, epsilon));
    raise(error, bound);
  }
  const auto order = static_cast<long double>(std::max(s.rows(), s.columns()));
  return {.residual = static_cast<double>(residual / (order * epsilon)),
          .misfit = tall ? std::optional(static_cast<double>(misfit)) : std::nullopt,
          .condition = std::min(condition.of_a, std::numeric_limits<double>::max()),
          .digits = error < 1 ? static_cast<int>(-std::log10(error)) : 0};
}

template accuracy judge(linear_system<double>&, const scaling&, const conditioning&,
                        const root_matrix<double>&, root_matrix<double>);
template accuracy judge(linear_system<std::complex<double>>&, const scaling&, const conditioning&,
                        const root_matrix<std::complex<double>>&,
                        root_matrix<std::complex<double>>);

} // namespace quiesce::cli
