// The cores on which our threads may run.
//
// With OMP_PROC_BIND or OMP_PLACES, OpenMP binds each thread that meets it to one place, and GNU's
// binds the main thread before `main`. That is meant for its own teams, not for the whole process.
#pragma once

#include <sched.h>

#include <array>
#include <vector>

namespace quiesce::detail {

using core_mask = std::array<cpu_set_t, 8>;

class affinity {
public:
  /// The calling thread's; or, if OpenMP has bound that thread, the one that the process had.
  affinity();

  std::vector<int> cores() const;
  /// Gives it to the calling thread, which keeps it even if it runs OpenMP code later.
  void apply() const noexcept;

private:
  core_mask mask_{};
  /// The `omp_get_place_num` of each OpenMP library that binds its threads.
  std::vector<int (*)()> binders_;
};

} // namespace quiesce::detail
