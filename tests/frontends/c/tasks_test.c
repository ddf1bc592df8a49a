/* Runtimes, data, tasks, waits and graphs, from C99. */
#include "check.h"

#include <complex.h>
#include <pthread.h>
#include <stdint.h>

static qs_runtime* rt;

static int nothing(const qs_view* data, const void* value) {
  (void)data, (void)value;
  return 0;
}

static int return_value(const qs_view* data, const void* value) {
  (void)data;
  return *(const int*)value;
}

/* last = 3 last + the sum of the others + value. */
struct mixing {
  size_t count;
  uint64_t value;
};
static int mix(const qs_view* data, const void* value) {
  const struct mixing* const how = value;
  uint64_t* const last = data[how->count - 1].first;
  uint64_t sum = how->value;
  for (size_t i = 0; i + 1 < how->count; ++i) sum += *(const uint64_t*)data[i].first;
  *last = (3 * *last) + sum;
  return data[0].type != QS_INT64;
}

static qs_data* borrowed(qs_type type, void* first, size_t rows) {
  qs_data* x = NULL;
  OK(qs_data_borrow(rt, type, first, rows, 1, rows, QS_NO_OWNER, &x));
  return x;
}

static void random_tasks_give_the_sequential_result(void) {
  enum { count = 12 };
  uint64_t values[count] = {0};
  uint64_t expected[count] = {0};
  qs_data* const whole = borrowed(QS_INT64, values, count);
  qs_data* parts[count];
  for (size_t i = 0; i < count; ++i) OK(qs_data_part(whole, i, 0, 1, 1, &parts[i]));
  for (uint64_t step = 0; step < 3000; ++step) {
    const struct mixing how = {1 + (size_t)((next_random() + 1) * count / 2), step};
    const size_t first = (size_t)((next_random() + 1) * count);
    qs_access accesses[count];
    qs_view sequential[count];
    for (size_t k = 0; k < how.count; ++k) {
      const size_t i = (first + k) % count;
      accesses[k] = (qs_access){k + 1 < how.count ? QS_READ : QS_UPDATE, parts[i]};
      sequential[k] = (qs_view){.first = &expected[i]};
    }
    mix(sequential, &how);
    const qs_task task = {
        .cpu = mix, .accesses = accesses, .access_count = how.count, QS_VALUE(how)};
    OK(qs_submit(rt, &task, NULL));
  }
  for (size_t i = 0; i < count; ++i) OK(qs_data_destroy(parts[i]));
  OK(qs_data_destroy(whole));
  CHECK(memcmp(values, expected, sizeof values) == 0);
}

static int copy_value(const qs_view* data, const void* value) {
  memcpy(data[0].first, value, data[0].rows);
  return data[0].type != QS_BYTE;
}

static void a_value_of_any_size_is_copied_at_submission(void) {
  for (size_t size = 1; size < 70; ++size) {
    unsigned char value[70];
    unsigned char found[70] = {0};
    qs_promise* gate = NULL;
    qs_event* opened = NULL;
    qs_data* const x = borrowed(QS_BYTE, found, size);
    OK(qs_promise_create(rt, &gate, &opened));
    memset(value, (int)size, sizeof value);
    const qs_task task = {.cpu = copy_value,
                          QS_ACCESSES({QS_WRITE, x}),
                          .value = value,
                          .value_size = size,
                          .after = &opened,
                          .after_count = 1};
    OK(qs_submit(rt, &task, NULL));
    memset(value, 0, sizeof value);
    FAILS(QS_PENDING, "time was up", qs_wait_for(rt, 0));
    OK(qs_promise_complete(gate));
    OK(qs_data_destroy(x));
    CHECK(found[0] == size && found[size - 1] == size && found[size] == 0);
    OK(qs_promise_destroy(gate));
    OK(qs_event_destroy(opened));
  }
}

static int fold(const qs_view* data, const void* value) {
  const int n = *(const int*)value;
  float* const least = data[2].first;
  int32_t* const most = data[3].first;
  *(double complex*)data[0].first += (double)n * I;
  *(double*)data[1].first *= n;
  *least = (float)n < *least ? (float)n : *least;
  *most = n > *most ? n : *most;
  return 0;
}

static void reductions_fold_into_the_data(void) {
  double complex sum = 1;
  double product = 2;
  float least = 7;
  int32_t most = 7;
  qs_data* const x[] = {borrowed(QS_COMPLEX_DOUBLE, &sum, 1), borrowed(QS_DOUBLE, &product, 1),
                        borrowed(QS_FLOAT, &least, 1), borrowed(QS_INT32, &most, 1)};
  for (int n = 3; n <= 10; ++n) {
    const qs_task task = {
        .cpu = fold,
        QS_VALUE(n),
        QS_ACCESSES({QS_SUM, x[0]}, {QS_PRODUCT, x[1]}, {QS_MIN, x[2]}, {QS_MAX, x[3]})};
    OK(qs_submit(rt, &task, NULL));
  }
  FAILS(QS_USAGE_ERROR, "complex numbers have no least",
        qs_submit(rt, &(qs_task){.cpu = nothing, QS_ACCESSES({QS_MIN, x[0]})}, NULL));
  for (int i = 0; i < 4; ++i) OK(qs_data_destroy(x[i]));
  CHECK(sum == 1 + (52 * I) && product == 3628800 && least == 3 && most == 10);
}

static void a_block_keeps_its_leading_dimension(void) {
  const float memory[4 * 3] = {[1 + 4] = 5, [2 + 8] = 6};
  qs_data* whole = NULL;
  qs_data* block = NULL;
  qs_hold* hold = NULL;
  qs_view view;
  OK(qs_data_borrow_const(rt, QS_FLOAT, memory, 3, 3, 4, QS_NO_OWNER, &whole));
  OK(qs_data_part(whole, 1, 1, 2, 2, &block));
  FAILS(QS_USAGE_ERROR, "", qs_acquire(rt, QS_UPDATE, block, &view, &hold));
  OK(qs_acquire(rt, QS_READ, block, &view, &hold));
  const float* const first = view.first;
  CHECK(view.rows == 2 && view.columns == 2 && first[0] == 5 && first[1 + view.ld] == 6);
  OK(qs_release(hold));
  OK(qs_data_destroy(block));
  OK(qs_data_destroy(whole));
}

static int explain(const qs_view* data, const void* value) {
  (void)data;
  return qs_fail(value);
}

static void a_failure_names_its_line_and_spoils_what_it_writes(void) {
  int element = 0;
  const int code = 3;
  char expected[400];
  qs_data* const x = borrowed(QS_INT32, &element, 1);
  qs_event* failed = NULL;
  qs_event* later = NULL;
  qs_event* clean_up = NULL;
  const qs_task task = {.cpu = return_value, QS_ACCESSES({QS_UPDATE, x}), QS_VALUE(code)};
  snprintf(expected, sizeof expected, "%s:%d has returned 3", __FILE__, __LINE__ + 1);
  OK(qs_submit(rt, &task, &failed));
  OK(qs_submit(rt, &(qs_task){.cpu = nothing, QS_ACCESSES({QS_READ, x})}, &later));
  OK(qs_submit(rt, &(qs_task){.cpu = nothing, QS_ACCESSES({QS_READ, x}), .flags = QS_ALWAYS},
               &clean_up));
  FAILS(QS_TASK_FAILED, expected, qs_event_wait(later));
  FAILS(QS_TASK_FAILED, expected, qs_event_wait_for(failed, 60));
  OK(qs_event_wait(clean_up));
  FAILS(QS_TASK_FAILED, expected, qs_data_destroy(x));
  FAILS(QS_USAGE_ERROR, "has been destroyed", qs_data_destroy(x));
  OK(qs_event_destroy(failed));
  OK(qs_event_destroy(later));
  OK(qs_event_destroy(clean_up));

  OK(qs_submit(rt, &(qs_task){.cpu = explain, .value = "no %s mesh"}, NULL));
  FAILS(QS_TASK_FAILED, "has failed: no %s mesh", qs_wait(rt));
}

static int wait_for_own_group(const qs_view* data, const void* value) {
  (void)data;
  const qs_status status = qs_group_wait((qs_group*)value);
  return status == QS_DEADLOCK ? (int)status : 0;
}

static void a_deadlock_names_the_task_and_its_line(void) {
  char expected[400];
  qs_group* group = NULL;
  OK(qs_group_create(rt, &group));
  const qs_task task = {.name = "stuck", .cpu = wait_for_own_group, .value = group, .group = group};
  snprintf(expected, sizeof expected, "\"stuck\" (%s:%d)", __FILE__, __LINE__ + 1);
  OK(qs_submit(rt, &task, NULL));
  FAILS(QS_TASK_FAILED, expected, qs_group_wait(group));
  OK(qs_group_destroy(group));
}

static void a_dropped_promise_cancels_what_comes_after_it(void) {
  qs_promise* dropped = NULL;
  qs_event* awaited = NULL;
  OK(qs_promise_create(rt, &dropped, &awaited));
  OK(qs_submit(rt, &(qs_task){.cpu = nothing, .after = &awaited, .after_count = 1}, NULL));
  OK(qs_promise_destroy(dropped));
  FAILS(QS_CANCELLED, "promise", qs_wait(rt));
  OK(qs_event_destroy(awaited));
}

static void a_bad_handle_or_argument_is_refused(void) {
  int local = 0;
  qs_data* x = NULL;
  qs_data* successor = NULL;
  FAILS(QS_USAGE_ERROR, "a runtime is null", qs_wait(NULL));
  FAILS(QS_USAGE_ERROR, "never made", qs_wait((qs_runtime*)&local));
  FAILS(QS_USAGE_ERROR, "should be an event is a runtime", qs_event_wait((qs_event*)rt));
  FAILS(QS_USAGE_ERROR, "0 is no qs_type", qs_data_create(rt, 0, 1, 1, QS_NO_OWNER, &x));
  FAILS(QS_USAGE_ERROR, "new handle is null", qs_data_create(rt, QS_BYTE, 1, 1, QS_NO_OWNER, NULL));
  FAILS(QS_USAGE_ERROR, "", qs_data_borrow(rt, QS_BYTE, NULL, 1, 1, 1, QS_NO_OWNER, &x));
  CHECK(x == NULL);
  OK(qs_data_create(rt, QS_BYTE, 1, 1, QS_NO_OWNER, &x));
  OK(qs_data_name(x, "unwritten"));
  const struct {
    qs_task task;
    const char* words;
  } refused[] = {{{QS_ACCESSES({QS_WRITE, x})}, "needs a body"},
                 {{.cpu = nothing, QS_ACCESSES({QS_READ, x})}, "unwritten"},
                 {{.cpu = nothing, QS_ACCESSES({0, x})}, "0 is no qs_mode"},
                 {{.cpu = nothing, QS_ACCESSES({QS_SUM, x})}, "bytes cannot be reduced"},
                 {{.cpu = nothing, QS_ACCESSES({QS_WRITE, NULL})}, "data is null"},
                 {{.cpu = nothing, .access_count = 1}, "accesses is null"},
                 {{.cpu = nothing, .value_size = 1}, "value is null"},
                 {{.cpu = nothing, .rank = 1}, "QS_ON_RANK"},
                 {{.cpu = nothing, .flags = 64}, "flags"},
                 {{.cpu = nothing, .device = "tpu"}, "tpu"}};
  for (size_t i = 0; i < sizeof refused / sizeof *refused; ++i)
    FAILS(QS_USAGE_ERROR, refused[i].words, qs_submit(rt, &refused[i].task, NULL));
  struct cublasContext* handle = NULL;
  FAILS(QS_USAGE_ERROR, "only a CUDA body", qs_cublas(&handle));
  OK(qs_data_destroy(x));
  OK(qs_data_create(rt, QS_BYTE, 1, 1, QS_NO_OWNER, &successor));
  FAILS(QS_USAGE_ERROR, "has been destroyed", qs_data_name(x, "its slot has been filled again"));
  OK(qs_data_destroy(successor));

  qs_runtime* other = NULL;
  FAILS(QS_USAGE_ERROR, "threads", qs_runtime_create(&(qs_options){.threads = -1}, &other));
}

static int record_step(void* x) {
  const struct mixing how = {1, 1};
  return qs_submit(rt, &(qs_task){.cpu = mix, QS_ACCESSES({QS_UPDATE, x}), QS_VALUE(how)}, NULL);
}

static void a_graph_runs_each_time_that_it_is_submitted(void) {
  uint64_t value = 0;
  qs_data* const x = borrowed(QS_INT64, &value, 1);
  qs_graph* graph = NULL;
  FAILS(QS_TASK_FAILED, "data is null", qs_record(rt, record_step, NULL, &graph));
  OK(qs_record(rt, record_step, x, &graph));
  for (int i = 0; i < 5; ++i) OK(qs_graph_submit(graph, NULL));
  OK(qs_graph_destroy(graph));
  OK(qs_data_destroy(x));
  CHECK(value == 1 + 3 + 9 + 27 + 81);
}

struct descent {
  qs_runtime* rt;
  int* reached;
};
static int descend(const qs_view* data, const void* value) {
  (void)data;
  const struct descent own = *(const struct descent*)value;
  return ++*own.reached == 2000
             ? 0
             : qs_submit(own.rt, &(qs_task){.cpu = descend, QS_VALUE(own)}, NULL);
}

static void tasks_may_use_a_runtime_while_it_is_being_destroyed(void) {
  int reached = 0;
  struct descent start = {NULL, &reached};
  OK(qs_runtime_create(&(qs_options){.threads = 2, .devices = "cpu"}, &start.rt));
  OK(qs_submit(start.rt, &(qs_task){.cpu = descend, QS_VALUE(start)}, NULL));
  OK(qs_runtime_destroy(start.rt));
  CHECK(reached == 2000);
  FAILS(QS_USAGE_ERROR, "has been destroyed", qs_wait(start.rt));
}

static void* churn(void* name) {
  enum { count = 3000 };
  qs_event* events[count];
  for (int i = 0; i < count; ++i) OK(qs_submit(rt, &(qs_task){.cpu = nothing}, &events[i]));
  for (int i = 0; i < count; ++i) {
    qs_fail(name);
    OK(qs_event_wait(events[i]));
    OK(qs_event_destroy(events[i]));
    CHECK(strcmp(qs_message(), name) == 0);
  }
  return NULL;
}

static void threads_have_their_own_messages_and_share_the_handles(void) {
  char* const names[] = {"one", "two", "three"};
  pthread_t threads[3];
  for (int i = 0; i < 3; ++i) CHECK(pthread_create(&threads[i], NULL, churn, names[i]) == 0);
  for (int i = 0; i < 3; ++i) pthread_join(threads[i], NULL);
}

int main(void) {
  int threads = 0;
  OK(qs_runtime_create(&(qs_options){.threads = 3, .devices = "cpu"}, &rt));
  OK(qs_runtime_size(rt, &threads, NULL, NULL));
  CHECK(threads == 3);
  random_tasks_give_the_sequential_result();
  a_value_of_any_size_is_copied_at_submission();
  reductions_fold_into_the_data();
  a_block_keeps_its_leading_dimension();
  a_failure_names_its_line_and_spoils_what_it_writes();
  a_deadlock_names_the_task_and_its_line();
  a_dropped_promise_cancels_what_comes_after_it();
  a_bad_handle_or_argument_is_refused();
  a_graph_runs_each_time_that_it_is_submitted();
  tasks_may_use_a_runtime_while_it_is_being_destroyed();
  threads_have_their_own_messages_and_share_the_handles();
  OK(qs_wait(rt));
  OK(qs_runtime_destroy(rt));
}
