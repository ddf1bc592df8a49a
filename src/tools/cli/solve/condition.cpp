// The vectors for all the norms go through each product together, as columns of one matrix.
#include "tools/cli/solve/condition.hpp"

#include <array>
#include <limits>
#include <random>

namespace quiesce::cli {
namespace {

using linalg::op;

constexpr int steps = 6;
/// For each norm. One random start may be unlucky.
constexpr std::size_t vectors = 2;

/// The factors or their reciprocals, brought to at most 1 so that nothing overflows.
struct weights {
  weights(const std::vector<double>& factors, bool reciprocal) : each(factors) {
    if (factors.empty()) return;
    if (reciprocal) std::ranges::transform(each, each.begin(), [](double x) { return 1 / x; });
    largest = std::ranges::max(each);
    for (double& x : each) x /= largest;
  }

  std::vector<double> each;
  double largest = 1;
};

/// The norms of the operator that `apply(op, x)` stands for; of it with `after` on its left; and of
/// that with `before` on its right.
template <class T, class Apply>
std::array<long double, 3> norms_of(std::size_t size, const Apply& apply, const weights& before,
                                    const weights& after) {
  root_matrix<T> x({size, 3 * vectors});
  std::mt19937_64 engine;
  for (T& each : x.memory.elements()) each = (static_cast<double>(engine()) * 0x1p-63) - 1;
  std::array<long double, 3> norms{};
  const auto weigh = [&](bool left) {
    const weights& by = left ? after : before;
    for (std::size_t j = left ? vectors : 2 * vectors; j < x.columns_here(); ++j)
      std::ranges::transform(x.column(j), by.each, x.column(j).begin(), std::multiplies{});
  };
  for (int step = 0; step < steps; ++step) {
    for (std::size_t j = 0; j < x.columns_here(); ++j) {
      const long double length = length_of(x.column(j));
      if (length == 0) continue;
      for (T& each : x.column(j)) each /= static_cast<double>(length);
    }
    const bool forward = step % 2 == 0;
    weigh(!forward);
    x = apply(forward ? op::none : op::adjoint, x);
    weigh(forward);
    for (std::size_t j = 0; j < x.columns_here(); ++j) {
      const long double length = length_of(x.column(j));
      long double& norm = norms[j / vectors];
      norm = std::isnan(length) ? std::numeric_limits<long double>::infinity()
                                : std::max(norm, length);
    }
  }
  return {norms[0], norms[1] * after.largest, norms[2] * before.largest * after.largest};
}

double product_of(long double norm, long double norm_of_inverse) {
  // A zero can only be an underflow, of weights that span more than doubles do.
  if (norm == 0 || norm_of_inverse == 0) return std::numeric_limits<double>::infinity();
  return std::max(static_cast<double>(norm * norm_of_inverse), 1.0);
}

} // namespace

template <class T> conditioning estimate_condition(linear_system<T>& s, const scaling& scales) {
  const auto product = [&s](op how, const root_matrix<T>& x) {
    root_matrix<T> y({how == op::none ? s.rows() : s.columns(), x.size.columns});
    s.multiply(how, x, 0, y);
    return y;
  };
  const auto solution = [&s](op how, const root_matrix<T>& b) { return s.solve(how, b); };
  const auto forward =
      norms_of<T>(s.columns(), product, {scales.columns, true}, {scales.rows, true});
  const auto inverse =
      norms_of<T>(s.rows(), solution, {scales.rows, false}, {scales.columns, false});
  return {product_of(forward[2], inverse[2]), product_of(forward[0], inverse[0]),
          static_cast<double>(forward[0]), inverse[1] / inverse[0]};
}

template conditioning estimate_condition(linear_system<double>&, const scaling&);
template conditioning estimate_condition(linear_system<std::complex<double>>&, const scaling&);

} // namespace quiesce::cli
