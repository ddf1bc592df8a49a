// The matrix type: its tiles, its loans and its lifetime.
#include "frontends/linalg/places.hpp"

namespace quiesce::linalg::test {
namespace {

TEST(tiled_matrix, has_ragged_last_tiles) {
  const matrix<float> a(runtime_for(cpu_place), 10, 7, 4);
  EXPECT_EQ(a.tiles_down(), 3);
  EXPECT_EQ(a.tiles_across(), 2);
  EXPECT_EQ(a.tile(1, 0).size(), 16);
  EXPECT_EQ(a.tile(2, 1).rows(), 2);
  EXPECT_EQ(a.tile(2, 1).columns(), 3);
  EXPECT_THAT([&] { a.tile(0, 2); }, is_refused("3 x 2 tiles has no tile (0, 2)"));
  EXPECT_THAT([&] { a.tile(3, 0); }, is_refused("no tile (3, 0)"));
}

TEST(tiled_matrix, may_be_empty) {
  runtime& rt = runtime_for(cpu_place);
  const matrix a(rt, matrix_view<double>(nullptr, 0, 5));
  EXPECT_EQ(a.columns(), 5);
  EXPECT_EQ(a.tiles_down(), 0);
  EXPECT_EQ(matrix<double>(rt, 5, 0).tiles_across(), 0);
}

TEST(tiled_matrix, gives_its_tiles_to_the_programs_tasks) {
  runtime& rt = runtime_for(cpu_place);
  dense<double> memory(7, 5);
  const auto number = [](matrix_view<double> block, std::size_t top, std::size_t left) {
    for (std::size_t j = 0; j < block.columns(); ++j) {
      for (std::size_t i = 0; i < block.rows(); ++i) {
        block(i, j) = static_cast<double>((10 * (top + i)) + left + j);
      }
    }
  };
  number(memory.view(), 0, 0);
  const dense<wide> expected = std::exchange(memory, {7, 5}).widened();
  {
    const matrix a(rt, memory.view(), 3);
    for (std::size_t j = 0; j < a.tiles_across(); ++j) {
      for (std::size_t i = 0; i < a.tiles_down(); ++i) {
        rt.task(write(a.tile(i, j)))
            .run([=, top = i * a.tile_height(), left = j * a.tile_width()](
                     matrix_view<double> block) { number(block, top, left); });
      }
    }
  }
  EXPECT_TRUE(memory.matches(expected));
}

TEST(tiled_matrix, may_share_a_buffer_with_another_that_it_does_not_overlap) {
  runtime& rt = runtime_for(cpu_place);
  dense<double> memory(10, 6, 1);
  const auto ld = static_cast<std::size_t>(memory.ld());
  const matrix top(rt, matrix_view<double>(&memory(0, 0), 5, 6, ld), 2);
  matrix bottom(rt, matrix_view<double>(&memory(5, 0), 5, 5, ld), 2);
  EXPECT_THROW(matrix(rt, matrix_view<double>(&memory(4, 5), 2, 1, ld)), usage_error);
  gemm(rt, op::none, op::transpose, 1, top, top, 0, bottom);
  bottom.release();
  EXPECT_EQ(memory(9, 4), 6);
  EXPECT_EQ(memory(9, 5), 1);
}

TEST(tiled_matrix, takes_its_loan_along_when_moved_and_ends_the_one_it_replaces) {
  runtime& rt = runtime_for(cpu_place);
  dense<double> first(5, 5);
  dense<double> second(3, 3);
  matrix a(rt, first.view(), 2);
  fill(rt, 1, a);
  a = matrix(rt, second.view(), 2);
  EXPECT_TRUE(first.matches({5, 5, 1}));

  matrix b = std::move(a);
  // NOLINTNEXTLINE(bugprone-use-after-move): that state is documented
  EXPECT_EQ(a.rows(), 0);
  fill(rt, 2, b);
  b.release();
  EXPECT_TRUE(second.matches({3, 3, 2}));
  EXPECT_EQ(b.tiles_down(), 0);
  EXPECT_NO_THROW(b.release());
}

TEST(tiled_matrix, may_outlive_its_runtime) {
  dense<double> memory(5, 5);
  matrix<double> borrowed;
  matrix<double> owned;
  {
    runtime rt({.devices = "cpu"});
    borrowed = matrix(rt, memory.view(), 2);
    owned = matrix<double>(rt, 5, 5, 2);
    fill(rt, 3, owned);
    copy(rt, owned, borrowed);
  }
  borrowed.release();
  EXPECT_TRUE(memory.matches({5, 5, 3}));
}

TEST(tiled_matrix, stays_on_loan_after_a_release_that_would_deadlock) {
  runtime& rt = runtime_for(cpu_place);
  dense<double> memory(4, 4);
  matrix a(rt, memory.view(), 2);
  {
    const auto held = rt.acquire(read(a.tile(1, 0)));
    fill(rt, 1, a);
    EXPECT_THROW(a.release(), deadlock_error);
  }
  a.release();
  EXPECT_TRUE(memory.matches({4, 4, 1}));
}

TEST(tiled_matrix, refuses_what_blas_cannot_address) {
  runtime& rt = runtime_for(cpu_place);
  constexpr std::size_t too_many = std::size_t{1} << 31;
  std::array<float, 16> memory{};
  const auto borrowing = [&](float* first, std::size_t rows, std::size_t ld) {
    return [=, &rt] { return matrix(rt, matrix_view<float>(first, rows, 1, ld), 2); };
  };
  EXPECT_THAT([&] { return matrix<float>(rt, too_many, 1); }, is_refused("rows is 2147483648"));
  EXPECT_THAT([&] { return matrix<float>(rt, 1, too_many); }, is_refused("at most 2147483647"));
  EXPECT_THAT(borrowing(memory.data(), 4, too_many), is_refused("the leading dimension is"));
  EXPECT_THAT(borrowing(memory.data(), 4, 3), is_refused("less than the number of rows"));
  EXPECT_THAT(borrowing(nullptr, 4, 4), is_refused("null pointer"));
}

} // namespace
} // namespace quiesce::linalg::test
