// A recursive sort. Each task's children take its place, so the reader at the end waits for them
// all.
#include <quiesce/quiesce.hpp>

#include <algorithm>
#include <cstdio>
#include <random>

namespace qs = quiesce;

void sort(qs::runtime& rt, const qs::data<int>& x) {
  rt.task(qs::update(x)).name("sort").run([&rt, x](std::span<int> values) {
    if (values.size() <= 50) return std::sort(values.begin(), values.end());
    const int pivot = values[values.size() / 2];
    const auto rest = std::ranges::partition(values, [pivot](int each) { return each < pivot; });
    const auto above = std::ranges::partition(rest, [pivot](int each) { return each == pivot; });
    sort(rt, x.part(0, values.size() - rest.size()));
    sort(rt, x.part(values.size() - above.size(), above.size()));
  });
}

int main() {
  qs::runtime rt;
  const auto x = rt.make<int>(200'000);
  rt.task(qs::write(x)).run([](std::span<int> values) {
    std::mt19937 random(1);
    for (int& each : values) each = static_cast<int>(random() % 1'000'000);
  });
  sort(rt, x);

  const auto result = rt.acquire(qs::read(x));
  const bool is_sorted = std::is_sorted(result.begin(), result.end());
  std::printf("%zu numbers are %s\n", result.size(), is_sorted ? "sorted" : "not sorted");
  return is_sorted ? 0 : 1;
}
