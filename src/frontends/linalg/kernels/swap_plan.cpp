#include "frontends/linalg/kernels/swap_plan.hpp"

#include <numeric>
#include <unordered_map>
#include <utility>
#include <vector>

namespace quiesce::linalg {

void plan_swaps(std::size_t first, std::span<const std::size_t> pivots, std::span<int> plan) {
  const std::size_t count = pivots.size();
  std::ranges::fill(plan, -1);
  // Which row ends up at each place, counted from `first`.
  std::vector<std::size_t> in_block(count);
  std::iota(in_block.begin(), in_block.end(), 0);
  std::unordered_map<std::size_t, std::size_t> below;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t other = pivots[i] - first;
    std::swap(in_block[i],
              other < count ? in_block[other] : below.try_emplace(other, other).first->second);
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (in_block[i] < count) continue;
    plan[(2 * count) + i] = static_cast<int>(first + in_block[i]);
    in_block[i] = below[in_block[i]];
  }
  // A cycle moves on by one place if it is reversed, and then all of it but the last place is.
  std::vector<std::size_t> cycle;
  for (std::size_t start = 0; start < count; ++start) {
    cycle.clear();
    for (std::size_t i = start; in_block[i] != i; i = std::exchange(in_block[i], i))
      cycle.push_back(i);
    for (std::size_t round = 0; round < 2; ++round) {
      for (std::size_t i = 0; (2 * i) + 1 + round < cycle.size(); ++i) {
        plan[(round * count) + cycle[i]] =
            static_cast<int>(first + cycle[cycle.size() - 1 - round - i]);
      }
    }
  }
}

} // namespace quiesce::linalg
