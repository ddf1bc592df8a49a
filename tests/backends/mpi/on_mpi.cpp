#include "engine/cluster/ranks.hpp"
#include "support/local_cluster.hpp"

#include <quiesce/mpi.hpp>

namespace quiesce::testing {

void on_clusters(int fewest, const std::function<void(const cluster&)>& program, bool once) {
  const cluster world = mpi::world();
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  ASSERT_LE(fewest, 4) << "no job has so many ranks";
  if (ranks < fewest) GTEST_SKIP() << "not applicable: it is for " << fewest << " ranks or more";
  program(with_delays(world, 1));
  if (!once) program(world);
}

} // namespace quiesce::testing
