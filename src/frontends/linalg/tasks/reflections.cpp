// On the left, a lane takes three stages: the sum V^H C, then `reflect_top`, then C - V W. The
// terms of the sum are added up in chains. A chain has the tiles of one rank, or some of them if
// the lanes are too few for the cores, so only sums cross between the ranks that share a lane.
#include "frontends/linalg/tasks/reflections.hpp"

#include "frontends/linalg/tiles/local_tiles.hpp"

namespace quiesce::linalg {

template <class T>
reflections<T>::reflections(tile_tasks<T>& tasks, reflection how, const matrix<T>& v, matrix<T>& c,
                            std::size_t widest)
    : tasks_(tasks), how_(how), v_(v), c_(c), left_(how.side_q == side::left), widest_(widest),
      ranks_(shape_of(c.grid())),
      most_chains_(tasks.host().gpus > 0 ? 1 : std::min<std::size_t>(tasks.host().threads, 16)) {
  if (!left_) std::swap(ranks_.down, ranks_.across);
  chains_ = ranks_.down;
  const std::size_t ids = lanes() * ranks_.down * most_chains_;
  first_id_ = is_distributed(c.grid()) ? tasks.in().owner().reserve_ids(ids) : 0;
}

template <class T> void reflections<T>::expect_lanes(std::size_t count) noexcept {
  const std::size_t own = std::max<std::size_t>(divide_up(count, ranks_.across), 1);
  const std::size_t each = std::min(most_chains_, divide_up(tasks_.host().threads, own));
  chains_ = ranks_.down * each;
  tasks_.expect_ready(2 * own * std::min(each, divide_up(v_.tiles_down(), ranks_.down)));
}

template <class T> interval reflections<T>::width_of(std::size_t lane) const noexcept {
  return left_ ? in_tile({0, c_.columns()}, lane, c_.tile_width())
               : in_tile({0, c_.rows()}, lane, c_.tile_height());
}

template <class T>
block<T> reflections<T>::sum_of(std::size_t position, std::size_t lane, std::size_t reflectors) {
  const std::size_t number = (lane * ranks_.down * most_chains_) + (position % chains_);
  const std::size_t width = width_of(lane).size();
  data<T, 2>& sum = sums_[number];
  if (!sum) {
    runtime& rt = tasks_.in().owner();
    const rectangle size = left_ ? rectangle{widest_, width} : rectangle{width, widest_};
    sum = is_distributed(c_.grid())
              ? rt.make<T>(size.down, size.across,
                           owner(owner_of(position, lane), first_id_ + number), tasks_.where())
              : rt.make<T>(size.down, size.across, tasks_.where());
  }
  return {sum, left_ ? area{{0, reflectors}, {0, width}} : area{{0, width}, {0, reflectors}}};
}

/// `chains` has a position of each chain that has terms.
template <class T>
void reflections<T>::submit_top(const reflector_block<T>& q, std::size_t lane, interval chains,
                                int priority) {
  const std::size_t count = q.columns.size();
  const std::size_t top = q.columns.first / v_.tile_height();
  const block<T> c = tasks_.output(c_, q.columns, width_of(lane), as_if_left());
  kernel_task<T> task("reflect", 1.5 * static_cast<double>(c.size() * count), priority);
  task.changes(c).needs(gpu_need::cublas, c.size());
  task.reads(tasks_.input(v_, q.columns, q.columns)).reads(q.t);
  bool has_own = false;
  for (std::size_t i = chains.first; i < chains.last; ++i) {
    if (i % chains_ == top % chains_) {
      has_own = true;
    } else {
      task.reads(sum_of(i, lane, count));
    }
  }
  task.changes(sum_of(top, lane, count), !has_own);
  const auto body = [how = how_, has_own](kernels<T>& device, const operands<T>& x) {
    const matrix_view<T> sum = x.outputs[1];
    bool has_rest = has_own;
    for (const matrix_view<const T> term : std::span(x.inputs).subspan(2)) {
      std::exchange(has_rest, true) ? device.add(T(1), term, sum)
                                    : device.copy(op::none, term, sum);
    }
    reflect_top(device, how, x.inputs[0], x.inputs[1], x.outputs[0], sum, has_rest,
                device.scratch(sum.rows(), sum.columns()));
  };
  tasks_.finish_after(tasks_.run(task, body), c.tile);
}

template <class T>
void reflections<T>::submit(const reflector_block<T>& q, std::size_t lane, int priority,
                            bool is_last) {
  // The tile sets are indexed by (position, lane).
  const tile_set of_c = local_tiles_of(c_, as_if_left());
  const tile_set of_v = local_tiles_of(v_).in_column(q.columns.first / v_.tile_width());
  const std::size_t top = q.columns.first / v_.tile_height();
  const bool has_t = tasks_.is_local(q.t.tile);
  if (!of_c.across.has(lane) && !of_v.across.has(lane) && !has_t) return;

  const std::size_t count = q.columns.size();
  const interval rest{q.columns.last, v_.rows()};
  const interval positions = tiles_under(rest, v_.tile_height());
  const interval chains{positions.first, std::min(positions.last, positions.first + chains_)};
  const auto v_at = [&](std::size_t i) {
    return tasks_.input(v_, in_tile(rest, i, v_.tile_height()), q.columns);
  };
  const auto c_at = [&](std::size_t i) {
    return tasks_.output(c_, in_tile(rest, i, v_.tile_height()), width_of(lane), as_if_left());
  };

  for_each_in({of_c, of_v}, positions, {lane, lane + 1}, {}, [&](std::size_t i, std::size_t) {
    const T beta = i < chains.last ? T(0) : T(1);
    const block<T> sum = sum_of(i, lane, count);
    left_ ? tasks_.gemm({op::adjoint, op::none, T(1), beta}, v_at(i), c_at(i), sum, priority)
          : tasks_.gemm({op::none, op::none, T(1), beta}, c_at(i), v_at(i), sum, priority);
  });
  if (of_c.across.has(lane) || of_v.down.has(top) || has_t)
    submit_top(q, lane, chains, priority + 1);
  for_each_in(
      {of_c, of_c.in_row(top), of_v}, positions, {lane, lane + 1}, {},
      [&](std::size_t i, std::size_t) {
        const block<T> sum = sum_of(top, lane, count);
        const block<T> c = c_at(i);
        event task =
            left_ ? tasks_.gemm({op::none, op::none, T(-1), T(1)}, v_at(i), sum, c, priority)
                  : tasks_.gemm({op::none, op::adjoint, T(-1), T(1)}, sum, v_at(i), c, priority);
        if (is_last) tasks_.finish_after(std::move(task), c.tile);
      });
}

#define QUIESCE_INSTANTIATE(T) template class reflections<T>;
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
