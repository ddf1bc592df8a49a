// The diagonal is copied out where its tiles are, so that they need not leave a GPU or a rank.
#include "linalg/singularity.hpp"

#include "linalg/shares.hpp"
#include "linalg/triangular.hpp"

#include <quiesce/linalg/factorisations.hpp>

namespace quiesce::linalg {

template <class T>
diagonal_check<T>::diagonal_check(tile_tasks<T>& tasks, const matrix<T>& a)
    : tasks_(tasks), a_(a), outcome_(tasks.template make<int>(a.grid().owner(0, 0), 1)) {
  start_task(tasks.in(), "check diagonal", write(outcome_))
      .run([](std::span<int> value) { value[0] = 0; }, tasks.where());
}

template <class T> void diagonal_check<T>::add(interval stretch) {
  for (const interval each : diagonal_blocks(a_, stretch)) {
    const int keeper = a_.grid().owner(each.first / a_.tile_height(), each.first / a_.tile_width());
    const data<T, 2> elements = tasks_.template make<T>(keeper, 1, each.size());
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
    event checked = start_task(tasks_.in(), "check diagonal", read(elements), update(outcome_))
                        .run(look, tasks_.where());
    if (a_.grid().is_local(0, 0)) tasks_.finish_after(std::move(checked));
  }
}

template <class T> void depend_on(tile_tasks<T>& tasks, const data<int>& outcome, matrix<T>& b) {
  const stripes if_ours = stripes::all_if(outcome.owner() == tasks.in().owner().rank());
  for_each_in({share_of(b), {if_ours, if_ours}}, {0, b.tiles_down()}, {0, b.tiles_across()}, {},
              [&](std::size_t i, std::size_t j) {
                kernel_task<T> task("require regular", 1, 0);
                task.integers_in = outcome;
                tasks.run(task.changes(b.transient_tile(i, j)),
                          [](kernels<T>&, const operands<T>&) {});
              });
}

#define QUIESCE_INSTANTIATE(T)                                                                     \
  template class diagonal_check<T>;                                                                \
  template void depend_on<T>(tile_tasks<T>&, const data<int>&, matrix<T>&);
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
