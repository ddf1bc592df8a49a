// Routines working with one another, with the program's own tasks, and in groups.
#include "frontends/linalg/places.hpp"

#include <thread>

namespace quiesce::linalg::test {
namespace {

QUIESCE_SUITE_ON_EACH_PLACE(composition);

template <class T> event add_identity(runtime& rt, const data<T, 2>& tile, event earlier = {}) {
  return rt.task(update(tile)).after(std::move(earlier)).run([](matrix_view<T> block) {
    for (std::size_t i = 0; i < block.rows(); ++i) block(i, i) += 1;
  });
}

// Solves (A^H A + I) X = A^H B, then measures A^H (B - A X) - X, which is zero.
TEST_P(composition, a_regularised_fit_needs_no_wait_and_no_initial_contents) {
  const std::size_t m = ragged(3);
  const std::size_t n = ragged(2);
  for_each_scalar([&]<class T>(T) {
    for (const triangle part : every_triangle) {
      const auto a_memory = dense<T>::random(m, n, 1);
      auto b_memory = dense<T>::random(m, 3, 2);
      const matrix a = lend(a_memory);
      matrix b = lend(b_memory);
      matrix<T> gram(rt(), n, n, tile());
      matrix<T> x(rt(), n, 3, tile());

      herk(rt(), part, op::adjoint, 1, a, 0, gram);
      for (std::size_t i = 0; i < gram.tiles_down(); ++i) add_identity(rt(), gram.tile(i, i));
      gemm(rt(), op::adjoint, op::none, 1, a, b, 0, x);
      const auto before = norm(rt(), norm_kind::frobenius, x);
      posv(rt(), part, gram, x);
      gemm(rt(), op::none, op::none, -1, a, x, 1, b);
      gemm(rt(), op::adjoint, op::none, 1, a, b, -1, x);
      const auto after = norm(rt(), norm_kind::frobenius, x);

      const double scale = rt().acquire(read(before))[0];
      EXPECT_GT(scale, 1);
      EXPECT_LT(rt().acquire(read(after))[0],
                scale * roundings_for(m) * std::numeric_limits<real_t<T>>::epsilon());
    }
  });
}

TEST_P(composition, a_pinned_scope_multiplies_on_its_device_alone) {
  const std::size_t n = ragged(2);
  const auto tasks_on_gpus = [] { return gpu_usage(rt()).tasks; };
  for (const device& place : rt().devices()) {
    matrix<double> a(rt(), n, n, tile());
    matrix<double> square(rt(), n, n, tile());
    fill(rt(), 1, a).wait();
    const auto before = tasks_on_gpus();
    const auto own_before = rt().usage(place).tasks;
    gemm(scope(rt()).on(place), op::none, op::none, 1, a, a, 0, square).wait();
    const bool is_cpu = place.kind == device_kind::cpu;
    EXPECT_EQ(tasks_on_gpus() - before, is_cpu ? 0 : rt().usage(place).tasks - own_before);
    EXPECT_EQ(tasks_on_gpus() == before, is_cpu);
    EXPECT_EQ(rt().acquire(read(square.tile(1, 1)))(0, 0), static_cast<double>(n));
  }
}

TEST_P(composition, a_held_tile_holds_up_only_what_needs_it) {
  const std::size_t n = 2 * tile();
  matrix<double> a(rt(), n, n, tile());
  matrix<double> square(rt(), n, n, tile());
  matrix<double> result(rt(), n, tile(), tile());
  matrix<double> ones(rt(), n, tile(), tile());
  promise gate(rt());
  fill(rt(), 1, a);
  fill(rt(), 1, ones);
  fill(rt(), 0, square);
  add_identity(rt(), square.tile(1, 1), gate.event());

  const event first = gemm(rt(), op::none, op::none, 1, a, a, 1, square);
  const event second = gemm(rt(), op::none, op::none, 1, square, ones, 0, result);
  EXPECT_EQ(rt().acquire(read(result.tile(0, 0)))(0, 0), static_cast<double>(n * n));
  EXPECT_EQ(first.status(), status::pending);
  EXPECT_EQ(second.status(), status::pending);

  gate.complete();
  second.wait();
  EXPECT_EQ(rt().acquire(read(result.tile(1, 0)))(0, 0), static_cast<double>((n * n) + 1));
}

TEST_P(composition, threads_solve_at_once_and_each_group_gets_its_own_error) {
  const auto solve = [&](double first_pivot) {
    auto a_memory = dense<double>::dominant(ragged(2), 1);
    a_memory(0, 0) = first_pivot;
    auto b_memory = dense<double>::random(ragged(2), 2, 2);
    matrix a = lend(a_memory);
    matrix b = lend(b_memory);
    group work(rt());
    const event solved = posv(work, triangle::lower, a, b);
    work.wait();
    EXPECT_EQ(solved.status(), status::done);
  };
  const std::jthread failing([&] { EXPECT_THROW(solve(-1), not_positive_definite); });
  EXPECT_NO_THROW(solve(2));
}

TEST(composition_groups, cancelling_one_cancels_its_routines) {
  runtime& rt = runtime_for(cpu_place);
  matrix<double> a(rt, 6, 6, 2);
  promise gate(rt);
  fill(rt, 0, a);
  add_identity(rt, a.tile(0, 0), gate.event());
  group work(rt);
  const event factored = potrf(work, triangle::upper, a);
  work.cancel();
  gate.complete();
  EXPECT_THROW(factored.wait(), cancelled_error);
}

TEST(composition_tasks, a_task_may_call_a_routine_and_wait_for_it) {
  runtime& rt = runtime_for(cpu_place);
  dense<double> memory(7, 7);
  rt.task()
      .run([&] {
        matrix<double> ones(rt, 7, 7, 3);
        matrix product(rt, memory.view(), 3);
        fill(rt, 1, ones);
        gemm(rt, op::none, op::none, 1, ones, ones, 0, product);
        product.release();
      })
      .wait();
  EXPECT_TRUE(memory.matches({7, 7, 7}));
}

TEST(composition_Gpu, a_factorisation_gathers_tiles_from_two_devices) {
  if (!has_gpu()) GTEST_SKIP() << "needs gpu";
  runtime& rt = runtime_for(gpu_places[1]);
  auto memory = dense<double>::dominant(70, 1);
  dense<wide> expected = memory.widened();
  ASSERT_EQ(LAPACKE_zpotrf(LAPACK_COL_MAJOR, 'L', 70, expected.data(), expected.ld()), 0);

  matrix a(rt, memory.view(), 16);
  for (std::size_t j = 0; j < a.tiles_across(); ++j) {
    for (std::size_t i = j; i < a.tiles_down(); ++i) {
      rt.task(update(a.tile(i, j)))
          .on(rt.devices()[1 + ((i + j) % 2)])
          .cuda([](cuda::context&, matrix_view<double>) {})
          .submit();
    }
  }
  potrf(rt, triangle::lower, a);
  a.release();
  EXPECT_TRUE(memory.matches(expected, roundings_for(70)));
}

TEST(composition_tasks, a_routine_takes_the_place_of_a_task_that_holds_its_tiles) {
  runtime rt({.threads = 2, .devices = "cpu"});
  matrix<double> a(rt, 6, 6, 4);
  matrix<double> c(rt, 6, 6, 4);
  fill(rt, 2.0, a);
  fill(rt, 1.0, c);
  access_list tiles;
  for (std::size_t k = 0; k < 4; ++k) {
    tiles.push_back(read(a.tile(k % 2, k / 2)));
    tiles.push_back(update(c.tile(k % 2, k / 2)));
  }
  promise start(rt);
  rt.task(tiles).after(start.event()).run([&](arguments) {
    gemm(rt, op::none, op::none, 1.0, a, a, 1.0, c);
  });
  fill(rt, 0.0, a);
  double seen = 0;
  const event later = rt.task(read(c.tile(1, 0))).run([&seen](auto tile) { seen = tile(1, 3); });
  start.complete();
  later.wait();
  EXPECT_EQ(seen, 25);
  rt.wait();
}

} // namespace
} // namespace quiesce::linalg::test
