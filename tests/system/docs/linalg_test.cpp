// The fragments of the manual's linear algebra, on one rank.
#include <quiesce/linalg.hpp>

#include <gmock/gmock.h>

namespace qs = quiesce;
namespace la = quiesce::linalg;

namespace {

/// It has `below` and `above` on the two sides of its diagonal, in tiles of one element.
la::matrix<double> filled(qs::runtime& rt, std::size_t rows, std::size_t columns, double below,
                          double diagonal, double above) {
  la::matrix<double> made(rt, rows, columns, 1);
  la::generate(
      rt, [=](std::size_t i, std::size_t j) { return i == j  ? diagonal
                                                     : i > j ? below
                                                             : above; },
      made);
  return made;
}

double corner(qs::runtime& rt, const la::matrix<double>& a) {
  return rt.acquire(qs::read(a.tile(0, 0)))(0, 0);
}

TEST(Manual, TasksOnTiles) {
  qs::runtime rt;
  la::matrix<double> a = filled(rt, 2, 2, 0, -1, 0);
  const double shift = 10;
#include "linear_algebra_2.inc"
  EXPECT_EQ(corner(rt, a), 3);
}

TEST(Manual, LuAndQr) {
  qs::runtime rt;
  la::matrix<double> a = filled(rt, 2, 2, 0, 2, 1);
  la::matrix<double> b = filled(rt, 2, 1, 4, 4, 0);
  la::matrix<double> c = filled(rt, 2, 1, 4, 4, 0);
  la::matrix<double> tall = filled(rt, 2, 1, 1, 1, 0);
  la::matrix<double> y = filled(rt, 2, 1, 2, 4, 0);
#include "linear_algebra_3.inc"
  EXPECT_EQ(corner(rt, b), 1);
  EXPECT_EQ(corner(rt, c), 2);
  EXPECT_NEAR(corner(rt, x), 3, 1e-14);
}

} // namespace
