// geqrf, unmqr, geqrs and gels against LAPACK, and how they fail.
#include "frontends/linalg/factors.hpp"
#include "frontends/linalg/places.hpp"

namespace quiesce::linalg::test {
namespace {

QUIESCE_SUITE_ON_EACH_PLACE(qr);

/// Also applies Q in every way to a matrix with `others` rows or columns, if there are any.
template <class T>
void check_geqrf(runtime& rt, std::size_t tile, const dense<T>& original, std::size_t others = 0) {
  SCOPED_TRACE(fmt::format("{} x {}", original.rows(), original.columns()));
  dense<T> a = original;
  reflectors<T> q;
  matrix tiled(rt, a.view(), tile);
  geqrf(rt, tiled, q).wait();
  tiled.release();
  const std::vector<T> found = q.tau(rt);
  const std::vector<wide> tau(found.begin(), found.end());
  EXPECT_TRUE(is_qr_of(original.widened(), a.widened(), tau, precision_of<T>));
  if (others == 0) return;

  const matrix factors(rt, std::as_const(a).view(), tile);
  for (const side from : {side::left, side::right}) {
    for (const op how : {op::none, op::adjoint}) {
      auto c = from == side::left ? dense<T>::random(a.rows(), others, 2)
                                  : dense<T>::random(others, a.rows(), 2);
      const dense<wide> expected = times_q(from, how, a.widened(), tau, c.widened());
      matrix tiled_c(rt, c.view(), tile);
      unmqr(rt, from, how, factors, q, tiled_c).wait();
      tiled_c.release();
      EXPECT_TRUE(c.matches(expected, roundings_for(a.rows())))
          << (from == side::left) << letter(how);
    }
  }
}

TEST_P(qr, geqrf_and_unmqr_of_every_shape) {
  for_each_scalar([&]<class T>(T) {
    for (const std::size_t m : orders()) {
      for (const std::size_t n : orders())
        check_geqrf(rt(), tile(), dense<T>::random(m, n, 1), n % 2 == 0 ? 1 : tile() + 1);
    }
  });
}

TEST_P(qr, a_panel_has_several_blocks_and_halves_them) {
  for_each_scalar([&]<class T>(T) { check_geqrf(rt(), 150, dense<T>::random(333, 301, 1), 3); });
}

TEST_P(qr, oblong_matrices_with_automatic_tiles) {
  for (const auto& [m, n] : oblong_shapes)
    check_geqrf(rt(), automatic_tile, dense<double>::random(m, n, 3), 2);
}

// Their reflectors are the identity, for which T has no inverse.
TEST_P(qr, columns_that_are_zero_or_already_triangular) {
  auto a = dense<double>::random(ragged(2), ragged(1), 1);
  std::fill_n(&a(1, 0), a.rows() - 1, 0);
  std::fill_n(&a(0, 3), a.rows(), 0);
  std::fill_n(&a(0, tile()), a.rows(), 0);
  check_geqrf(rt(), tile(), a, 2);
}

template <class T>
void check_gels(runtime& rt, std::size_t tile, op how, std::size_t m, std::size_t n,
                std::size_t columns) {
  auto a = well_conditioned<T>(m, n);
  auto b = dense<T>::random(how == op::none ? m : n, columns, 2);
  dense<T> x(how == op::none ? n : m, columns, narrow<T>(not_a_number));
  const dense<wide> expected = least_squares(how, a.widened(), b.widened());
  {
    matrix tiled_a(rt, a.view(), tile);
    matrix tiled_b(rt, b.view(), tile);
    matrix tiled_x(rt, x.view(), tile);
    gels(rt, how, tiled_a, tiled_b, tiled_x).wait();
  }
  EXPECT_TRUE(x.matches(expected, roundings_for(m + n))) << letter(how) << ' ' << m << " x " << n;
}

TEST_P(qr, gels_of_tall_square_and_wide_systems) {
  for_each_scalar([&]<class T>(T) {
    for (const std::size_t m : orders()) {
      for (const std::size_t n : orders()) {
        check_gels<T>(rt(), tile(), op::none, m, n, tile() + 1);
        check_gels<T>(rt(), tile(), op::adjoint, m, n, 1);
      }
    }
    check_gels<T>(rt(), tile(), op::none, ragged(1), 3, 0);
  });
}

TEST_P(qr, gels_with_automatic_tiles) {
  for (const auto& [m, n] : oblong_shapes)
    check_gels<double>(rt(), automatic_tile, op::none, m, n, 2);
}

TEST_P(qr, geqrs_leaves_the_residual_in_b_and_can_be_repeated) {
  const std::size_t m = ragged(3);
  const std::size_t n = ragged(1);
  const auto original = well_conditioned<double>(m, n);
  auto a = original;
  matrix factors = lend(a);
  reflectors<double> q;
  geqrf(rt(), factors, q);
  for (const unsigned seed : {1, 2}) {
    auto b = dense<double>::random(m, 1, seed);
    dense<double> x(n, 1);
    dense<wide> residual = b.widened();
    {
      matrix tiled_b = lend(b);
      matrix tiled_x = lend(x);
      geqrs(rt(), op::none, factors, q, tiled_b, tiled_x);
    }
    EXPECT_TRUE(x.matches(least_squares(op::none, original.widened(), residual), roundings_for(m)));
    reference_gemm(op::none, op::none, -1, original.widened(), x.widened(), 1, residual);
    EXPECT_NEAR(cblas_dnrm2(b.rows() - x.rows(), &b(n, 0), 1),
                cblas_dznrm2(b.rows(), residual.data(), 1), 1e-12);
  }
}

TEST_P(qr, gels_fails_at_a_column_or_row_of_zeros) {
  for (const bool tall : {true, false}) {
    const std::size_t longer = ragged(3);
    const std::size_t shorter = ragged(1);
    auto a = dense<double>::random(tall ? longer : shorter, tall ? shorter : longer, 1);
    for (std::size_t i = 0; i < longer; ++i) (tall ? a(i, tile()) : a(tile(), i)) = 0;
    auto b = dense<double>::random(a.rows(), 1, 2);
    dense<double> x(a.columns(), 1);
    matrix tiled_a = lend(a);
    matrix tiled_b = lend(b);
    matrix tiled_x = lend(x);
    const event solved = gels(rt(), op::none, tiled_a, tiled_b, tiled_x);
    EXPECT_THAT([&] { solved.wait(); }, is_singular_at(tile() + 1));
    EXPECT_THAT([&] { tiled_x.release(); }, is_singular_at(tile() + 1));
  }
}

TEST_P(qr, gels_refuses_a_rank_that_only_rounding_fills_and_leaves_b) {
  const std::size_t longer = ragged(4);
  const std::size_t shorter = ragged(1);
  for_each_scalar([&]<class T>(T) {
    for (const bool tall : {true, false}) {
      // With the larger offset, the third line is a short difference of two long ones.
      for (const float offset : {0.0F, 200.0F}) {
        auto a = dense<T>::random(tall ? longer : shorter, tall ? shorter : longer, 1);
        for (std::size_t i = 0; i < longer; ++i) {
          const auto line = [&](std::size_t j) -> T& { return tall ? a(i, j) : a(j, i); };
          line(1) += offset;
          line(2) += offset;
          line(tile() + 1) = line(1) - line(2);
        }
        const auto given = dense<T>::random(a.rows(), 1, 2);
        auto b = given;
        matrix tiled_a = lend(a);
        matrix tiled_b = lend(b);
        matrix<T> x(rt(), a.columns(), 1, tile());
        const event solved = gels(rt(), op::none, tiled_a, tiled_b, x);
        EXPECT_THAT([&] { solved.wait(); }, is_singular_at(tile() + 2)) << tall << ' ' << offset;
        EXPECT_THROW(tiled_b.release(), singular_matrix);
        EXPECT_TRUE(b.matches(given.widened()));
      }
    }
  });
}

TEST_P(qr, rcond_is_measured_against_the_singular_values) {
  const std::size_t n = ragged(1);
  auto original = dense<double>::random(ragged(2), n, 1);
  cblas_dscal(original.rows(), 1e-6, &original(0, 4), 1);
  std::vector<double> values(n);
  auto copy = original;
  ASSERT_EQ(LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'N', copy.rows(), copy.columns(), copy.data(),
                           copy.ld(), values.data(), nullptr, 1, nullptr, 1),
            0);
  const auto solve = [&](double share) {
    auto a = original;
    auto b = dense<double>::random(a.rows(), 1, 2);
    matrix tiled_a = lend(a);
    matrix tiled_b = lend(b);
    matrix<double> x(rt(), n, 1, tile());
    gels(rt(), op::none, tiled_a, tiled_b, x, share * values.back() / values.front()).wait();
  };
  EXPECT_NO_THROW(solve(0.9));
  EXPECT_THAT([&] { solve(1.5); }, is_singular_at(5));
  EXPECT_THAT([&] { solve(-1); }, is_refused("rcond"));
}

TEST(qr_errors, name_the_cause) {
  runtime& rt = runtime_for(cpu_place);
  matrix<wide> a(rt, 3, 5, 2);
  matrix<wide> b(rt, 3, 1, 2);
  matrix<wide> x(rt, 5, 1, 2);
  reflectors<wide> q;
  EXPECT_THAT([&] { unmqr(rt, side::left, op::none, a, q, b); },
              is_refused("reflectors are empty"));
  EXPECT_THAT([&] { gels(rt, op::none, a, x, b); }, is_refused("A has 3 rows, but B has 5 rows"));
  EXPECT_THAT([&] { gels(rt, op::transpose, a, x, b); }, is_refused("op::none or op::adjoint"));
  fill(rt, 1, a);
  geqrf(rt, a, q);
  EXPECT_THAT([&] { unmqr(rt, side::right, op::none, a, q, b); }, is_refused("C has 1 columns"));
  EXPECT_THAT([&] { unmqr(rt, side::left, op::none, x, q, b); }, is_refused("factorised matrix"));
  EXPECT_THAT([&] { geqrs(rt, op::none, a, q, b, x); }, is_refused("more columns than rows"));
}

} // namespace
} // namespace quiesce::linalg::test
