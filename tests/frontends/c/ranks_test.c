/* Owned data and a ScaLAPACK array from C99, after a plain MPI_Init. */
#include "check.h"

#include <mpi.h>

#include <math.h>

static int add_rank(const qs_view* data, const void* value) {
  int rank = 0;
  const qs_status status = qs_runtime_size(value, NULL, &rank, NULL);
  *(int*)data[0].first += 1 << rank;
  return status;
}

static int fail(const qs_view* data, const void* value) {
  (void)data;
  return qs_fail(value);
}

static void tasks_run_on_their_ranks(qs_runtime* rt, int ranks) {
  int sum = 0;
  qs_data* x = NULL;
  qs_hold* hold = NULL;
  qs_view view;
  OK(qs_data_borrow(rt, QS_INT32, &sum, 1, 1, 1, ranks - 1, &x));
  for (int rank = 0; rank < ranks; ++rank) {
    const qs_task task = {
        .cpu = add_rank, QS_ACCESSES({QS_SUM, x}), .value = rt, .rank = rank, .flags = QS_ON_RANK};
    OK(qs_submit(rt, &task, NULL));
  }
  OK(qs_acquire(rt, QS_READ, x, &view, &hold));
  CHECK(*(const int*)view.first == (1 << ranks) - 1);
  OK(qs_release(hold));
  OK(qs_data_destroy(x));
  OK(qs_submit(rt, &(qs_task){.cpu = fail, .value = "far away", .rank = 1, .flags = QS_ON_RANK},
               NULL));
  FAILS(QS_TASK_FAILED, "far away", qs_wait(rt));
}

/* The matrix of min(i, j), counted from 1, has a Cholesky factor of ones. */
static void a_scalapack_array_is_factorised_in_place(qs_runtime* rt, int rank) {
  enum { n = 21, height = 4, width = 3 };
  static double share[n * n];
  static double whole[n * n];
  qs_grid* grid = NULL;
  qs_matrix* a = NULL;
  qs_view local = {.first = share, .ld = n, .type = QS_DOUBLE};
  int rows = 0, columns = 0, row = 0, column = 0;
  OK(qs_grid_create(rt, 2, 'C', &grid));
  OK(qs_grid_place(grid, &rows, &columns, &row, &column));
  CHECK(rows == 2 && row + (2 * column) == rank);
  OK(qs_grid_share(grid, n, n, height, width, &local.rows, &local.columns));
  for (int j = 0; j < (int)local.columns; ++j) {
    for (int i = 0; i < (int)local.rows; ++i) {
      const int down = (((i / height * rows) + row) * height) + (i % height);
      const int across = (((j / width * columns) + column) * width) + (j % width);
      share[i + (j * n)] = 1 + (down < across ? down : across);
    }
  }
  OK(qs_matrix_borrow_share(rt, grid, n, n, height, width, &local, &a));
  OK(qs_potrf(rt, 'L', a, NULL));
  const qs_view all = {whole, n, n, n, QS_DOUBLE};
  OK(qs_gather(rt, a, rank == 1 ? &all : NULL, 1));
  OK(qs_wait(rt));
  for (int k = 0; k < n * n && rank == 1; ++k)
    CHECK(fabs(whole[k] - (k % n >= k / n ? 1 : 1 + (k % n))) < 1e-12);
  OK(qs_matrix_destroy(a));
  OK(qs_grid_destroy(grid));
}

int main(void) {
  qs_runtime* rt = NULL;
  int rank = 0, ranks = 0, in_world = 0;
  FAILS(QS_USAGE_ERROR, "before MPI_Init",
        qs_runtime_create(&(qs_options){.cluster = qs_mpi_over_fortran(0)}, &rt));
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &in_world);
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -in_world, &reversed);
  OK(qs_runtime_create(
      &(qs_options){.threads = 1, .devices = "cpu", .cluster = qs_mpi_over(reversed)}, &rt));
  OK(qs_runtime_size(rt, NULL, &rank, &ranks));
  CHECK(ranks == 4 && rank == 3 - in_world);
  tasks_run_on_their_ranks(rt, ranks);
  a_scalapack_array_is_factorised_in_place(rt, rank);
  OK(qs_runtime_destroy(rt));
  MPI_Comm_free(&reversed);
  MPI_Finalize();
}
