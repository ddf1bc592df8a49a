#include "frontends/linalg/cpu/spectra.hpp"

#include "frontends/linalg/cpu/blas_buffers.hpp"
#include "frontends/linalg/cpu/cblas_arguments.hpp"
#include "frontends/linalg/cpu/kernels.hpp"
#include "frontends/linalg/cpu/padded_copy.hpp"

#include <quiesce/linalg/spectra.hpp>

#include <fmt/format.h>

namespace quiesce::linalg {
namespace {

void check_driver(lapack_int info, const char* name) {
  if (info > 0) throw no_convergence(fmt::format("LAPACK's {} has not converged", name));
  if (info < 0) throw out_of_memory(fmt::format("there is no room for the workspace of {}", name));
}

} // namespace

template <class T>
void cpu_spectra<T>::heev(triangle part, bool has_vectors, matrix_view<T> a, real_t<T>* values) {
  padded_copy<T> copy(a);
  const blas_matrix<T> x = copy.for_lapack();
  const blas_guard guard;
  check_driver(version_for<T>(LAPACKE_ssyevd, LAPACKE_dsyevd, LAPACKE_cheevd,
                              LAPACKE_zheevd)(LAPACK_COL_MAJOR, has_vectors ? 'V' : 'N',
                                              to_lapack(part), x.rows, x.data, x.ld, values),
               "heevd");
  copy.copy_back();
}

template <class T>
void cpu_spectra<T>::gesvd(const std::function<void()>& load, bool has_vectors, matrix_view<T> a,
                           real_t<T>* values, matrix_view<T> u, matrix_view<T> v) {
  load();
  cpu_kernels<T> cpu;
  // It has a spare column too.
  const matrix_view<T> vh(cpu.scratch(v.rows(), v.rows() + 1).data(), v.rows(), v.rows());
  padded_copy<T> copy(a);
  const blas_matrix<T> x = copy.for_lapack();
  const char job = !has_vectors ? 'N' : u.columns() == a.columns() ? 'S' : 'A';
  const blas_guard guard;
  check_driver(version_for<T>(LAPACKE_sgesdd, LAPACKE_dgesdd, LAPACKE_cgesdd, LAPACKE_zgesdd)(
                   LAPACK_COL_MAJOR, job, x.rows, x.columns, x.data, x.ld, values, u.data(),
                   static_cast<int>(u.ld()), vh.data(), x.columns),
               "gesdd");
  if (has_vectors) cpu.copy(op::adjoint, vh, v);
}

#define QUIESCE_INSTANTIATE(T) template class cpu_spectra<T>;
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
