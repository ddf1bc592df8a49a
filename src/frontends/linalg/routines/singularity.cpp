// The factor's tiles need not leave a GPU or a rank: the diagonal is copied out where they are, and
// only a few vectors go to them and back.
#include "frontends/linalg/routines/singularity.hpp"

#include "frontends/linalg/kernels/rank_estimate.hpp"
#include "frontends/linalg/routines/copy.hpp"
#include "frontends/linalg/routines/triangular.hpp"

#include <quiesce/linalg/factorisations.hpp>

namespace quiesce::linalg {

template <class T>
singularity_check<T>::singularity_check(tile_tasks<T>& tasks, const matrix<T>& a)
    : tasks_(tasks), a_(a), outcome_(tasks.in(), a.grid(), 0, 0, tasks.where()) {
  if (!outcome_.is_root()) return;
  start_task(tasks.in(), "check diagonal", write(outcome_.own()))
      .run([](std::span<int> value) { value[0] = 0; }, tasks.where());
}

template <class T> void singularity_check<T>::add_diagonal(interval stretch) {
  for (const interval each : diagonal_blocks(a_, stretch)) {
    const int owner_rank =
        a_.grid().owner(each.first / a_.tile_height(), each.first / a_.tile_width());
    const data<T, 2> elements = tasks_.template make<T>(owner_rank, 1, each.size());
    if (tasks_.is_local(elements)) {
      kernel_task<T> task("diagonal", static_cast<double>(each.size()), 0);
      tasks_.run(task.reads(tasks_.input(a_, each, each)).writes(elements),
                 [](kernels<T>& device, const operands<T>& x) {
                   device.copy(op::none, diagonal_of(x.inputs[0]), x.outputs[0]);
                 });
    }
    const auto look = [first = each.first](matrix_view<const T> row, std::span<int>) {
      for (std::size_t j = 0; j < row.columns(); ++j) {
        if (row(0, j) == T(0)) throw singular_matrix(first + j + 1);
      }
    };
    start_task(tasks_.in(), "check diagonal", read(elements), update(outcome_.at_root()))
        .run(look, tasks_.where());
  }
}

template <class T> void singularity_check<T>::add_rank(double rcond) {
  const std::size_t order = a_.columns();
  if (order == 0) return;
  runtime& rt = tasks_.in().owner();
  const location where = tasks_.where();
  const grid& ranks = a_.grid();
  constexpr std::size_t count = rank_estimate<T>::vectors;
  // The root has them in one tile, which also orders the tasks that use the estimate.
  matrix<T> vectors(rt, is_distributed(ranks) ? ranks.only(rank(ranks.owner(0, 0)), where) : ranks,
                    order, count, std::max(order, count), where);
  const auto estimate = std::make_shared<rank_estimate<T>>(a_.rows(), rcond);
  const auto on_root = [&](void (rank_estimate<T>::*step)(matrix_view<T>), auto access) {
    if (!outcome_.is_root()) return;
    start_task(tasks_.in(), "check rank", access(vectors.tile(0, 0)), update(outcome_.own()))
        .run([estimate, step](matrix_view<T> x, std::span<int>) { ((*estimate).*step)(x); }, where);
  };
  const auto apply = [&](auto submit, op how, void (rank_estimate<T>::*then)(matrix_view<T>)) {
    matrix<T> tiled(rt, ranks, order, count, how == op::none ? a_.tile_height() : a_.tile_width(),
                    where);
    submit_copy(tasks_, {}, vectors, tiled);
    submit(tasks_, {side::left, triangle::upper, how, diagonal::non_unit, T(1)}, a_, tiled);
    submit_copy(tasks_, {}, tiled, vectors);
    on_root(then, [](const data<T, 2>& tile) { return update(tile); });
  };

  using steps = rank_estimate<T>;
  on_root(&steps::start, [](const data<T, 2>& tile) { return write(tile); });
  apply(submit_trmm<T>, op::adjoint, &steps::weigh_columns);
  if (rcond > 0) {
    apply(submit_trmm<T>, op::none, &steps::normalise);
    apply(submit_trmm<T>, op::adjoint, &steps::weigh_matrix);
  }
  // Rounding leaves one singular value far below the others, but `rcond` may fall among them.
  for (int round = 0; round < (rcond > 0 ? 2 : 1); ++round) {
    apply(submit_trsm<T>, op::adjoint, &steps::prepare_solve);
    apply(submit_trsm<T>, op::none, &steps::judge);
  }
}

template <class T> data<int> singularity_check<T>::outcome() const {
  outcome_.broadcast();
  return outcome_.own();
}

#define QUIESCE_INSTANTIATE(T) template class singularity_check<T>;
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
