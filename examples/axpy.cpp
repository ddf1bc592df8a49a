// Two tasks on data that the runtime owns and on a loan of the program's memory.
#include <quiesce/quiesce.hpp>

#include <algorithm>
#include <iostream>
#include <vector>

namespace qs = quiesce;

int main() {
  std::vector<double> values(1000, 1.0);

  qs::runtime rt;
  const qs::data<double> x = rt.make<double>(values.size());
  qs::loan<double> y = rt.borrow(std::span{values});
  rt.task(qs::write(x)).run([](std::span<double> x) { std::ranges::fill(x, 2.0); });
  rt.task(qs::read(x), qs::update(y)).run([](std::span<const double> x, std::span<double> y) {
    for (std::size_t i = 0; i < y.size(); ++i) y[i] += 3 * x[i];
  });
  y.release(); // Waits for both tasks, and rethrows if one failed.

  std::cout << values.front() << '\n';
  return std::ranges::count(values, 7.0) == 1000 ? 0 : 1;
}
