// A chain of tasks on two ranks, each of which reads what the one before wrote on the other rank.
#pragma once

#include <cstddef>

namespace quiesce::bench {

struct relay_race {
  int legs;
  /// In each of the two data.
  std::size_t words;
};

/// Each returns the seconds that the chain took, and throws if its result is wrong.
double race_on_quiesce(const relay_race& race);
double race_on_mpi(const relay_race& race);
double race_on_starpu(const relay_race& race);

} // namespace quiesce::bench
