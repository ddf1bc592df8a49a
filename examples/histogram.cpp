// Counts the values of a long array. All the tasks run at once, each worker on bins of its own, and
// the runtime adds those up when the result is next used.
#include <quiesce/quiesce.hpp>

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <random>
#include <vector>

namespace qs = quiesce;

int main() {
  std::vector<std::uint8_t> pixels(1'000'000);
  std::mt19937 random(1);
  for (std::uint8_t& pixel : pixels) pixel = (random() % 128) + (random() % 128);

  qs::runtime rt;
  const auto image = rt.borrow(std::span<const std::uint8_t>{pixels});
  const auto bins = rt.make<long>(256);
  for (const auto& piece : image.split(100)) {
    rt.task(qs::read(piece), qs::reduce(bins))
        .run([](std::span<const std::uint8_t> piece, std::span<long> bins) {
          for (const std::uint8_t pixel : piece) ++bins[pixel];
        });
  }

  std::vector<long> expected(256);
  for (const std::uint8_t pixel : pixels) ++expected[pixel];
  const auto counts = rt.acquire(qs::read(bins));
  std::cout << "the commonest value is " << std::ranges::max_element(counts) - counts.begin()
            << '\n';
  return std::ranges::equal(counts, expected) ? 0 : 1;
}
