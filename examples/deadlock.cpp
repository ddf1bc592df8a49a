// A mistake that would hang other runtimes: waiting for a task while holding the data it needs.
#include <quiesce/quiesce.hpp>

#include <iostream>

namespace qs = quiesce;

int main() {
  qs::runtime rt;
  const qs::data<int> grid = rt.make<int>(1);
  grid.name("grid");
  bool explained = false;
  try {
    const auto view = rt.acquire(qs::write(grid));
    view[0] = 1;
    rt.task(qs::update(grid)).name("smooth").run([](std::span<int> g) { ++g[0]; });
    rt.wait();
  } catch (const qs::deadlock_error& error) {
    std::cout << error.what() << '\n';
    explained = true;
  }
  // The view has gone, so the task goes ahead.
  return explained && rt.acquire(qs::read(grid))[0] == 2 ? 0 : 1;
}
