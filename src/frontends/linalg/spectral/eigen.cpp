// The Hermitian eigenproblem, standard and generalised: heev and hegv.
#include "frontends/linalg/routines/checks.hpp"
#include "frontends/linalg/routines/copy.hpp"
#include "frontends/linalg/spectral/back_transformation.hpp"
#include "frontends/linalg/spectral/divide_and_conquer.hpp"
#include "frontends/linalg/spectral/normalisation.hpp"
#include "frontends/linalg/spectral/on_one_gpu.hpp"
#include "frontends/linalg/spectral/one_stage.hpp"

#include <quiesce/linalg/spectra.hpp>

#include <fmt/format.h>

namespace quiesce::linalg {
namespace {

/// What the generalised problem has more.
template <class T> struct metric {
  eigenproblem form;
  matrix<T>& b;
};

template <class T>
void check_eigenproblem(const checks& check, const matrix<T>& a, const matrix<T>* b,
                        const matrix<real_t<T>>& w, const matrix<T>* z, std::size_t first) {
  const operand input("A", a);
  const operand values("W", w);
  check.square(input);
  check.column(values);
  check.writable(values, input);
  if (first > a.rows() || w.rows() > a.rows() - first) {
    check.refuse(fmt::format("A has {} eigenvalues, but W asks for {} from number {} on", a.rows(),
                             w.rows(), first));
  }
  if (b) {
    check.same_shape(input, {"B", *b});
    check.writable({"B", *b}, input);
    check.writable(values, {"B", *b});
  }
  if (!z) return;
  const operand vectors("Z", *z);
  check.same_extent(input.rows, vectors.rows);
  check.same_extent(values.rows, vectors.columns);
  check.writable(vectors, values);
  if (b) check.writable(vectors, {"B", *b});
}

template <class T>
data<double, 2> tridiagonalise(tile_tasks<T>& tasks, const host_tasks& call,
                               const reduction_sizes& sizes, triangle part, matrix<T> a,
                               unitary_factor<T>* q) {
  dense_reflectors<T>* const banded = q ? &q->banded : nullptr;
  if (sizes.in_one_stage)
    return reduce_in_one_stage<T>(tasks, call, part, std::move(a), banded, nullptr);
  reduce_hermitian_to_band(tasks, call, sizes.shape.width, part, a, banded);
  return chase<T>(call, sizes, a, part == triangle::upper ? op::none : op::adjoint,
                  q ? &q->chased : nullptr, nullptr);
}

/// `z` is null for the values alone.
template <class T>
event solve_eigenproblem(scope in, const checks& check, triangle part, const matrix<T>& a,
                         const metric<T>* with, matrix<real_t<T>>& w, matrix<T>* z,
                         std::size_t first, location where) {
  check_eigenproblem(check, a, with ? &with->b : nullptr, w, z, first);
  const std::size_t order = a.rows();
  if (order == 0) return {};
  if (w.rows() == 0) z = nullptr;
  tile_tasks<T> tasks(in, a.grid(), where);
  const host_tasks call(in, a.grid(), where);
  const reduction_sizes sizes = sizes_for(tasks, a, true, z != nullptr);
  const interval wanted{first, first + (z ? w.rows() : 0)};

  matrix<T> work = copy_in_tiles(tasks, a, part, sizes.tile);
  if (with) {
    tasks.finish_after(potrf(in, part, with->b, where));
    hegst(in, with->form, part, work, with->b, where);
  }
  const normalisation<T> scaling(call, with ? "A, or the reduced problem," : "A", work, part);
  matrix<T> vectors;
  if (sizes.may_use_cusolver && suits_one_gpu(tasks, order)) {
    gpu_spectrum<T> found = heev_on_one_gpu(call, part, std::move(work), wanted);
    tasks.finish_after(scaling.deliver(found.values, first, w));
    vectors = std::move(found.right);
  } else {
    unitary_factor<T> q(tasks, call, sizes);
    const data<double, 2> diagonals =
        tridiagonalise(tasks, call, sizes, part, std::move(work), z ? &q : nullptr);
    auto found = divide_and_conquer<real_t<T>>(call, false, diagonals, sizes.leaf, {wanted, {}});
    tasks.finish_after(scaling.deliver(found.summary, first, w));
    if (z) vectors = q.times(std::move(found.right), wanted);
  }
  if (!z) return tasks.finish();

  if (with) {
    const bool solves = with->form != eigenproblem::bax;
    const op how = solves == (part == triangle::lower) ? op::adjoint : op::none;
    (solves ? trsm<T> : trmm<T>)(in, side::left, part, how, diagonal::non_unit, T(1), with->b,
                                 vectors, where);
  }
  submit_copy(tasks, {}, vectors, *z);
  return tasks.finish();
}

} // namespace

template <class T>
event heev(scope in, triangle part, const matrix<T>& a, matrix<real_t<T>>& w, std::size_t first,
           location where) {
  return solve_eigenproblem<T>(in, {"heev", where}, part, a, nullptr, w, nullptr, first, where);
}

template <class T>
event heev(scope in, triangle part, const matrix<T>& a, matrix<real_t<T>>& w, matrix<T>& z,
           std::size_t first, location where) {
  return solve_eigenproblem<T>(in, {"heev", where}, part, a, nullptr, w, &z, first, where);
}

template <class T>
event hegv(scope in, eigenproblem form, triangle part, const matrix<T>& a, matrix<T>& b,
           matrix<real_t<T>>& w, std::size_t first, location where) {
  const metric<T> with{form, b};
  return solve_eigenproblem<T>(in, {"hegv", where}, part, a, &with, w, nullptr, first, where);
}

template <class T>
event hegv(scope in, eigenproblem form, triangle part, const matrix<T>& a, matrix<T>& b,
           matrix<real_t<T>>& w, matrix<T>& z, std::size_t first, location where) {
  const metric<T> with{form, b};
  return solve_eigenproblem<T>(in, {"hegv", where}, part, a, &with, w, &z, first, where);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define QUIESCE_INSTANTIATE(T)                                                                     \
  template event heev<T>(scope, triangle, const matrix<T>&, matrix<real_t<T>>&, std::size_t,       \
                         location);                                                                \
  template event heev<T>(scope, triangle, const matrix<T>&, matrix<real_t<T>>&, matrix<T>&,        \
                         std::size_t, location);                                                   \
  template event hegv<T>(scope, eigenproblem, triangle, const matrix<T>&, matrix<T>&,              \
                         matrix<real_t<T>>&, std::size_t, location);                               \
  template event hegv<T>(scope, eigenproblem, triangle, const matrix<T>&, matrix<T>&,              \
                         matrix<real_t<T>>&, matrix<T>&, std::size_t, location);
// NOLINTEND(bugprone-macro-parentheses)
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
