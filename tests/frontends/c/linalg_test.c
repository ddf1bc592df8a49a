/* Each routine from C99, beside BLAS and LAPACK. Complex numbers tell the most of them apart. */
#include "check.h"

#include <cblas.h>
#include <lapacke.h>

#include <complex.h>
#include <math.h>

enum { n = 13, tile = 4, size = n * n };
typedef double complex scalar;

static qs_runtime* rt;
/* Ours and theirs. Before each routine they are equal, and A is positive definite. */
static scalar ours[3][size], theirs[3][size];
static qs_matrix* a;
static qs_matrix* b;
static qs_matrix* c;
static const scalar alpha = 0.5 - (2 * I), beta = 3 + I;

static qs_matrix* lent(qs_type type, void* first, size_t columns) {
  qs_matrix* made = NULL;
  OK(qs_matrix_borrow(rt, type, first, n, columns, n, tile, &made));
  return made;
}

static void start(void) {
  for (int k = 0; k < 3; ++k) {
    for (int i = 0; i < size; ++i) theirs[k][i] = next_random() + (next_random() * I);
    for (int i = 0; i < size; i += n + 1) theirs[k][i] = creal(theirs[k][i]) + (k < 2 ? 2 * n : 0);
  }
  memcpy(ours, theirs, sizeof ours);
  a = lent(QS_COMPLEX_DOUBLE, ours[0], n);
  b = lent(QS_COMPLEX_DOUBLE, ours[1], n);
  c = lent(QS_COMPLEX_DOUBLE, ours[2], n);
}

static void finish(void) {
  OK(qs_matrix_destroy(a));
  OK(qs_matrix_destroy(b));
  OK(qs_matrix_destroy(c));
}

static int agree(int k) {
  for (int i = 0; i < size; ++i) {
    if (!(cabs(ours[k][i] - theirs[k][i]) < 1e-10)) return 0;
  }
  return 1;
}

#define A theirs[0], n
#define B theirs[1], n
#define C theirs[2], n
#define SAME(call, reference)                                                                      \
  (start(), OK(call), (void)(reference), finish(), CHECK(agree(0) && agree(1) && agree(2)))

static const enum CBLAS_ORDER by_columns = CblasColMajor;

static void products(void) {
  SAME(qs_gemm(rt, 'c', 'T', alpha, a, b, beta, c, NULL),
       cblas_zgemm(by_columns, CblasConjTrans, CblasTrans, n, n, n, &alpha, A, B, &beta, C));
  SAME(qs_symm(rt, 'R', 'L', alpha, a, b, beta, c, NULL),
       cblas_zsymm(by_columns, CblasRight, CblasLower, n, n, &alpha, A, B, &beta, C));
  SAME(qs_hemm(rt, 'L', 'U', alpha, a, b, beta, c, NULL),
       cblas_zhemm(by_columns, CblasLeft, CblasUpper, n, n, &alpha, A, B, &beta, C));
  SAME(qs_syrk(rt, 'L', 'T', alpha, a, beta, c, NULL),
       cblas_zsyrk(by_columns, CblasLower, CblasTrans, n, n, &alpha, A, &beta, C));
  SAME(qs_herk(rt, 'U', 'N', 2, a, 3, c, NULL),
       cblas_zherk(by_columns, CblasUpper, CblasNoTrans, n, n, 2, A, 3, C));
  SAME(qs_syr2k(rt, 'U', 'N', alpha, a, b, beta, c, NULL),
       cblas_zsyr2k(by_columns, CblasUpper, CblasNoTrans, n, n, &alpha, A, B, &beta, C));
  SAME(qs_her2k(rt, 'L', 'C', alpha, a, b, 3, c, NULL),
       cblas_zher2k(by_columns, CblasLower, CblasConjTrans, n, n, &alpha, A, B, 3, C));
  SAME(qs_trmm(rt, 'R', 'U', 'C', 'U', alpha, a, b, NULL),
       cblas_ztrmm(by_columns, CblasRight, CblasUpper, CblasConjTrans, CblasUnit, n, n, &alpha, A,
                   B));
  SAME(
      qs_trsm(rt, 'L', 'L', 'T', 'N', alpha, a, b, NULL),
      cblas_ztrsm(by_columns, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, n, n, &alpha, A, B));
  SAME(qs_add(rt, 'N', alpha, a, 1, b, NULL),
       cblas_zaxpy(size, &alpha, theirs[0], 1, theirs[1], 1));
  SAME(qs_copy(rt, 'N', a, b, NULL), cblas_zcopy(size, theirs[0], 1, theirs[1], 1));
  SAME(qs_fill(rt, alpha, b, NULL), LAPACKE_zlaset(by_columns, 'A', n, n, alpha, alpha, B));
}

static void factorisations(void) {
  int ipiv[2][n];
  scalar tau[2][n];
  SAME(qs_posv(rt, 'U', a, b, NULL), LAPACKE_zposv(by_columns, 'U', n, n, A, B));
  SAME(qs_potrf(rt, 'L', a, NULL), LAPACKE_zpotrf(by_columns, 'L', n, A));
  SAME(qs_potrs(rt, 'L', a, b, NULL), LAPACKE_zpotrs(by_columns, 'L', n, n, A, B));
  SAME(qs_potri(rt, 'U', a, NULL), LAPACKE_zpotri(by_columns, 'U', n, A));
  SAME(qs_lauum(rt, 'L', a, NULL), LAPACKE_zlauum(by_columns, 'L', n, A));
  SAME(qs_trtri(rt, 'U', 'N', a, NULL), LAPACKE_ztrtri(by_columns, 'U', 'N', n, A));
  SAME(qs_gesv(rt, c, b, NULL) || qs_matrix_pivots(rt, c, ipiv[0], n),
       LAPACKE_zgesv(by_columns, n, n, C, ipiv[1], B));
  CHECK(memcmp(ipiv[0], ipiv[1], sizeof ipiv[0]) == 0);
  SAME(qs_getrf(rt, c, NULL) || qs_getrs(rt, 'C', c, b, NULL) || qs_getri(rt, c, NULL),
       LAPACKE_zgetrf(by_columns, n, n, C, ipiv[1]) ||
           LAPACKE_zgetrs(by_columns, 'C', n, n, C, ipiv[1], B) ||
           LAPACKE_zgetri(by_columns, n, C, ipiv[1]));
  SAME(qs_geqrf(rt, a, NULL) || qs_unmqr(rt, 'R', 'C', a, b, NULL) || qs_ungqr(rt, a, c, NULL) ||
           qs_matrix_tau(rt, a, tau[0], n),
       LAPACKE_zgeqrf(by_columns, n, n, A, tau[1]) ||
           LAPACKE_zunmqr(by_columns, 'R', 'C', n, n, n, A, tau[1], B) ||
           LAPACKE_zlacpy(by_columns, 'A', n, n, A, C) ||
           LAPACKE_zungqr(by_columns, n, n, n, C, tau[1]));
  for (int i = 0; i < n; ++i) CHECK(cabs(tau[0][i] - tau[1][i]) < 1e-12);

  start();
  OK(qs_gels(rt, 'N', a, b, c, NULL));
  finish();
  LAPACKE_zgesv(by_columns, n, n, A, ipiv[1], B);
  memcpy(theirs[2], theirs[1], sizeof theirs[2]);
  CHECK(agree(2));
}

static void check_values(qs_matrix* w, const double* found, const double* expected) {
  OK(qs_matrix_destroy(w));
  finish();
  for (int i = 0; i < n; ++i) CHECK(fabs(found[i] - expected[i]) < 1e-11);
}

static void spectra(void) {
  double found[n];
  double expected[n];
  size_t rank = 0;
  qs_matrix* w = lent(QS_DOUBLE, found, 1);
  start();
  OK(qs_heev(rt, 'U', a, w, c, NULL));
  LAPACKE_zheevd(by_columns, 'V', 'U', n, A, expected);
  check_values(w, found, expected);
  for (int i = 0; i < size; ++i) CHECK(fabs(cabs(ours[2][i]) - cabs(theirs[0][i])) < 1e-9);

  w = lent(QS_DOUBLE, found, 1);
  start();
  OK(qs_hegv(rt, 1, 'L', c, b, w, NULL, NULL));
  LAPACKE_zhegvd(by_columns, 1, 'N', 'L', n, C, B, expected);
  check_values(w, found, expected);

  w = lent(QS_DOUBLE, found, 1);
  start();
  OK(qs_gesvd(rt, c, w, NULL, b, NULL));
  LAPACKE_zgesdd(by_columns, 'S', n, n, C, expected, A, B);
  check_values(w, found, expected);
  for (int i = 0; i < size; ++i) CHECK(fabs(cabs(ours[1][i]) - cabs(theirs[1][i])) < 1e-9);

  int their_rank = 0;
  w = lent(QS_DOUBLE, found, 1);
  start();
  OK(qs_gelsd(rt, c, b, a, w, 0.3, &rank));
  LAPACKE_zgelsd(by_columns, n, n, n, C, B, expected, 0.3, &their_rank);
  check_values(w, found, expected);
  memcpy(theirs[0], theirs[1], sizeof theirs[0]);
  CHECK(agree(0) && (int)rank == their_rank && rank < n);
}

static void norms_parts_and_errors(void) {
  double norm = 0;
  qs_matrix* part = NULL;
  start();
  OK(qs_matrix_part(c, 2, 3, 5, 7, &part));
  for (const char* kind = "1OIMF"; *kind; ++kind) {
    OK(qs_norm(rt, *kind, part, &norm));
    CHECK(fabs(norm - LAPACKE_zlange(by_columns, *kind, 5, 7, &theirs[2][2 + (3 * n)], n)) < 1e-12);
  }
  qs_matrix* single = NULL;
  FAILS(QS_USAGE_ERROR, "no integers", qs_matrix_create(rt, NULL, QS_INT32, n, n, 0, &single));
  OK(qs_matrix_create(rt, NULL, QS_FLOAT, n, n, 0, &single));
  FAILS(QS_USAGE_ERROR, "different types", qs_copy(rt, 'N', a, single, NULL));
  FAILS(QS_USAGE_ERROR, "imaginary", qs_fill(rt, I, single, NULL));
  FAILS(QS_USAGE_ERROR, "uplo is one of the letters LU, and not X", qs_potrf(rt, 'X', a, NULL));
  FAILS(QS_USAGE_ERROR, "linalg_test.c", qs_gemm(rt, 'N', 'N', 1, a, part, 0, b, NULL));
  FAILS(QS_USAGE_ERROR, "", qs_getrs(rt, 'N', a, b, NULL));

  qs_event* done = NULL;
  OK(qs_fill(rt, 1, single, NULL));
  OK(qs_potrf(rt, 'L', single, &done));
  FAILS(QS_NOT_POSITIVE_DEFINITE, "", qs_event_wait(done));
  CHECK(qs_info() == 2);
  OK(qs_fill(rt, 0, single, NULL));
  OK(qs_getrf(rt, single, NULL));
  FAILS(QS_SINGULAR, "", qs_wait(rt));
  CHECK(qs_info() == 1);
  OK(qs_event_destroy(done));
  OK(qs_matrix_destroy(single));
  OK(qs_matrix_destroy(part));
  finish();
}

int main(void) {
  OK(qs_runtime_create(NULL, &rt));
  products();
  factorisations();
  spectra();
  norms_parts_and_errors();
  OK(qs_wait(rt));
  OK(qs_runtime_destroy(rt));
}
