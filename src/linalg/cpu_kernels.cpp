// Translates each tile kernel into calls of CBLAS and LAPACKE.
#include "linalg/cpu_kernels.hpp"

#include "linalg/lapacke.hpp"
#include "linalg/scalars.hpp"

#include <algorithm>

namespace quiesce::linalg {
namespace {

CBLAS_TRANSPOSE to_cblas(op how) noexcept {
  if (how == op::none) return CblasNoTrans;
  return how == op::transpose ? CblasTrans : CblasConjTrans;
}

CBLAS_UPLO to_cblas(triangle part) noexcept {
  return part == triangle::lower ? CblasLower : CblasUpper;
}

/// CBLAS takes real scalars by value and complex ones by address.
template <class T> auto pass(const T& value) noexcept {
  if constexpr (is_complex<T>) {
    return &value;
  } else {
    return value;
  }
}

template <class T> matrix_view<T> block(matrix_view<T> a, interval rows, interval columns) {
  return {&a(rows.first, columns.first), rows.size(), columns.size(), a.ld()};
}

template <class T>
void blas_trsm(const trsm_arguments<T>& how, blas_matrix<const T> a, blas_matrix<T> b) {
  version_for<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm)(
      CblasColMajor, how.side_a == side::left ? CblasLeft : CblasRight, to_cblas(how.part),
      to_cblas(how.op_a), how.diagonal_a == diagonal::unit ? CblasUnit : CblasNonUnit, b.rows,
      b.columns, pass(how.alpha), a.data, a.ld, b.data, b.ld);
}

/// A triangle of this order or less is not halved again.
constexpr std::size_t trsm_leaf = 32;

} // namespace

template <class T>
void cpu_kernels<T>::gemm(const gemm_arguments<T>& how, blas_matrix<const T> a,
                          blas_matrix<const T> b, blas_matrix<T> c) {
  version_for<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
      CblasColMajor, to_cblas(how.op_a), to_cblas(how.op_b), c.rows, c.columns, a.depth(how.op_a),
      pass(how.alpha), a.data, a.ld, b.data, b.ld, pass(how.beta), c.data, c.ld);
}

template <class T>
void cpu_kernels<T>::rank_k(const rank_k_arguments<T>& how, blas_matrix<const T> a,
                            blas_matrix<T> c) {
  const auto call = [&](auto function, auto alpha, auto beta) {
    function(CblasColMajor, to_cblas(how.part), to_cblas(how.op_a), c.rows, a.depth(how.op_a),
             alpha, a.data, a.ld, beta, c.data, c.ld);
  };
  if (how.hermitian) {
    call(version_for<T>(cblas_ssyrk, cblas_dsyrk, cblas_cherk, cblas_zherk), std::real(how.alpha),
         std::real(how.beta));
  } else {
    call(version_for<T>(cblas_ssyrk, cblas_dsyrk, cblas_csyrk, cblas_zsyrk), pass(how.alpha),
         pass(how.beta));
  }
}

// On tiles, OpenBLAS's trsm can run at little over half the speed of its gemm. Halving the triangle
// again and again leaves nearly all of the arithmetic to gemm.
template <class T>
void cpu_kernels<T>::trsm(const trsm_arguments<T>& how, matrix_view<const T> a, matrix_view<T> b) {
  const std::size_t order = a.rows();
  if (order <= trsm_leaf) {
    blas_trsm<T>(how, a, b);
    return;
  }
  const std::size_t half = (order + trsm_leaf) / (2 * trsm_leaf) * trsm_leaf;
  const interval head{0, half};
  const interval tail{half, order};
  const matrix_view<const T> coupling =
      how.part == triangle::lower ? block(a, tail, head) : block(a, head, tail);
  const auto share_of_b = [&](interval unknowns) {
    return how.side_a == side::left ? block(b, unknowns, {0, b.columns()})
                                    : block(b, {0, b.rows()}, unknowns);
  };
  const interval first = how.runs_forward() ? head : tail;
  const interval second = how.runs_forward() ? tail : head;

  trsm(how, block(a, first, first), share_of_b(first));
  const matrix_view<const T> solved = share_of_b(first);
  if (how.side_a == side::left) {
    gemm({how.op_a, op::none, T(-1), how.alpha}, coupling, solved, share_of_b(second));
  } else {
    gemm({op::none, how.op_a, T(-1), how.alpha}, solved, coupling, share_of_b(second));
  }
  trsm(how.scaled_by(T(1)), block(a, second, second), share_of_b(second));
}

template <class T> void cpu_kernels<T>::potrf(const potrf_arguments& how, matrix_view<T> a) {
  const blas_matrix<T> tile = a;
  const auto info = version_for<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work,
                                   LAPACKE_zpotrf_work)(
      LAPACK_COL_MAJOR, how.part == triangle::lower ? 'L' : 'U', tile.rows, tile.data, tile.ld);
  // OpenBLAS carries on past a NaN pivot, so the columns that it accepted are looked at again.
  const std::size_t accepted = info > 0 ? static_cast<std::size_t>(info) - 1 : a.rows();
  std::size_t column = 0;
  while (column < accepted && std::real(a(column, column)) > 0) ++column;
  if (column < a.rows()) throw not_positive_definite(how.first_column + column + 1);
}

template <class T>
void cpu_kernels<T>::copy(const copy_arguments& how, matrix_view<const T> a, matrix_view<T> b) {
  const window& piece = how.piece;
  const matrix_view<const T> source = cut_out(a, how.source, piece);
  const matrix_view<T> target = cut_out(b, how.target, piece);
  for (std::size_t j = 0; j < source.columns(); ++j) {
    const interval rows = piece.rows_of(piece.columns.first + j);
    const std::size_t skipped = rows.first - piece.rows.first;
    std::copy_n(&source(0, j) + skipped, rows.size(), &target(0, j) + skipped);
  }
}

template <class T> void cpu_kernels<T>::fill(T value, matrix_view<T> a) {
  for (std::size_t j = 0; j < a.columns(); ++j) std::fill_n(&a(0, j), a.rows(), value);
}

template <class T>
void cpu_kernels<T>::scale(T factor, bool hermitian, const window& tile, matrix_view<T> a) {
  for (std::size_t j = 0; j < a.columns(); ++j) {
    const interval rows = tile.rows_of(tile.columns.first + j);
    T* const first = &a(0, j) + (rows.first - tile.rows.first);
    if (hermitian && tile.rows == tile.columns) a(j, j) = std::real(a(j, j));
    if (factor == T(0)) {
      std::fill_n(first, rows.size(), T(0));
    } else {
      version_for<T>(cblas_sscal, cblas_dscal, cblas_cscal,
                     cblas_zscal)(static_cast<int>(rows.size()), pass(factor), first, 1);
    }
  }
}

#define QUIESCE_INSTANTIATE(T) template struct cpu_kernels<T>;
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)

} // namespace quiesce::linalg
