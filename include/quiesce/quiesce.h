/* Quiesce for C99. docs/c.md is its manual. Link to quiesce::c, and for a cluster to quiesce::mpi.

   A call that can fail returns a status, and `qs_message` then gives the cause. Results come last,
   and are set only on success. Handles are checked: one that is null, destroyed or of another kind
   is a QS_USAGE_ERROR. Call a function that ends in `_at` without that ending and without its first
   two arguments; a macro passes the caller's file and line, for reports. */
#ifndef QUIESCE_QUIESCE_H
#define QUIESCE_QUIESCE_H

/* NOLINTBEGIN(modernize-use-using) */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define QS_WHERE const char *file, int line
#define QS_CALL(function, ...) function##_at(__FILE__, __LINE__, __VA_ARGS__)

/* ---- Errors ---- */

typedef enum qs_status {
  QS_OK,
  /* A broken rule of the API. The call has changed nothing. */
  QS_USAGE_ERROR,
  QS_DEADLOCK,
  QS_OUT_OF_MEMORY,
  QS_DEVICE_ERROR,
  QS_CANCELLED,
  /* The ranks did not submit or wait alike. */
  QS_DIVERGED,
  /* A body did not return 0. */
  QS_TASK_FAILED,
  QS_NOT_POSITIVE_DEFINITE,
  QS_SINGULAR,
  QS_NOT_FINITE,
  QS_NO_CONVERGENCE,
  /* The time was up before the wait had ended. The tasks go on. */
  QS_PENDING,
  QS_OTHER_ERROR
} qs_status;

/* Of the last call that failed on this thread. It is valid until the next one fails. */
const char* qs_message(void);
/* After QS_NOT_POSITIVE_DEFINITE or QS_SINGULAR, the column, like LAPACK's `info`; otherwise 0. */
size_t qs_info(void);
/* For a body: `return qs_fail("why")` fails its task with that message. */
qs_status qs_fail(const char* message);

/* ---- Runtimes ---- */

typedef struct qs_runtime qs_runtime;

/* The ranks that a runtime spans. All zero, it is this process alone. */
typedef struct qs_cluster {
  void (*make)(void* cluster, int communicator);
  int communicator;
} qs_cluster;

/* These two are in quiesce::mpi. The first starts MPI if the program has not. */
qs_cluster qs_mpi_world(void);
qs_cluster qs_mpi_over_fortran(int communicator);
#define qs_mpi_over(communicator) qs_mpi_over_fortran((int)MPI_Comm_c2f(communicator))

/* A field that is zero or null leaves the choice to its environment variable. */
typedef struct qs_options {
  int threads;
  /* Such as "cpu" or "cpu,cuda:0". */
  const char* devices;
  const char* trace;
  qs_cluster cluster;
} qs_options;

/* `options` may be null. On a cluster, these two are collective. */
qs_status qs_runtime_create_at(QS_WHERE, const qs_options* options, qs_runtime** made);
/* Finishes the pending tasks, and prints the errors that no wait has returned. */
qs_status qs_runtime_destroy(qs_runtime* runtime);
/* Any of the results may be null. */
qs_status qs_runtime_size(const qs_runtime* runtime, int* threads, int* rank, int* ranks);
/* Counts the CUDA devices that it has, and so starts their driver. */
qs_status qs_runtime_gpus(const qs_runtime* runtime, int* count);

#define qs_runtime_create(...) QS_CALL(qs_runtime_create, __VA_ARGS__)

/* ---- Data ---- */

typedef struct qs_data qs_data;
/* The program's own access to data, from `qs_acquire`. */
typedef struct qs_hold qs_hold;

/* Keep any other type as bytes. */
typedef enum qs_type {
  QS_BYTE = 1,
  QS_INT32,
  QS_INT64,
  QS_FLOAT,
  QS_DOUBLE,
  QS_COMPLEX_FLOAT,
  QS_COMPLEX_DOUBLE
} qs_type;

typedef enum qs_mode {
  QS_READ = 1,
  /* The body sets every element, and does not need the old ones. */
  QS_WRITE,
  QS_UPDATE,
  /* An update, in any order among the tasks that commute on the data. */
  QS_COMMUTE,
  /* Reductions. The body folds its results into a private copy. */
  QS_SUM,
  QS_PRODUCT,
  QS_MIN,
  QS_MAX
} qs_mode;

/* Column-major: element (i, j) is number `i + j * ld`. A vector is one column. */
typedef struct qs_view {
  void* first;
  size_t rows;
  size_t columns;
  size_t ld;
  qs_type type;
} qs_view;

/* As an owner: each rank has data of its own. It is also for a runtime without a cluster. */
#define QS_NO_OWNER (-1)

/* Data that the runtime stores. It cannot be read until a task has written it. */
qs_status qs_data_create_at(QS_WHERE, qs_runtime* runtime, qs_type type, size_t rows,
                            size_t columns, int owner, qs_data** made);
/* Data in the program's memory. Leave that alone until the handle is destroyed. */
qs_status qs_data_borrow_at(QS_WHERE, qs_runtime* runtime, qs_type type, void* first, size_t rows,
                            size_t columns, size_t ld, int owner, qs_data** made);
/* The same, but it can only be read. */
qs_status qs_data_borrow_const_at(QS_WHERE, qs_runtime* runtime, qs_type type, const void* first,
                                  size_t rows, size_t columns, size_t ld, int owner,
                                  qs_data** made);
/* A block that shares the elements of `whole`. Rows and columns are counted from 0. */
qs_status qs_data_part_at(QS_WHERE, const qs_data* whole, size_t row, size_t column, size_t rows,
                          size_t columns, qs_data** made);
/* What errors and reports call it. */
qs_status qs_data_name(qs_data* data, const char* name);
/* Pending tasks keep the data. For borrowed data this waits for them, leaves the result in the
   memory, and returns the error that spoilt it, if any. The handle is gone unless the status is
   QS_DEADLOCK. */
qs_status qs_data_destroy_at(QS_WHERE, qs_data* data);

/* Waits for the earlier tasks that conflict, and gives the data in host memory. Later ones wait
   until `qs_release`. The mode is QS_READ, QS_WRITE or QS_UPDATE. For data that has an owner, it
   is collective. */
qs_status qs_acquire_at(QS_WHERE, qs_runtime* runtime, qs_mode mode, qs_data* data, qs_view* view,
                        qs_hold** hold);
qs_status qs_release(qs_hold* hold);

#define qs_data_create(...) QS_CALL(qs_data_create, __VA_ARGS__)
#define qs_data_borrow(...) QS_CALL(qs_data_borrow, __VA_ARGS__)
#define qs_data_borrow_const(...) QS_CALL(qs_data_borrow_const, __VA_ARGS__)
#define qs_data_part(...) QS_CALL(qs_data_part, __VA_ARGS__)
#define qs_data_destroy(...) QS_CALL(qs_data_destroy, __VA_ARGS__)
#define qs_acquire(...) QS_CALL(qs_acquire, __VA_ARGS__)

/* ---- Tasks ---- */

typedef struct qs_event qs_event;
typedef struct qs_group qs_group;
/* NOLINTBEGIN(readability-identifier-naming): behind cudaStream_t and the libraries' handles. */
struct CUstream_st;
struct cublasContext;
struct cusolverDnContext;
/* NOLINTEND(readability-identifier-naming) */

/* A body gets a view for each access, in order, and the task's value. It returns 0, or anything
   else to fail. */
typedef int qs_cpu_body(const qs_view* data, const void* value);
/* The views are in the GPU's memory. It enqueues its work on `stream`, and does not wait. */
typedef int qs_cuda_body(const qs_view* data, const void* value, struct CUstream_st* stream);

typedef struct qs_access {
  qs_mode mode;
  qs_data* data;
} qs_access;

/* All but the last mean what the C++ builder's settings of these names do. */
enum {
  QS_ALWAYS = 1,
  QS_BRIEF = 2,
  QS_BRIEF_LAUNCH = 4,
  QS_REPEATABLE = 8,
  QS_UNNESTED = 16,
  /* The task runs on `rank`, whoever owns its data. */
  QS_ON_RANK = 32
};

/* It needs a body, and the other fields may be zero. It is not needed after `qs_submit`. */
typedef struct qs_task {
  const char* name;
  qs_cpu_body* cpu;
  qs_cuda_body* cuda;
  const qs_access* accesses;
  size_t access_count;
  /* So many bytes are copied for the body. If that is 0, it gets the pointer itself. */
  const void* value;
  size_t value_size;
  qs_event* const* after;
  size_t after_count;
  qs_group* group;
  /* Pins it to "cpu", to "cuda", or to one device such as "cuda:0". */
  const char* device;
  double flops;
  int priority;
  int rank;
  unsigned flags;
} qs_task;

/* Among the initialisers of a task: QS_ACCESSES({QS_READ, x}, {QS_UPDATE, y}), QS_VALUE(factor). */
#define QS_ACCESSES(...)                                                                           \
  .accesses = (const qs_access[]){__VA_ARGS__},                                                    \
  .access_count = sizeof((const qs_access[]){__VA_ARGS__}) / sizeof(qs_access)
#define QS_VALUE(variable) .value = (const void*)&(variable), .value_size = sizeof(variable)

/* It waits for no task. Wherever a call takes `done`, that may be null; otherwise destroy the event
   that it gets. */
qs_status qs_submit_at(QS_WHERE, qs_runtime* runtime, const qs_task* task, qs_event** done);
/* In a CUDA body: a handle that is bound to its stream. */
qs_status qs_cublas(struct cublasContext** handle);
qs_status qs_cusolver(struct cusolverDnContext** handle);

#define qs_submit(...) QS_CALL(qs_submit, __VA_ARGS__)

/* ---- Waits ---- */

typedef struct qs_promise qs_promise;

/* For all tasks so far. It returns the first of their errors that nobody has seen. On a cluster it
   is collective. */
qs_status qs_wait_at(QS_WHERE, qs_runtime* runtime);
/* The same for this rank alone, but for so many seconds at most. */
qs_status qs_wait_for_at(QS_WHERE, qs_runtime* runtime, double seconds);
/* These return the task's error, or the one that cancelled it, every time. */
qs_status qs_event_wait_at(QS_WHERE, const qs_event* event);
qs_status qs_event_wait_for_at(QS_WHERE, const qs_event* event, double seconds);
qs_status qs_event_destroy(qs_event* event);

qs_status qs_group_create_at(QS_WHERE, qs_runtime* runtime, qs_group** made);
qs_status qs_group_wait_at(QS_WHERE, qs_group* group);
/* Cancels its tasks that have not started. */
qs_status qs_group_cancel_at(QS_WHERE, qs_group* group);
/* Waits for its tasks. Their errors pass to the runtime. */
qs_status qs_group_destroy(qs_group* group);

/* An event that the program ends. Destroying the promise before that cancels what comes after. */
qs_status qs_promise_create_at(QS_WHERE, qs_runtime* runtime, qs_promise** made, qs_event** done);
qs_status qs_promise_complete(qs_promise* promise);
qs_status qs_promise_destroy(qs_promise* promise);

#define qs_wait(...) QS_CALL(qs_wait, __VA_ARGS__)
#define qs_wait_for(...) QS_CALL(qs_wait_for, __VA_ARGS__)
#define qs_event_wait(...) QS_CALL(qs_event_wait, __VA_ARGS__)
#define qs_event_wait_for(...) QS_CALL(qs_event_wait_for, __VA_ARGS__)
#define qs_group_create(...) QS_CALL(qs_group_create, __VA_ARGS__)
#define qs_group_wait(...) QS_CALL(qs_group_wait, __VA_ARGS__)
#define qs_group_cancel(...) QS_CALL(qs_group_cancel, __VA_ARGS__)
#define qs_promise_create(...) QS_CALL(qs_promise_create, __VA_ARGS__)

/* ---- Record and replay ---- */

typedef struct qs_graph qs_graph;

/* Calls `submit_tasks(argument)`, and keeps what that submits instead of running it. If it does not
   return 0, there is no graph. */
qs_status qs_record_at(QS_WHERE, qs_runtime* runtime, int (*submit_tasks)(void* argument),
                       void* argument, qs_graph** made);
/* Acts as submitting the tasks again. */
qs_status qs_graph_submit_at(QS_WHERE, const qs_graph* graph, qs_event** done);
qs_status qs_graph_destroy(qs_graph* graph);

#define qs_record(...) QS_CALL(qs_record, __VA_ARGS__)
#define qs_graph_submit(...) QS_CALL(qs_graph_submit, __VA_ARGS__)

/* For bindings to other languages: a copy of a file's name that lasts as long as the process. */
const char* qs_lasting_name(const char* name, size_t length);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-use-using) */

#include <quiesce/linalg.h>

#endif
