/* CUDA bodies from C99, between tasks on the CPU. */
#include "check.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <unistd.h>

enum { n = 1000 };

static int scale_on_gpu(const qs_view* data, const void* value, cudaStream_t stream) {
  cublasHandle_t handle = NULL;
  cudaStream_t bound = NULL;
  if (qs_cublas(&handle) != QS_OK || cublasGetStream(handle, &bound) != 0 || bound != stream)
    return 1;
  return cublasDscal(handle, (int)data[0].rows, value, data[0].first, 1);
}

static int copy_on_gpu(const qs_view* data, const void* value, cudaStream_t stream) {
  (void)value;
  return cudaMemcpyAsync(data[1].first, data[0].first, n * sizeof(double), cudaMemcpyDeviceToDevice,
                         stream);
}

static int refuse_on_gpu(const qs_view* data, const void* value, cudaStream_t stream) {
  (void)data, (void)value, (void)stream;
  return qs_fail("not on this GPU");
}

static int add_one(const qs_view* data, const void* value) {
  (void)value;
  for (size_t i = 0; i < data[0].rows; ++i) ((double*)data[0].first)[i] += 1;
  return 0;
}

static qs_runtime* rt;

static int double_and_add_one(void* x) {
  const double factor = 2;
  const qs_task scale = {
      .cuda = scale_on_gpu, QS_ACCESSES({QS_UPDATE, x}), QS_VALUE(factor), .flags = QS_REPEATABLE};
  const qs_task add = {
      .cpu = add_one, .cuda = refuse_on_gpu, QS_ACCESSES({QS_UPDATE, x}), .device = "cpu"};
  return qs_submit(rt, &scale, NULL) || qs_submit(rt, &add, NULL);
}

int main(void) {
  static double values[2][n];
  int gpus = 0;
  OK(qs_runtime_create(NULL, &rt));
  OK(qs_runtime_gpus(rt, &gpus));
  if (gpus == 0) return execl(QUIESCE_TEST_SKIP, "skip.sh", "gpu", (char*)NULL);

  qs_data* x = NULL;
  qs_data* y = NULL;
  qs_graph* step = NULL;
  for (int i = 0; i < n; ++i) values[0][i] = i;
  OK(qs_data_borrow(rt, QS_DOUBLE, values[0], n, 1, n, QS_NO_OWNER, &x));
  OK(qs_data_borrow(rt, QS_DOUBLE, values[1], n, 1, n, QS_NO_OWNER, &y));
  OK(double_and_add_one(x));
  OK(qs_record(rt, double_and_add_one, x, &step));
  for (int i = 0; i < 9; ++i) OK(qs_graph_submit(step, NULL));
  OK(qs_submit(rt, &(qs_task){.cuda = copy_on_gpu, QS_ACCESSES({QS_READ, x}, {QS_WRITE, y})},
               NULL));
  OK(qs_submit(rt, &(qs_task){.cpu = add_one, .cuda = refuse_on_gpu, .device = "cuda:0"}, NULL));
  FAILS(QS_TASK_FAILED, "not on this GPU", qs_wait(rt));
  OK(qs_graph_destroy(step));
  OK(qs_data_destroy(x));
  OK(qs_data_destroy(y));
  for (int i = 0; i < n; ++i) CHECK(values[1][i] == (1024 * i) + 1023);
  OK(qs_runtime_destroy(rt));
}
