// LU and QR on one to six ranks, against LAPACK.
#include "frontends/linalg/factors.hpp"
#include "frontends/linalg/on_grid.hpp"

namespace quiesce::linalg::test {
namespace {

constexpr double precision = precision_of<wide>;

constexpr std::array<std::array<std::size_t, 3>, 8> shapes_and_tiles{{{0, 0, tile},
                                                                      {1, 1, tile},
                                                                      {tile + 1, tile - 1, tile},
                                                                      {order, order, tile},
                                                                      {order, 19, tile},
                                                                      {19, order, tile},
                                                                      {150, 100, automatic_tile},
                                                                      {100, 150, automatic_tile}}};

TEST_P(on_grid, getrf) {
  run([](member& self) {
    for (const auto& [m, n, side] : shapes_and_tiles) {
      const auto plain = dense<wide>::random(m, n, 1);
      matrix<wide> a = self.distribute(plain, self.ranks, side);
      pivots p;
      getrf(self.rt, a, p).wait();
      const std::vector<std::size_t> rows = p.rows(self.rt);
      const dense<wide> factors = self.gathered(a);
      if (!self.is_root()) continue;
      EXPECT_TRUE(is_lu_of(plain, factors, rows, precision)) << m << " x " << n;
    }
  });
}

TEST_P(on_grid, a_task_may_come_after_a_routine_that_has_one_task_on_a_rank) {
  run([](member& self) {
    matrix<wide> a = self.distribute(dense<wide>::random(2 * tile, tile, 1));
    pivots p;
    const event factorised = getrf(self.rt, a, p);
    self.rt.task(update(a.tile(1, 0))).after(factorised).run([](auto lower) { lower(0, 0) = 7; });
    EXPECT_EQ(self.rt.acquire(read(a.tile(1, 0)))(0, 0), 7.0);
  });
}

TEST_P(on_grid, getrs_and_gesv_with_pivots_from_other_ranks) {
  run([](member& self) {
    const grid turned = self.ranks.reshaped(self.ranks.columns(), self.ranks.rows());
    const auto b = dense<wide>::random(order, 11, 2);
    for (const dense<wide>& plain :
         {dense<wide>::random(order, order, 1), shifted_diagonal(order, tile + 1)}) {
      const auto expect = [&](op how, const matrix<wide>& x) {
        const dense<wide> found = self.gathered(x);
        EXPECT_TRUE(!self.is_root() || solves(how, plain, b, found, precision)) << letter(how);
      };
      matrix<wide> a = self.distribute(plain);
      matrix<wide> x = self.distribute(b);
      pivots p;
      gesv(self.rt, a, p, x);
      expect(op::none, x);
      for (const grid& on : {self.ranks, turned, self.ranks.only(self.root)}) {
        x = self.distribute(b, on);
        getrs(self.rt, op::adjoint, a, p, x);
        expect(op::adjoint, x);
      }
    }
  });
}

TEST_P(on_grid, geqrf_and_unmqr) {
  run([](member& self) {
    const grid turned = self.ranks.reshaped(self.ranks.columns(), self.ranks.rows());
    for (const auto& [m, n, tile_side] : shapes_and_tiles) {
      SCOPED_TRACE(fmt::format("{} x {}", m, n));
      const auto plain = dense<wide>::random(m, n, 1);
      matrix<wide> a = self.distribute(plain, self.ranks, tile_side);
      reflectors<wide> q;
      geqrf(self.rt, a, q).wait();
      const std::vector<wide> tau = q.tau(self.rt);
      const dense<wide> factors = self.gathered(a);
      EXPECT_TRUE(!self.is_root() || is_qr_of(plain, factors, tau, precision));
      for (const side from : {side::left, side::right}) {
        for (const op how : {op::none, op::adjoint}) {
          const auto c =
              from == side::left ? dense<wide>::random(m, 11, 2) : dense<wide>::random(11, m, 2);
          matrix<wide> result =
              self.distribute(c, how == op::none ? self.ranks : turned, tile_side);
          unmqr(self.rt, from, how, a, q, result);
          EXPECT_TRUE(self.holds(result, self.is_root() ? times_q(from, how, factors, tau, c) : c));
        }
      }
    }
  });
}

TEST_P(on_grid, gels) {
  run([](member& self) {
    for (const auto& [m, n, side] : shapes_and_tiles) {
      const auto plain = well_conditioned<wide>(m, n);
      const auto given = dense<wide>::random(m, 9, 2);
      matrix<wide> a = self.distribute(plain, self.ranks, side);
      matrix<wide> b = self.distribute(given, self.ranks, side);
      matrix<wide> x(self.rt, m > n ? self.ranks.only(self.root) : self.ranks, n, 9, side);
      gels(self.rt, op::none, a, b, x);
      EXPECT_TRUE(self.holds(x, least_squares(op::none, plain, given))) << m << " x " << n;
    }
  });
}

TEST_P(on_grid, every_rank_learns_the_column_of_a_zero_pivot) {
  run([](member& self) {
    auto plain = dense<wide>::random(order, order, 1);
    std::fill_n(&plain(0, tile + 2), order, 0);
    for (const bool by_lu : {true, false}) {
      matrix<wide> a = self.distribute(plain);
      matrix<wide> b = self.distribute(dense<wide>::random(order, 3, 2));
      matrix<wide> x(self.rt, self.ranks, order, 3, tile);
      pivots p;
      by_lu ? gesv(self.rt, a, p, b) : gels(self.rt, op::none, a, b, x);
      EXPECT_THAT([&] { self.rt.wait(); }, is_singular_at(tile + 3));
    }
  });
}

TEST_P(on_grid, the_event_of_a_factorisation_fails_on_every_rank) {
  run([](member& self) {
    auto plain = dense<wide>::dominant(order, 1);
    std::fill_n(&plain(0, order - 1), order, 0);
    for (const grid& on : {self.ranks, self.ranks.only(self.root)}) {
      const auto spread_b = [&] { return self.distribute(dense<wide>::random(order, 1, 2), on); };
      std::array a{self.distribute(plain, on), self.distribute(plain, on),
                   self.distribute(plain, on)};
      std::array b{spread_b(), spread_b(), spread_b()};
      matrix<wide> x(self.rt, on, order, 1, tile);
      pivots p;
      for (const event& each :
           {potrf(self.rt, triangle::upper, a[0]), potrs(self.rt, triangle::upper, a[0], b[0])}) {
        EXPECT_THAT([&] { each.wait(); }, gtest::Throws<not_positive_definite>(gtest::Property(
                                              &not_positive_definite::column, order)));
      }
      for (const event& each : {getrf(self.rt, a[1], p), getrs(self.rt, op::none, a[1], p, b[1]),
                                gels(self.rt, op::none, a[2], b[2], x)})
        EXPECT_THAT([&] { each.wait(); }, is_singular_at(order));
    }
  });
}

TEST_P(on_grid, gels_scales_all_of_a_matrix_of_which_some_tiles_are_huge) {
  run([](member& self) {
    auto plain = well_conditioned<wide>(order, 19);
    const auto given = dense<wide>::random(order, 2, 2);
    const dense<wide> expected = least_squares(op::none, plain, given);
    auto huge = given;
    for (std::size_t i = 0; i < order; ++i) {
      for (std::size_t j = 0; j < 19; ++j) plain(i, j) *= 0x1p968;
      for (std::size_t j = 0; j < 2; ++j) huge(i, j) *= 0x1p968;
    }
    matrix<wide> a = self.distribute(plain);
    matrix<wide> b = self.distribute(huge);
    matrix<wide> x(self.rt, self.ranks, 19, 2, tile);
    gels(self.rt, op::none, a, b, x);
    EXPECT_TRUE(self.holds(x, expected));
  });
}

TEST_P(on_grid, lu_and_qr_need_room_for_no_received_tile_ahead) {
  run(
      [](member& self) {
        const auto plain = well_conditioned<wide>(order, order);
        const auto given = dense<wide>::random(order, 2, 2);
        std::array a{self.distribute(plain), self.distribute(plain)};
        std::array b{self.distribute(given), self.distribute(given)};
        matrix<wide> x(self.rt, self.ranks, order, 2, tile);
        pivots p;
        gesv(self.rt, a[0], p, b[0]);
        gels(self.rt, op::none, a[1], b[1], x);
        EXPECT_TRUE(self.holds(b[0], least_squares(op::none, plain, given)));
        EXPECT_TRUE(self.holds(x, least_squares(op::none, plain, given)));
      },
      {.receive_memory = tile * tile * sizeof(wide)});
}

} // namespace
} // namespace quiesce::linalg::test
