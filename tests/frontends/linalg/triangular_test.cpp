// trsm and trmm against BLAS.
#include "frontends/linalg/places.hpp"

namespace quiesce::linalg::test {
namespace {

QUIESCE_SUITE_ON_EACH_PLACE(triangular);

struct variant {
  side side_a;
  triangle part;
  op op_a;
  diagonal diagonal_a;
  bool solves;
};

std::vector<variant> every_variant() {
  std::vector<variant> all;
  for (const side side_a : {side::left, side::right}) {
    for (const triangle part : every_triangle) {
      for (const op op_a : every_op) {
        for (const diagonal each : {diagonal::non_unit, diagonal::unit}) {
          all.push_back({side_a, part, op_a, each, true});
          all.push_back({side_a, part, op_a, each, false});
        }
      }
    }
  }
  return all;
}

/// What must not be read is NaN.
template <class T>
void check(runtime& rt, std::size_t tile, const variant& how, std::size_t order,
           std::size_t others) {
  const bool left = how.side_a == side::left;
  const bool unit = how.diagonal_a == diagonal::unit;
  auto a = dense<T>::dominant(order, 1);
  for (std::size_t i = 0; i < order; ++i) a(i, i) *= narrow<T>(unit ? not_a_number : wide{1, 0.5});
  a.set_outside(how.part, narrow<T>(not_a_number));
  auto b = dense<T>::random(left ? order : others, left ? others : order, 2);
  const wide alpha = narrow<T>({-1.5, 0.25});

  const dense<wide> input = a.widened();
  dense<wide> expected = b.widened();
  (how.solves ? cblas_ztrsm : cblas_ztrmm)(
      CblasColMajor, left ? CblasLeft : CblasRight, to_cblas(how.part), to_cblas(how.op_a),
      unit ? CblasUnit : CblasNonUnit, b.rows(), b.columns(), &alpha, input.data(), input.ld(),
      expected.data(), expected.ld());

  const matrix tiled_a(rt, std::as_const(a).view(), tile);
  matrix tiled_b(rt, b.view(), tile);
  (how.solves ? trsm<T> : trmm<T>)(rt, how.side_a, how.part, how.op_a, how.diagonal_a,
                                   narrow<T>(alpha), tiled_a, tiled_b, location::current())
      .wait();
  tiled_b.release();
  EXPECT_TRUE(b.matches(expected, roundings_for(order)))
      << (how.solves ? "trsm " : "trmm ") << (left ? 'L' : 'R') << letter(how.part)
      << letter(how.op_a) << (unit ? 'U' : 'N') << ' ' << b.rows() << " x " << b.columns();
}

TEST_P(triangular, with_every_side_triangle_op_and_diagonal) {
  const std::vector<std::array<std::size_t, 2>> shapes{
      {0, 2}, {2, 0}, {1, 1}, {tile(), 3}, {ragged(2), tile() + 1}};
  for_each_scalar([&]<class T>(T) {
    for (const variant& how : every_variant()) {
      for (const auto& [order, others] : shapes) check<T>(rt(), tile(), how, order, others);
    }
  });
}

TEST_P(triangular, with_many_lanes) {
  for (const std::size_t index : {0, 1, 46, 47})
    check<double>(rt(), tile(), every_variant().at(index), ragged(2), ragged(5));
}

TEST(triangular_solve_kernel, halves_large_tiles) {
  for_each_scalar([&]<class T>(T) {
    for (const variant& how : every_variant()) {
      for (const std::size_t order : {32, 33, 64, 65, 150}) {
        check<T>(runtime_for(cpu_place), 200, how, order, 7);
      }
    }
  });
}

TEST(triangular_solve_kernel, reads_nothing_if_alpha_is_zero) {
  runtime& rt = runtime_for(cpu_place);
  dense<double> b(9, 5, not_a_number);
  const matrix<double> unwritten(rt, 9, 9, 4);
  matrix tiled_b(rt, b.view(), 4);
  trsm(rt, side::left, triangle::lower, op::none, diagonal::non_unit, 0, unwritten, tiled_b);
  tiled_b.release();
  EXPECT_TRUE(b.matches({9, 5}));
}

TEST(triangular_errors, name_the_cause) {
  runtime& rt = runtime_for(cpu_place);
  const matrix<float> square(rt, 4, 4);
  const matrix<float> oblong(rt, 4, 3);
  matrix<float> b(rt, 4, 2);
  const auto solve = [&](side side_a, const matrix<float>& a) {
    return [&, side_a] { trsm(rt, side_a, triangle::upper, op::none, diagonal::unit, 1, a, b); };
  };
  EXPECT_THAT(solve(side::left, oblong), is_refused("A must be square, but is 4 x 3"));
  EXPECT_THAT(solve(side::right, square), is_refused("A has 4 rows, but B has 2 columns"));
}

} // namespace
} // namespace quiesce::linalg::test
