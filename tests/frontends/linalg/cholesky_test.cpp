// potrf, potrs and posv against LAPACK, and how they fail.
#include "frontends/linalg/places.hpp"

namespace quiesce::linalg::test {
namespace {

QUIESCE_SUITE_ON_EACH_PLACE(cholesky);

/// Only `part` of the matrix is there; the rest holds a number that would spoil the factor.
template <class T> dense<T> stored_as(triangle part, std::size_t order) {
  auto a = dense<T>::dominant(order, 1);
  a.set_outside(part, T(77));
  return a;
}

dense<wide> reference_factor(triangle part, dense<wide> a) {
  EXPECT_EQ(LAPACKE_zpotrf_work(LAPACK_COL_MAJOR, letter(part), a.rows(), a.data(), a.ld()), 0);
  return a;
}

dense<wide> reference_solution(triangle part, const dense<wide>& factor, dense<wide> b) {
  EXPECT_EQ(LAPACKE_zpotrs_work(LAPACK_COL_MAJOR, letter(part), b.rows(), b.columns(),
                                factor.data(), factor.ld(), b.data(), b.ld()),
            0);
  return b;
}

auto fails_at(std::size_t column) {
  using testing::Property;
  return testing::Throws<not_positive_definite>(
      testing::AllOf(Property(&not_positive_definite::column, column),
                     Property(&not_positive_definite::what,
                              testing::HasSubstr(fmt::format("column {} ", column)))));
}

TEST_P(cholesky, potrf_with_every_triangle_and_order) {
  for_each_scalar([&]<class T>(T) {
    for (const triangle part : every_triangle) {
      for (const std::size_t order : orders()) {
        auto a = stored_as<T>(part, order);
        const dense<wide> expected = reference_factor(part, a.widened());
        matrix tiled = lend(a);
        potrf(rt(), part, tiled).wait();
        tiled.release();
        EXPECT_TRUE(a.matches(expected, roundings_for(order))) << letter(part) << order;
      }
    }
  });
}

template <class T>
void check_solve(runtime& rt, std::size_t tile, bool in_one_call, triangle part, std::size_t order,
                 std::size_t columns) {
  auto a = stored_as<T>(part, order);
  auto b = dense<T>::random(order, columns, 2);
  const dense<wide> factor = reference_factor(part, a.widened());
  const dense<wide> solution = reference_solution(part, factor, b.widened());
  {
    matrix tiled_a(rt, a.view(), tile);
    matrix tiled_b(rt, b.view(), tile);
    if (in_one_call) {
      posv(rt, part, tiled_a, tiled_b);
    } else {
      potrf(rt, part, tiled_a);
      potrs(rt, part, tiled_a, tiled_b);
    }
  }
  SCOPED_TRACE(fmt::format("{} {} x {}", letter(part), order, columns));
  EXPECT_TRUE(a.matches(factor, roundings_for(order)));
  EXPECT_TRUE(b.matches(solution, roundings_for(order)));
}

TEST_P(cholesky, posv_and_potrs_with_every_triangle_and_order) {
  for_each_scalar([&]<class T>(T) {
    for (const triangle part : every_triangle) {
      for (const std::size_t order : orders()) {
        check_solve<T>(rt(), tile(), true, part, order, 1);
        check_solve<T>(rt(), tile(), false, part, order, tile() + 1);
      }
      check_solve<T>(rt(), tile(), true, part, tile() + 1, 0);
    }
  });
}

TEST_P(cholesky, posv_with_automatic_tiles) {
  for (const triangle part : every_triangle) {
    check_solve<double>(rt(), automatic_tile, true, part, 701, 1);
  }
}

TEST_P(cholesky, a_bad_pivot_gives_its_column) {
  const std::size_t order = ragged(2);
  for_each_scalar([&]<class T>(T) {
    for (const triangle part : every_triangle) {
      for (const std::size_t column : {std::size_t{0}, tile(), tile() + 3, order - 1}) {
        for (const double pivot : {-1.0, 0.0, not_a_number}) {
          auto a = stored_as<T>(part, order);
          a(column, column) = narrow<T>(pivot);
          matrix tiled = lend(a);
          const event factored = potrf(rt(), part, tiled);
          EXPECT_THAT([&] { factored.wait(); }, fails_at(column + 1))
              << letter(part) << ", pivot " << pivot;
        }
      }
    }
  });
}

TEST_P(cholesky, the_first_bad_pivot_is_the_one_reported) {
  auto a = dense<double>::dominant(ragged(2), 1);
  a(tile() + 2, 1) = not_a_number;
  a(tile() + 4, tile() + 4) = -1;
  a(2 * tile(), 2 * tile()) = -1;
  matrix tiled = lend(a);
  const event factored = potrf(rt(), triangle::lower, tiled);
  EXPECT_THAT([&] { factored.wait(); }, fails_at(tile() + 3));
}

TEST_P(cholesky, failure_reaches_all_that_needs_the_factor_until_it_is_overwritten) {
  const std::size_t order = ragged(2);
  const auto good = dense<double>::dominant(order, 1);
  auto a = good;
  a(tile(), tile()) = -1;
  auto b = dense<double>::random(order, 2, 2);
  const matrix tiled_good = lend(good);
  matrix tiled_a = lend(a);
  matrix tiled_b = lend(b);

  const event solved = posv(rt(), triangle::lower, tiled_a, tiled_b);
  const data<double> size = norm(rt(), norm_kind::max, tiled_b);
  EXPECT_THAT([&] { solved.wait(); }, fails_at(tile() + 1));
  EXPECT_THAT([&] { (void)rt().acquire(read(size)); }, fails_at(tile() + 1));
  EXPECT_THAT([&] { tiled_b.release(); }, fails_at(tile() + 1));
  EXPECT_EQ(tiled_b.rows(), 0);

  copy(rt(), tiled_good, tiled_a);
  potrf(rt(), triangle::lower, tiled_a);
  tiled_a.release();
  EXPECT_TRUE(a.matches(reference_factor(triangle::lower, good.widened()), roundings_for(order)));
}

TEST_P(cholesky, a_solve_that_fails_late_leaves_b_as_it_was) {
  const std::size_t order = ragged(3);
  const auto given = dense<double>::random(order, tile() + 1, 2);
  for (const bool in_one_call : {true, false}) {
    auto a = dense<double>::dominant(order, 1);
    a(order - 1, order - 1) = -1;
    auto b = given;
    matrix tiled_a = lend(a);
    matrix tiled_b = lend(b);
    if (!in_one_call) potrf(rt(), triangle::upper, tiled_a);
    in_one_call ? posv(rt(), triangle::upper, tiled_a, tiled_b)
                : potrs(rt(), triangle::upper, tiled_a, tiled_b);
    EXPECT_THAT([&] { tiled_b.release(); }, fails_at(order));
    EXPECT_TRUE(b.matches(given.widened()));
  }
}

TEST(cholesky_errors, name_the_cause_and_change_nothing) {
  runtime& rt = runtime_for(cpu_place);
  const auto original = dense<double>::dominant(5, 1);
  auto memory = original;
  matrix a(rt, memory.view());
  matrix constant(rt, original.view());
  matrix<double> oblong(rt, 4, 3);

  EXPECT_THAT([&] { potrf(rt, triangle::lower, oblong); }, is_refused("must be square"));
  EXPECT_THAT([&] { potrf(rt, triangle::lower, constant); }, is_refused("loan of const"));
  EXPECT_THAT([&] { potrs(rt, triangle::lower, a, oblong); },
              is_refused("the factor has 5 rows, but B has 4 rows"));
  EXPECT_THAT([&] { posv(rt, triangle::lower, a, oblong); }, is_refused("shapes do not match"));
  EXPECT_THAT([&] { posv(rt, triangle::lower, a, a); }, is_refused("the same matrix"));
  EXPECT_THAT([&] { posv(rt, triangle::lower, constant, a); }, is_refused("A is overwritten"));
  a.release();
  EXPECT_TRUE(memory.matches(original.widened()));
}

} // namespace
} // namespace quiesce::linalg::test
