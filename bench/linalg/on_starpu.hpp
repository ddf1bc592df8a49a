// The same tile algorithms on StarPU. They are in a module of their own, loaded on first use, so
// that the benchmark starts on a machine without StarPU and the many libraries that it needs.
#pragma once

#include <quiesce/views.hpp>

#include <cstddef>

namespace quiesce::bench {

/// The caller makes BLAS single-threaded. The workers spin from `start` until `stop`.
struct starpu_routines {
  void (*start)(const char* scheduler, int threads);
  void (*stop)();
  /// C = A B. The tiles of A are `tile_m` x `tile_k`, and those of B `tile_k` x `tile_n`.
  void (*dgemm)(matrix_view<double> a, matrix_view<double> b, matrix_view<double> c,
                std::size_t tile_m, std::size_t tile_n, std::size_t tile_k);
  /// In the lower triangle.
  void (*dpotrf)(matrix_view<double> a, std::size_t tile);
};

extern "C" [[gnu::visibility("default")]] const starpu_routines quiesce_starpu_routines;

} // namespace quiesce::bench
