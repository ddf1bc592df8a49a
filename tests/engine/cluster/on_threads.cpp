#include "engine/cluster/ranks.hpp"
#include "support/local_cluster.hpp"

namespace quiesce::testing {

void on_clusters(int fewest, const std::function<void(const cluster&)>& program, bool once) {
  if (once) return run_local_cluster(std::max(fewest, 2), 1, program);
  for (int ranks = fewest; ranks <= 4; ++ranks) {
    for (const std::uint64_t seed : {0, ranks}) run_local_cluster(ranks, seed, program);
  }
}

} // namespace quiesce::testing
