// The Cholesky factorisation and the solves that use it: potrf, potrs and posv.
#include "linalg/checks.hpp"
#include "linalg/scalars.hpp"
#include "linalg/triangular_solve.hpp"

#include <fmt/core.h>

namespace quiesce::linalg {
namespace {

/// The priority of step `k`'s update of column `j`, of `count`: the length of the longest path from
/// it to the end. That path has one gemm for each later step on this column, then a gemm and a trsm
/// (half a gemm) for each later column. The panel stays ahead without the far columns falling so
/// far behind that their chains end up serial. All are above a triangular solve's priorities.
int update_priority(std::size_t count, std::size_t j, std::size_t k) noexcept {
  return static_cast<int>(2 * ((3 * count) - j - (2 * k)));
}

/// Written for the lower triangle; the upper one is its mirror image.
template <class T> void submit_potrf(tile_tasks<T>& tasks, triangle part, matrix<T>& a) {
  const bool lower = part == triangle::lower;
  constexpr op adjoint = is_complex<T> ? op::adjoint : op::transpose;
  const op op_a = lower ? op::none : adjoint;
  const auto tile = [&](std::size_t i, std::size_t j) -> auto& { return tile_of(a, op_a, i, j); };
  const trsm_arguments<T> solve{lower ? side::right : side::left, part, adjoint, diagonal::non_unit,
                                T(1)};
  const rank_k_arguments<T> square{is_complex<T>, part, op_a, T(-1), T(1)};
  const gemm_arguments<T> product{op_a, lower ? adjoint : op::none, T(-1), T(1)};

  const std::size_t count = a.tiles_down();
  for (std::size_t k = 0; k < count; ++k) {
    const int panel = update_priority(count, k, k) + 1;
    event factored = tasks.potrf({part, k * a.tile_width()}, tile(k, k), panel);
    if (k + 1 == count) tasks.finish_after(std::move(factored));
    for (std::size_t i = k + 1; i < count; ++i) tasks.trsm(solve, tile(k, k), tile(i, k), panel);

    for (std::size_t j = k + 1; j < count; ++j) {
      const int priority = update_priority(count, j, k);
      tasks.rank_k(square, tile(j, k), tile(j, j), priority + 1);
      for (std::size_t i = j + 1; i < count; ++i) {
        tasks.gemm(product, tile(lower ? i : j, k), tile(lower ? j : i, k), tile(i, j), priority);
      }
    }
  }
}

template <class T>
void submit_potrs(tile_tasks<T>& tasks, triangle part, const matrix<T>& factor, matrix<T>& b) {
  const bool lower = part == triangle::lower;
  for (const op how : {lower ? op::none : op::adjoint, lower ? op::adjoint : op::none}) {
    submit_trsm(tasks, {side::left, part, how, diagonal::non_unit, T(1)}, factor, b);
  }
}

void check_system(const checks& check, const operand& a, const operand& b) {
  check.square(a);
  check.conform(a.rows, b.rows);
  check.writable(b, a);
}

} // namespace

not_positive_definite::not_positive_definite(std::size_t column)
    : error(fmt::format(
          "the matrix is not positive definite: the pivot in column {} is not a positive number",
          column)),
      column_(column) {}

template <class T> event potrf(scope in, triangle part, matrix<T>& a, location where) {
  const checks check("potrf", where);
  check.square({"A", a});
  check.writable({"A", a});

  tile_tasks<T> tasks(in, where);
  submit_potrf(tasks, part, a);
  return tasks.finish();
}

template <class T>
event potrs(scope in, triangle part, const matrix<T>& factor, matrix<T>& b, location where) {
  check_system({"potrs", where}, {"the factor", factor}, {"B", b});

  tile_tasks<T> tasks(in, where);
  submit_potrs(tasks, part, factor, b);
  return tasks.finish();
}

template <class T> event posv(scope in, triangle part, matrix<T>& a, matrix<T>& b, location where) {
  const checks check("posv", where);
  check_system(check, {"A", a}, {"B", b});
  check.writable({"A", a});

  tile_tasks<T> tasks(in, where);
  submit_potrf(tasks, part, a);
  submit_potrs(tasks, part, a, b);
  return tasks.finish();
}

#define QUIESCE_INSTANTIATE(T)                                                                     \
  template event potrf<T>(scope, triangle, matrix<T>&, location);                                  \
  template event potrs<T>(scope, triangle, const matrix<T>&, matrix<T>&, location);                \
  template event posv<T>(scope, triangle, matrix<T>&, matrix<T>&, location);
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)

} // namespace quiesce::linalg
