// The cores on which our threads may run.
//
// With OMP_PROC_BIND or OMP_PLACES, OpenMP binds each thread that meets it to one place, and GNU's
// binds the main thread before `main`. That is meant for its own teams, not for the whole process.
#pragma once

#include <sched.h>

#include <array>
#include <optional>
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

/// Keeps one thread on some cores, unless somebody else changes its affinity.
class thread_binding {
public:
  /// Moves the calling thread to `core`, and then lets it run on any of `near`. The kernel leaves
  /// it there unless that core is wanted, and threads that it starts are not confined to one.
  void move_to(int core, const std::vector<int>& near) noexcept;

private:
  /// What the thread had after the last move.
  std::optional<core_mask> mask_;
};

} // namespace quiesce::detail
