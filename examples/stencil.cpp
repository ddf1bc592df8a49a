// Heat spreads over a plate. Each task writes one block, and reads it with a halo one cell wide, so
// it waits only for its neighbours in the step before. Nobody copies a halo, and no step waits.
#include <quiesce/quiesce.hpp>

#include <array>
#include <iostream>
#include <vector>

namespace qs = quiesce;

namespace {

constexpr std::size_t block = 32;
constexpr std::size_t side = (4 * block) + 2; // The edge of the plate keeps its temperature.
constexpr std::size_t steps = 100;

void relax(qs::matrix_view<const double> in, qs::matrix_view<double> out) {
  for (std::size_t j = 0; j < out.columns(); ++j) {
    for (std::size_t i = 0; i < out.rows(); ++i) {
      out(i, j) = (in(i, j + 1) + in(i + 2, j + 1) + in(i + 1, j) + in(i + 1, j + 2)) / 4;
    }
  }
}

std::vector<double> sequential(std::vector<double> plate) {
  for (std::size_t step = 0; step < steps; ++step) {
    const std::vector<double> old = plate;
    for (std::size_t k = side; k < side * (side - 1); ++k) {
      if (k % side == 0 || k % side == side - 1) continue;
      plate[k] = (old[k - 1] + old[k + 1] + old[k - side] + old[k + side]) / 4;
    }
  }
  return plate;
}

} // namespace

int main() {
  std::vector<double> plate(side * side);
  for (std::size_t k = 0; k < plate.size(); ++k) plate[k] = static_cast<double>(k * k % 101);
  const std::vector<double> expected = sequential(plate);
  std::vector<double> spare = plate;

  qs::runtime rt;
  std::array grids{rt.borrow(qs::matrix_view(plate.data(), side, side)),
                   rt.borrow(qs::matrix_view(spare.data(), side, side))};
  for (std::size_t step = 0; step < steps; ++step) {
    const auto& from = grids[step % 2];
    const auto& to = grids[(step + 1) % 2];
    for (std::size_t j = 1; j < side - 1; j += block) {
      for (std::size_t i = 1; i < side - 1; i += block) {
        rt.task(qs::read(from.part(i - 1, j - 1, block + 2, block + 2)),
                qs::write(to.part(i, j, block, block)))
            .run(relax);
      }
    }
  }
  static_assert(steps % 2 == 0, "the result has to end up in `plate`");
  grids[0].release();

  std::cout << "the centre is at " << plate[(side / 2) * (side + 1)] << '\n';
  return plate == expected ? 0 : 1;
}
