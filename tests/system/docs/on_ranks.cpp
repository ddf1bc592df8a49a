// The fragments of the manual that need a cluster.
#include <quiesce/linalg.hpp>
#include <quiesce/mpi.hpp>

#include <algorithm>
#include <cmath>

namespace qs = quiesce;
namespace la = quiesce::linalg;

namespace {

constexpr std::size_t n = 300;

bool every_rank_gets_the_square() {
  const auto fill = [](std::span<double> x) { std::ranges::fill(x, 3); };
  const auto square = [](std::span<const double> x, std::span<double> y) {
    std::ranges::transform(x, y.begin(), [](double each) { return each * each; });
  };
#include "mpi_1.inc"
  return rt.ranks() == 2 && first == 9;
}

struct diverged : std::runtime_error {
  explicit diverged(int at) : std::runtime_error("diverged"), step(at) {}
  int step;
};

bool every_rank_gets_the_error() {
#include "mpi_2.inc"
  qs::runtime rt{{.cluster = qs::mpi::world()}};
  rt.task().on(qs::rank(0)).run([] { throw diverged(7); });
  try {
    rt.wait();
  } catch (const diverged& error) {
    return error.step == 7;
  }
  return false;
}

bool rank_0_gets_the_solution() {
#include "linear_algebra_4.inc"
  return std::ranges::all_of(x,
                             [](double each) { return std::abs(each - (1.0 / (n + 1))) < 1e-12; });
}

} // namespace

int main() {
  const bool squared = every_rank_gets_the_square();
  const bool caught = every_rank_gets_the_error();
  return rank_0_gets_the_solution() && squared && caught ? 0 : 1;
}
