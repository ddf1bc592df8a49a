/* The tiled linear algebra for C99. */
#ifndef QUIESCE_LINALG_H
#define QUIESCE_LINALG_H
#ifndef QUIESCE_QUIESCE_H
#error "include <quiesce/quiesce.h>, which has this too"
#endif

/* NOLINTBEGIN(modernize-use-using) */
#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Matrices ---- */

typedef struct qs_grid qs_grid;
typedef struct qs_matrix qs_matrix;

/* All the runtime's ranks, in so many rows; with 0, the squarest grid. `order` is 'R' or 'C', as
   for BLACS. It is collective. */
qs_status qs_grid_create_at(QS_WHERE, qs_runtime* runtime, int rows, char order, qs_grid** made);
/* The grid's shape, and this rank's place on it. Any of the results may be null. */
qs_status qs_grid_place(const qs_grid* grid, int* rows, int* columns, int* row, int* column);
/* The shape of this rank's share of a matrix, as ScaLAPACK's `numroc` gives it. */
qs_status qs_grid_share(const qs_grid* grid, size_t rows, size_t columns, size_t block_height,
                        size_t block_width, size_t* local_rows, size_t* local_columns);
qs_status qs_grid_destroy(qs_grid* grid);

/* A matrix that the runtime stores, of a floating type. `grid` may be null. A `tile` of 0 leaves
   the size of the tiles to the library. */
qs_status qs_matrix_create_at(QS_WHERE, qs_runtime* runtime, const qs_grid* grid, qs_type type,
                              size_t rows, size_t columns, size_t tile, qs_matrix** made);
/* A matrix in the program's memory. Leave that alone until the handle is destroyed. */
qs_status qs_matrix_borrow_at(QS_WHERE, qs_runtime* runtime, qs_type type, void* first, size_t rows,
                              size_t columns, size_t ld, size_t tile, qs_matrix** made);
qs_status qs_matrix_borrow_const_at(QS_WHERE, qs_runtime* runtime, qs_type type, const void* first,
                                    size_t rows, size_t columns, size_t ld, size_t tile,
                                    qs_matrix** made);
/* A ScaLAPACK array, of which `local` is this rank's share. */
qs_status qs_matrix_borrow_share_at(QS_WHERE, qs_runtime* runtime, const qs_grid* grid, size_t rows,
                                    size_t columns, size_t block_height, size_t block_width,
                                    const qs_view* local, qs_matrix** made);
/* A submatrix. Rows and columns are counted from 0. */
qs_status qs_matrix_part_at(QS_WHERE, qs_matrix* whole, size_t row, size_t column, size_t rows,
                            size_t columns, qs_matrix** made);
/* How many tiles it has along each side, and one of them as data for the program's own tasks. */
qs_status qs_matrix_tiles(const qs_matrix* matrix, size_t* down, size_t* across);
qs_status qs_matrix_tile(const qs_matrix* matrix, size_t i, size_t j, qs_data** made);
/* As `qs_data_destroy`. */
qs_status qs_matrix_destroy_at(QS_WHERE, qs_matrix* matrix);

/* These wait for LAPACK's `ipiv` and `tau`, for which there is room for `count` elements. On a grid
   they are collective, and every rank gets all. */
qs_status qs_matrix_pivots_at(QS_WHERE, qs_runtime* runtime, const qs_matrix* factors, int* ipiv,
                              size_t count);
qs_status qs_matrix_tau_at(QS_WHERE, qs_runtime* runtime, const qs_matrix* factors, void* tau,
                           size_t count);
/* Copies from and to one array on the rank `root`, where they wait. Elsewhere `whole` may be null.
 */
qs_status qs_scatter_at(QS_WHERE, qs_runtime* runtime, const qs_view* whole, int root,
                        qs_matrix* a);
qs_status qs_gather_at(QS_WHERE, qs_runtime* runtime, const qs_matrix* a, const qs_view* whole,
                       int root);

/* ---- Routines ----
   Their names, letters and order of arguments are BLAS's and LAPACK's, and the matrices' type sets
   the precision. For real types, those for Hermitian and unitary matrices are those for symmetric
   and orthogonal ones. Each submits its tasks and returns; a wait returns its outcome. */

/* A real number converts to it. Where a routine needs one, an imaginary part is an error. */
__extension__ typedef double _Complex qs_scalar;

qs_status qs_fill_at(QS_WHERE, qs_runtime* runtime, qs_scalar value, qs_matrix* a, qs_event** done);
/* B = op(A). */
qs_status qs_copy_at(QS_WHERE, qs_runtime* runtime, char trans, const qs_matrix* a, qs_matrix* b,
                     qs_event** done);
/* B = alpha op(A) + beta B. */
qs_status qs_add_at(QS_WHERE, qs_runtime* runtime, char trans, qs_scalar alpha, const qs_matrix* a,
                    qs_scalar beta, qs_matrix* b, qs_event** done);
qs_status qs_gemm_at(QS_WHERE, qs_runtime* runtime, char trans_a, char trans_b, qs_scalar alpha,
                     const qs_matrix* a, const qs_matrix* b, qs_scalar beta, qs_matrix* c,
                     qs_event** done);
qs_status qs_symm_at(QS_WHERE, qs_runtime* runtime, char side, char uplo, qs_scalar alpha,
                     const qs_matrix* a, const qs_matrix* b, qs_scalar beta, qs_matrix* c,
                     qs_event** done);
qs_status qs_hemm_at(QS_WHERE, qs_runtime* runtime, char side, char uplo, qs_scalar alpha,
                     const qs_matrix* a, const qs_matrix* b, qs_scalar beta, qs_matrix* c,
                     qs_event** done);
qs_status qs_syrk_at(QS_WHERE, qs_runtime* runtime, char uplo, char trans, qs_scalar alpha,
                     const qs_matrix* a, qs_scalar beta, qs_matrix* c, qs_event** done);
qs_status qs_herk_at(QS_WHERE, qs_runtime* runtime, char uplo, char trans, qs_scalar alpha,
                     const qs_matrix* a, qs_scalar beta, qs_matrix* c, qs_event** done);
qs_status qs_syr2k_at(QS_WHERE, qs_runtime* runtime, char uplo, char trans, qs_scalar alpha,
                      const qs_matrix* a, const qs_matrix* b, qs_scalar beta, qs_matrix* c,
                      qs_event** done);
qs_status qs_her2k_at(QS_WHERE, qs_runtime* runtime, char uplo, char trans, qs_scalar alpha,
                      const qs_matrix* a, const qs_matrix* b, qs_scalar beta, qs_matrix* c,
                      qs_event** done);
qs_status qs_trmm_at(QS_WHERE, qs_runtime* runtime, char side, char uplo, char trans, char diag,
                     qs_scalar alpha, const qs_matrix* a, qs_matrix* b, qs_event** done);
qs_status qs_trsm_at(QS_WHERE, qs_runtime* runtime, char side, char uplo, char trans, char diag,
                     qs_scalar alpha, const qs_matrix* a, qs_matrix* b, qs_event** done);
qs_status qs_potrf_at(QS_WHERE, qs_runtime* runtime, char uplo, qs_matrix* a, qs_event** done);
qs_status qs_potrs_at(QS_WHERE, qs_runtime* runtime, char uplo, const qs_matrix* a, qs_matrix* b,
                      qs_event** done);
qs_status qs_posv_at(QS_WHERE, qs_runtime* runtime, char uplo, qs_matrix* a, qs_matrix* b,
                     qs_event** done);
qs_status qs_potri_at(QS_WHERE, qs_runtime* runtime, char uplo, qs_matrix* a, qs_event** done);
qs_status qs_trtri_at(QS_WHERE, qs_runtime* runtime, char uplo, char diag, qs_matrix* a,
                      qs_event** done);
qs_status qs_lauum_at(QS_WHERE, qs_runtime* runtime, char uplo, qs_matrix* a, qs_event** done);
/* The handle of A keeps the pivots, for the next three and for `qs_matrix_pivots`. */
qs_status qs_getrf_at(QS_WHERE, qs_runtime* runtime, qs_matrix* a, qs_event** done);
qs_status qs_gesv_at(QS_WHERE, qs_runtime* runtime, qs_matrix* a, qs_matrix* b, qs_event** done);
qs_status qs_getrs_at(QS_WHERE, qs_runtime* runtime, char trans, const qs_matrix* a, qs_matrix* b,
                      qs_event** done);
qs_status qs_getri_at(QS_WHERE, qs_runtime* runtime, qs_matrix* a, qs_event** done);
/* The handle of A keeps the rest of Q, for the next two and for `qs_matrix_tau`. */
qs_status qs_geqrf_at(QS_WHERE, qs_runtime* runtime, qs_matrix* a, qs_event** done);
qs_status qs_unmqr_at(QS_WHERE, qs_runtime* runtime, char side, char trans, const qs_matrix* a,
                      qs_matrix* c, qs_event** done);
/* Sets C to the first columns of Q. */
qs_status qs_ungqr_at(QS_WHERE, qs_runtime* runtime, const qs_matrix* a, qs_matrix* c,
                      qs_event** done);
/* The solution goes to X. A and B are used as workspace. */
qs_status qs_gels_at(QS_WHERE, qs_runtime* runtime, char trans, qs_matrix* a, qs_matrix* b,
                     qs_matrix* x, qs_event** done);
/* W is a real column, for as many of the least eigenvalues as it has rows. Z may be null, or A. */
qs_status qs_heev_at(QS_WHERE, qs_runtime* runtime, char uplo, const qs_matrix* a, qs_matrix* w,
                     qs_matrix* z, qs_event** done);
qs_status qs_hegv_at(QS_WHERE, qs_runtime* runtime, int itype, char uplo, const qs_matrix* a,
                     qs_matrix* b, qs_matrix* w, qs_matrix* z, qs_event** done);
/* The shapes of U and VH say whether they are thin or full. Either may be null. */
qs_status qs_gesvd_at(QS_WHERE, qs_runtime* runtime, const qs_matrix* a, qs_matrix* s, qs_matrix* u,
                      qs_matrix* vh, qs_event** done);
/* These two wait for their last result, and on a grid are collective. A negative `rcond` is the
   unit roundoff, as in LAPACK. `kind` is '1', 'I', 'M' or 'F'. */
qs_status qs_gelsd_at(QS_WHERE, qs_runtime* runtime, const qs_matrix* a, const qs_matrix* b,
                      qs_matrix* x, qs_matrix* s, double rcond, size_t* rank);
qs_status qs_norm_at(QS_WHERE, qs_runtime* runtime, char kind, const qs_matrix* a, double* norm);

#define qs_grid_create(...) QS_CALL(qs_grid_create, __VA_ARGS__)
#define qs_matrix_create(...) QS_CALL(qs_matrix_create, __VA_ARGS__)
#define qs_matrix_borrow(...) QS_CALL(qs_matrix_borrow, __VA_ARGS__)
#define qs_matrix_borrow_const(...) QS_CALL(qs_matrix_borrow_const, __VA_ARGS__)
#define qs_matrix_borrow_share(...) QS_CALL(qs_matrix_borrow_share, __VA_ARGS__)
#define qs_matrix_part(...) QS_CALL(qs_matrix_part, __VA_ARGS__)
#define qs_matrix_destroy(...) QS_CALL(qs_matrix_destroy, __VA_ARGS__)
#define qs_matrix_pivots(...) QS_CALL(qs_matrix_pivots, __VA_ARGS__)
#define qs_matrix_tau(...) QS_CALL(qs_matrix_tau, __VA_ARGS__)
#define qs_scatter(...) QS_CALL(qs_scatter, __VA_ARGS__)
#define qs_gather(...) QS_CALL(qs_gather, __VA_ARGS__)
#define qs_fill(...) QS_CALL(qs_fill, __VA_ARGS__)
#define qs_copy(...) QS_CALL(qs_copy, __VA_ARGS__)
#define qs_add(...) QS_CALL(qs_add, __VA_ARGS__)
#define qs_gemm(...) QS_CALL(qs_gemm, __VA_ARGS__)
#define qs_symm(...) QS_CALL(qs_symm, __VA_ARGS__)
#define qs_hemm(...) QS_CALL(qs_hemm, __VA_ARGS__)
#define qs_syrk(...) QS_CALL(qs_syrk, __VA_ARGS__)
#define qs_herk(...) QS_CALL(qs_herk, __VA_ARGS__)
#define qs_syr2k(...) QS_CALL(qs_syr2k, __VA_ARGS__)
#define qs_her2k(...) QS_CALL(qs_her2k, __VA_ARGS__)
#define qs_trmm(...) QS_CALL(qs_trmm, __VA_ARGS__)
#define qs_trsm(...) QS_CALL(qs_trsm, __VA_ARGS__)
#define qs_potrf(...) QS_CALL(qs_potrf, __VA_ARGS__)
#define qs_potrs(...) QS_CALL(qs_potrs, __VA_ARGS__)
#define qs_posv(...) QS_CALL(qs_posv, __VA_ARGS__)
#define qs_potri(...) QS_CALL(qs_potri, __VA_ARGS__)
#define qs_trtri(...) QS_CALL(qs_trtri, __VA_ARGS__)
#define qs_lauum(...) QS_CALL(qs_lauum, __VA_ARGS__)
#define qs_getrf(...) QS_CALL(qs_getrf, __VA_ARGS__)
#define qs_gesv(...) QS_CALL(qs_gesv, __VA_ARGS__)
#define qs_getrs(...) QS_CALL(qs_getrs, __VA_ARGS__)
#define qs_getri(...) QS_CALL(qs_getri, __VA_ARGS__)
#define qs_geqrf(...) QS_CALL(qs_geqrf, __VA_ARGS__)
#define qs_unmqr(...) QS_CALL(qs_unmqr, __VA_ARGS__)
#define qs_ungqr(...) QS_CALL(qs_ungqr, __VA_ARGS__)
#define qs_gels(...) QS_CALL(qs_gels, __VA_ARGS__)
#define qs_heev(...) QS_CALL(qs_heev, __VA_ARGS__)
#define qs_hegv(...) QS_CALL(qs_hegv, __VA_ARGS__)
#define qs_gesvd(...) QS_CALL(qs_gesvd, __VA_ARGS__)
#define qs_gelsd(...) QS_CALL(qs_gelsd, __VA_ARGS__)
#define qs_norm(...) QS_CALL(qs_norm, __VA_ARGS__)

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-use-using) */

#endif
