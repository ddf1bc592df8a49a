// fill and copy.
#include "frontends/linalg/places.hpp"

namespace quiesce::linalg::test {
namespace {

QUIESCE_SUITE_ON_EACH_PLACE(copying);

TEST_P(copying, transposed_or_adjoint) {
  for_each_scalar([&]<class T>(T) {
    const auto a = dense<T>::random(ragged(2), tile() + 1, 1);
    dense<wide> identity(a.rows(), a.rows());
    for (int i = 0; i < a.rows(); ++i) identity(i, i) = 1;
    for (const op how : {op::transpose, op::adjoint}) {
      dense<wide> expected(a.columns(), a.rows());
      reference_gemm(how, op::none, 1, a.widened(), identity, 0, expected);
      dense<T> b(a.columns(), a.rows(), narrow<T>(not_a_number));
      matrix target = lend(b);
      copy(rt(), how, lend(a), target);
      EXPECT_THAT([&] { copy(rt(), op::none, lend(a), target); },
                  is_refused("shapes do not match"));
      target.release();
      EXPECT_TRUE(b.matches(expected)) << letter(how);
    }
  });
}

TEST_P(copying, keeps_every_value_through_any_tiling) {
  const std::vector<std::array<std::size_t, 2>> shapes{
      {0, 4}, {4, 0}, {1, 1}, {ragged(2), tile() + 1}};
  for_each_scalar([&]<class T>(T) {
    for (const auto& [rows, columns] : shapes) {
      for (const std::size_t other_tile : {tile(), tile() - 3, tile() + 5, automatic_tile}) {
        auto a = dense<T>::random(rows, columns, 1);
        if (rows * columns > 1) {
          a(0, 1) = narrow<T>(std::numeric_limits<double>::infinity());
          a(1, 0) = narrow<T>(not_a_number);
        }
        dense<T> b(rows, columns);
        const matrix first = lend(std::as_const(a));
        matrix<T> between(rt(), rows, columns, other_tile);
        matrix last = lend(b);
        copy(rt(), first, between);
        copy(rt(), between, last).wait();
        last.release();
        EXPECT_TRUE(b.matches(a.widened())) << rows << " x " << columns << " by " << other_tile;
      }
    }
  });
}

TEST_P(copying, a_triangle_leaves_the_other_alone) {
  const std::vector<std::array<std::size_t, 2>> shapes{
      {1, 1}, {ragged(2), ragged(2)}, {ragged(2), tile() + 1}, {tile() - 1, ragged(2)}};
  for_each_scalar([&]<class T>(T) {
    for (const triangle part : every_triangle) {
      for (const auto& [rows, columns] : shapes) {
        for (const std::size_t other_tile : {tile(), tile() - 3, tile() + 5}) {
          const auto a = dense<T>::random(rows, columns, 1);
          dense<T> b(rows, columns, T(77));
          dense<wide> expected = a.widened();
          expected.set_outside(part, 77);

          const matrix first = lend(a);
          matrix<T> between(rt(), rows, columns, other_tile);
          matrix last = lend(b);
          copy(rt(), part, first, between);
          copy(rt(), part, between, last).wait();
          last.release();
          EXPECT_TRUE(b.matches(expected))
              << letter(part) << ' ' << rows << " x " << columns << " by " << other_tile;
        }
      }
    }
  });
}

TEST_P(copying, fill_sets_every_element) {
  for_each_scalar([&]<class T>(T) {
    const T value = narrow<T>({1.5, -2});
    dense<T> b(ragged(1), ragged(2));
    matrix<T> owned(rt(), ragged(1), ragged(2), tile());
    matrix borrowed = lend(b);
    fill(rt(), value, owned);
    copy(rt(), owned, borrowed);
    borrowed.release();
    EXPECT_TRUE(b.matches({ragged(1), ragged(2), value}));
  });
}

TEST(copying_errors, name_the_cause) {
  runtime& rt = runtime_for(cpu_place);
  const dense<float> memory(3, 4);
  matrix constant(rt, memory.view());
  matrix<float> taller(rt, 5, 4);
  EXPECT_THAT([&] { copy(rt, constant, taller); }, is_refused("A has 3 rows, but B has 5 rows"));
  EXPECT_THAT([&] { copy(rt, taller, taller); }, is_refused("the same matrix"));
  EXPECT_THAT([&] { fill(rt, 0, constant); }, is_refused("loan of const"));
}

} // namespace
} // namespace quiesce::linalg::test
