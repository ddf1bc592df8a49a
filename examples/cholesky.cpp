// Solves a positive definite system in the program's own column-major memory.
#include <quiesce/linalg.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <vector>

namespace qs = quiesce;
namespace la = quiesce::linalg;

int main() {
  constexpr std::size_t n = 1000;
  std::vector<double> a(n * n, 1.0);
  for (std::size_t i = 0; i < n; ++i) a[i + (i * n)] += n;
  std::vector<double> b(n, 2.0 * n); // A times a vector of ones.

  qs::runtime rt;
  la::matrix tiled_a(rt, qs::matrix_view(a.data(), n, n));
  la::matrix tiled_b(rt, qs::matrix_view(b.data(), n, 1));
  la::posv(rt, la::triangle::lower, tiled_a, tiled_b);
  tiled_b.release(); // Now b holds the solution.

  double error = 0;
  for (const double x : b) error = std::max(error, std::abs(x - 1));
  std::cout << "largest error: " << error << '\n';
  return error < 1e-12 ? 0 : 1;
}
