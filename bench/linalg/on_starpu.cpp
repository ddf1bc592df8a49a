// Tiles are registered where they lie, as ours are borrowed, and each task is one call of BLAS.
#include "on_starpu.hpp"

#include "frontends/linalg/cpu/lapacke.hpp"

#include <starpu.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

namespace quiesce::bench {
namespace {

/// When it goes, it waits for the tasks that use it.
class tiled_matrix {
public:
  tiled_matrix(matrix_view<double> a, std::size_t height, std::size_t width)
      : down((a.rows() + height - 1) / height), across((a.columns() + width - 1) / width) {
    for (std::size_t j = 0; j < a.columns(); j += width) {
      for (std::size_t i = 0; i < a.rows(); i += height) {
        starpu_matrix_data_register(&tiles_.emplace_back(), STARPU_MAIN_RAM,
                                    reinterpret_cast<std::uintptr_t>(&a(i, j)), a.ld(),
                                    std::min(height, a.rows() - i),
                                    std::min(width, a.columns() - j), sizeof(double));
      }
    }
  }
  tiled_matrix(const tiled_matrix&) = delete;
  ~tiled_matrix() { std::ranges::for_each(tiles_, starpu_data_unregister); }

  starpu_data_handle_t operator()(std::size_t i, std::size_t j) const {
    return tiles_[i + (j * down)];
  }

  const std::size_t down;
  const std::size_t across;

private:
  std::vector<starpu_data_handle_t> tiles_;
};

struct tile {
  explicit tile(void* buffer) : tile(*static_cast<starpu_matrix_interface*>(buffer)) {}
  explicit tile(const starpu_matrix_interface& given)
      : data(reinterpret_cast<double*>(given.ptr)), // NOLINT(performance-no-int-to-ptr)
        rows(static_cast<int>(given.nx)), columns(static_cast<int>(given.ny)),
        ld(static_cast<int>(given.ld)) {}

  double* data;
  int rows;
  int columns;
  int ld;
};

template <CBLAS_TRANSPOSE OpB, int Alpha, int Beta> void gemm(void** buffers, void*) {
  const tile a(buffers[0]);
  const tile b(buffers[1]);
  const tile c(buffers[2]);
  cblas_dgemm(CblasColMajor, CblasNoTrans, OpB, c.rows, c.columns, a.columns, Alpha, a.data, a.ld,
              b.data, b.ld, Beta, c.data, c.ld);
}

void syrk(void** buffers, void*) {
  const tile a(buffers[0]);
  const tile c(buffers[1]);
  cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, c.rows, a.columns, -1, a.data, a.ld, 1,
              c.data, c.ld);
}

void trsm(void** buffers, void*) {
  const tile a(buffers[0]);
  const tile b(buffers[1]);
  cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, b.rows, b.columns, 1,
              a.data, a.ld, b.data, b.ld);
}

void potrf(void** buffers, void*) {
  const tile a(buffers[0]);
  LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', a.rows, a.data, a.ld);
}

/// The task updates the last of `tiles` and reads the others.
template <starpu_cpu_func_t Body, class... Tiles>
void submit(std::size_t priority, Tiles... tiles) {
  static starpu_codelet codelet = [] {
    starpu_codelet made{};
    starpu_codelet_init(&made);
    made.cpu_funcs[0] = Body;
    made.nbuffers = sizeof...(Tiles);
    std::fill_n(made.modes, made.nbuffers, STARPU_R);
    made.modes[made.nbuffers - 1] = STARPU_RW;
    return made;
  }();
  starpu_task* const task = starpu_task_create();
  task->cl = &codelet;
  task->priority = static_cast<int>(priority);
  std::ranges::copy(std::initializer_list{tiles...}, task->handles);
  if (starpu_task_submit(task) != 0) throw std::runtime_error("StarPU refused a task");
}

void start(const char* scheduler, int threads) {
  setenv("STARPU_SILENT", "1", 0);
  starpu_conf settings{};
  starpu_conf_init(&settings);
  settings.sched_policy_name = scheduler;
  settings.ncpus = threads;
  settings.ncuda = 0;
  settings.nopencl = 0;
  // Without these, `prio` has eleven levels.
  settings.global_sched_ctx_min_priority = 0;
  settings.global_sched_ctx_max_priority = 1023;
  if (starpu_init(&settings) != 0) throw std::runtime_error("StarPU did not start");
}

/// As much of the priority as StarPU has levels for.
std::size_t level(std::size_t priority, std::size_t highest) {
  const auto levels = static_cast<std::size_t>(starpu_sched_get_max_priority());
  return highest <= levels ? priority : priority * levels / highest;
}

// The order of submission and the priorities of both routines are Quiesce's on a CPU.
void dgemm(matrix_view<double> whole_a, matrix_view<double> whole_b, matrix_view<double> whole_c,
           std::size_t tile_m, std::size_t tile_n, std::size_t tile_k) {
  const tiled_matrix a(whole_a, tile_m, tile_k);
  const tiled_matrix b(whole_b, tile_k, tile_n);
  const tiled_matrix c(whole_c, tile_m, tile_n);
  for (std::size_t k = 0; k < a.across; ++k) {
    const std::size_t priority = level(a.across - 1 - k, a.across);
    for (std::size_t j = 0; j < c.across; ++j) {
      for (std::size_t i = 0; i < c.down; ++i) {
        if (k == 0) {
          submit<gemm<CblasNoTrans, 1, 0>>(priority, a(i, k), b(k, j), c(i, j));
        } else {
          submit<gemm<CblasNoTrans, 1, 1>>(priority, a(i, k), b(k, j), c(i, j));
        }
      }
    }
  }
  starpu_task_wait_for_all();
}

void dpotrf(matrix_view<double> whole, std::size_t side) {
  const tiled_matrix a(whole, side, side);
  const auto priority = [&](std::size_t j, std::size_t k, std::size_t bonus) {
    return level((2 * ((3 * a.down) - j - (2 * k))) + bonus, (6 * a.down) + 1);
  };
  for (std::size_t k = 0; k < a.down; ++k) {
    submit<potrf>(priority(k, k, 1), a(k, k));
    for (std::size_t i = k + 1; i < a.down; ++i) submit<trsm>(priority(k, k, 1), a(k, k), a(i, k));
    for (std::size_t j = k + 1; j < a.down; ++j) {
      submit<syrk>(priority(j, j, 1 + (2 * (j - k))), a(j, k), a(j, j));
      for (std::size_t i = j + 1; i < a.down; ++i) {
        submit<gemm<CblasTrans, -1, 1>>(priority(j, k, 0), a(i, k), a(j, k), a(i, j));
      }
    }
  }
  starpu_task_wait_for_all();
}

} // namespace

const starpu_routines quiesce_starpu_routines{start, starpu_shutdown, dgemm, dpotrf};

} // namespace quiesce::bench
