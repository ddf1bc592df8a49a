// Both sides of each identity are applied to the same random vectors.
#include "tools/cli/spectrum/quality.hpp"

#include "tools/cli/matrices/norms.hpp"
#include "tools/cli/matrices/random_bits.hpp"
#include "tools/cli/ranks/collectives.hpp"

#include <cfloat>
#include <cmath>
#include <complex>
#include <limits>

namespace quiesce::cli {
namespace {

using linalg::op;

long double length_of(const auto& numbers) {
  long double squares = 0;
  for (const long double each : numbers) squares += each * each;
  return std::sqrt(squares);
}

template <class T> class probes {
public:
  probes(const tiled<T>& a, const std::vector<double>& values, double largest)
      : a_(a), values_(values), largest_(largest) {}

  /// op(Q) has the vectors as columns. This is the root mean square of |Q^H Q x - x| / |x|.
  double departure_of(const tiled<T>& q, op how) const {
    return distance(times(q, how == op::none ? op::adjoint : op::none, times(q, how, start(0))),
                    start(0));
  }

  /// The same of A V - U S, over the norm of A. With one factor, it is of A A^H U - U S^2 or of its
  /// mirror image.
  double residual_of(const decomposition<T>& found) const {
    const tiled<T>& q = found.left ? *found.left : *found.right;
    const op how = found.left ? op::none : op::adjoint;
    if (found.hermitian)
      return distance(times_a(how, times(q, how, start(0))), times(q, how, start(1)));
    if (found.left && found.right)
      return distance(times_a(how, times(*found.right, op::adjoint, start(0))),
                      times(q, how, start(1)));
    const op mirror = found.left ? op::adjoint : op::none;
    return distance(times_a(how, times_a(mirror, times(q, how, start(0)))),
                    times(q, how, start(2)));
  }

private:
  static constexpr std::size_t vectors = 4;

  /// Random signs, times that power of the values over the largest.
  tiled<T> start(int power) const {
    tiled<T> x(a_.cut(), {values_.size(), vectors});
    x.generate([&](std::size_t i, std::size_t j) {
      return std::copysign(1.0, random_number(j, i)) * std::pow(values_[i] / largest_, power);
    });
    return x;
  }
  static tiled<T> times(const tiled<T>& q, op how, const tiled<T>& x, double factor = 1) {
    tiled<T> y(x.cut(), {how == op::none ? q.size().rows : q.size().columns, vectors});
    linalg::gemm(x.rt(), how, op::none, factor, q.tiles(), x.tiles(), 0, y.tiles());
    return y;
  }
  /// A is divided by its norm in two steps, so that no sum leaves the range.
  tiled<T> times_a(op how, tiled<T> x) const {
    const double factor = 1 / std::sqrt(largest_);
    linalg::scale(x.rt(), factor, x.tiles());
    return times(a_, how, x, factor);
  }
  double distance(tiled<T> x, const tiled<T>& y) const {
    x.subtract(y);
    return static_cast<double>(length_of(lengths_of(x))) /
           std::sqrt(static_cast<double>(vectors * values_.size()));
  }

  const tiled<T>& a_;
  const std::vector<double>& values_;
  double largest_;
};

} // namespace

template <class T> spectrum_quality judge(const tiled<T>& a, const decomposition<T>& found) {
  spectrum_quality quality;
  if (a.empty()) return quality;
  std::vector<double> values(found.values.size().rows);
  found.values.inspect([&](column_piece<const double> piece) {
    std::ranges::copy(piece.elements, &values[piece.top]);
  });
  values = combined(a.rt(), std::move(values), sum);
  const auto magnitude = [](double x) { return std::abs(x); };
  const double largest = magnitude(std::ranges::max(values, {}, magnitude));
  const double smallest = magnitude(std::ranges::min(values, {}, magnitude));
  const auto order = static_cast<double>(std::max(a.size().rows, a.size().columns));

  const long double frobenius = length_of(lengths_of(a));
  double residual =
      frobenius > 0 ? static_cast<double>(std::abs((length_of(values) / frobenius) - 1)) : largest;
  if (found.left || found.right) {
    const probes<T> probe(a, values, largest > 0 ? largest : 1);
    residual = std::max(residual, probe.residual_of(found));
    quality.orthogonality =
        std::max(found.left ? probe.departure_of(*found.left, op::none) : 0,
                 found.right ? probe.departure_of(*found.right, op::adjoint) : 0) /
        (order * DBL_EPSILON);
  }
  quality.residual = residual / (order * DBL_EPSILON);
  // The probes see the mean of the vectors' errors, which one of them may have all of.
  const double relative = 4 * std::sqrt(order) * std::max(residual, DBL_EPSILON);
  quality.error =
      std::max(relative * largest, largest > 0 ? std::numeric_limits<double>::denorm_min() : 0);
  const auto digits_of = [&](double value) {
    if (quality.error == 0) return 15;
    return static_cast<int>(std::clamp(std::log10(value / quality.error), 0.0, 15.0));
  };
  quality.digits_of_largest = digits_of(largest);
  quality.digits = digits_of(smallest);
  constexpr double most = std::numeric_limits<double>::max();
  quality.condition = smallest > 0 ? std::min(largest / smallest, most) : most;
  return quality;
}

template spectrum_quality judge(const tiled<double>&, const decomposition<double>&);
template spectrum_quality judge(const tiled<std::complex<double>>&,
                                const decomposition<std::complex<double>>&);

} // namespace quiesce::cli
