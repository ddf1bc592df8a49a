#include "frontends/linalg/factors.hpp"

namespace quiesce::linalg::test {
namespace {

double largest_in(const dense<wide>& a) {
  return LAPACKE_zlange_work(LAPACK_COL_MAJOR, 'M', a.rows(), a.columns(), a.data(), a.ld(),
                             nullptr);
}

testing::AssertionResult differ_by_at_most(const dense<wide>& x, const dense<wide>& y, double gap) {
  return x.matches(y, gap / precision_of<wide>);
}

/// The top left corner of `a`, with zeros where it has none.
dense<wide> resized(const dense<wide>& a, int rows, int columns) {
  dense<wide> result(rows, columns);
  LAPACKE_zlacpy_work(LAPACK_COL_MAJOR, 'A', std::min(rows, a.rows()),
                      std::min(columns, a.columns()), a.data(), a.ld(), result.data(), result.ld());
  return result;
}

} // namespace

dense<wide> shifted_diagonal(std::size_t order, std::size_t shift) {
  auto a = dense<wide>::random(order, order, 1);
  for (std::size_t j = 0; j < order; ++j) {
    a(j, j) = 0;
    a((j + shift) % order, j) = 2.0 * static_cast<double>(order);
  }
  return a;
}

testing::AssertionResult is_lu_of(dense<wide> a, const dense<wide>& factors,
                                  std::span<const std::size_t> pivots, double precision) {
  const int order = std::min(a.rows(), a.columns());
  if (std::ssize(pivots) != order) return testing::AssertionFailure() << pivots.size() << " pivots";
  dense<wide> l = resized(factors, a.rows(), order);
  dense<wide> u = resized(factors, order, a.columns());
  l.set_outside(triangle::lower, 0);
  u.set_outside(triangle::upper, 0);
  for (int i = 0; i < order; ++i) {
    l(i, i) = 1;
    cblas_zswap(a.columns(), &a(i, 0), a.ld(), &a(pivots[i], 0), a.ld());
  }
  // A complex pivot is the largest by the sum of its parts.
  if (!(largest_in(l) < 1.42)) return testing::AssertionFailure() << "L has " << largest_in(l);
  dense<wide> product(a.rows(), a.columns());
  reference_gemm(op::none, op::none, 1, l, u, 0, product);
  return differ_by_at_most(product, a, roundings_for(order) * precision * largest_in(u));
}

testing::AssertionResult is_qr_of(const dense<wide>& a, const dense<wide>& factors,
                                  std::span<const wide> tau, double precision) {
  if (std::ssize(tau) != std::min(a.rows(), a.columns()))
    return testing::AssertionFailure() << tau.size() << " reflectors";
  dense<wide> r = factors;
  r.set_outside(triangle::upper, 0);
  const double gap = roundings_for(a.rows()) * precision;
  const auto same = differ_by_at_most(times_q(side::left, op::none, factors, tau, r), a, gap);
  if (!same) return same;
  return differ_by_at_most(times_q(side::left, op::adjoint, factors, tau, a), r, gap);
}

testing::AssertionResult solves(op how, dense<wide> a, dense<wide> b, const dense<wide>& x,
                                double precision) {
  const int n = a.rows();
  std::vector<lapack_int> ipiv(n);
  const double norm = LAPACKE_zlange(LAPACK_COL_MAJOR, '1', n, n, a.data(), a.ld());
  double reciprocal = 1;
  LAPACKE_zgetrf_work(LAPACK_COL_MAJOR, n, n, a.data(), a.ld(), ipiv.data());
  LAPACKE_zgecon(LAPACK_COL_MAJOR, '1', n, a.data(), a.ld(), norm, &reciprocal);
  LAPACKE_zgetrs_work(LAPACK_COL_MAJOR, letter(how), n, b.columns(), a.data(), a.ld(), ipiv.data(),
                      b.data(), b.ld());
  return differ_by_at_most(x, b, 8 * precision * largest_in(b) / reciprocal);
}

dense<wide> times_q(side from, op how, const dense<wide>& factors, std::span<const wide> tau,
                    dense<wide> c) {
  if (tau.empty()) return c;
  EXPECT_EQ(LAPACKE_zunmqr(LAPACK_COL_MAJOR, from == side::left ? 'L' : 'R', letter(how), c.rows(),
                           c.columns(), static_cast<int>(tau.size()), factors.data(), factors.ld(),
                           tau.data(), c.data(), c.ld()),
            0);
  return c;
}

dense<wide> least_squares(op how, dense<wide> a, const dense<wide>& b) {
  dense<wide> both = resized(b, std::max(a.rows(), a.columns()), b.columns());
  // OpenBLAS's zgemv reads one element past the end of a row, which is a column past the matrix.
  const int columns = a.columns();
  a = resized(a, a.rows(), columns + 1);
  EXPECT_EQ(LAPACKE_zgels(LAPACK_COL_MAJOR, letter(how), a.rows(), columns, b.columns(), a.data(),
                          a.ld(), both.data(), both.ld()),
            0);
  return resized(both, how == op::none ? columns : a.rows(), b.columns());
}

} // namespace quiesce::linalg::test
