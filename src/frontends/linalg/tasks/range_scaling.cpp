// Each tile is looked at where it is, and only its flags move.
#include "frontends/linalg/tasks/range_scaling.hpp"

#include "frontends/linalg/tiles/local_tiles.hpp"

namespace quiesce::linalg {

template <class T>
range_scaling<T>::range_scaling(tile_tasks<T>& tasks, const matrix<T>& measured)
    : tasks_(tasks), flags_(tasks.in(), measured.grid(), 0, 0, tasks.where()) {
  const scope& in = tasks.in();
  const location where = tasks.where();
  start_task(in, "combine flags", write(flags_.own()))
      .run([](std::span<int> all) { all[0] = 0; }, where);
  for_each_local(measured, [&](std::size_t i, std::size_t j) {
    const data<T, 2>& tile = measured.tile(i, j);
    kernel_task<T> task("classify", static_cast<double>(tile.size()), 0);
    task.runner = in.owner().rank();
    task.integers_out = in.owner().make<int>(1, where);
    tasks.run(task.reads(tile), [](kernels<T>& device, const operands<T>& x) {
      device.classify(safe_range<T>::of_values(), x.inputs[0], x.integers_out);
    });
    start_task(in, "combine flags", read(task.integers_out), update(flags_.own()))
        .run([](std::span<const int> one, std::span<int> all) { all[0] |= one[0]; }, where);
  });
  flags_.combine();
  flags_.broadcast();
}

template <class T> void range_scaling<T>::apply(const safe_range<T>& range, matrix<T>& a) const {
  for_each_local(a, [&](std::size_t i, std::size_t j) {
    kernel_task<T> task("rescale", 1, 0);
    task.integers_in = flags_.own();
    tasks_.finish_after(
        tasks_.run(task.changes(a.tile(i, j)), [range](kernels<T>& device, const operands<T>& x) {
          device.rescale(range, x.integers_in, x.outputs[0]);
        }));
  });
}

#define QUIESCE_INSTANTIATE(T) template class range_scaling<T>;
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
