// The chase's reflectors are short, and mix rows across any edge between tiles. So the matrix is
// first dealt out in strips of whole columns, which are independent. A strip is kept as its
// adjoint, in which the rows that a reflector meets lie together.
#include "frontends/linalg/spectral/back_transformation.hpp"

#include "frontends/linalg/cpu/blas_buffers.hpp"
#include "frontends/linalg/cpu/kernels.hpp"
#include "frontends/linalg/tiles/local_tiles.hpp"

namespace quiesce::linalg {
namespace {

template <class From, class To>
void copy_adjoint(matrix_view<const From> a, matrix_view<To> b) noexcept {
  constexpr std::size_t together = 8;
  for (std::size_t left = 0; left < a.columns(); left += together) {
    for (std::size_t i = 0; i < a.rows(); ++i) {
      for (std::size_t j = left; j < std::min(left + together, a.columns()); ++j)
        b(j, i) = conjugate(a(i, j));
    }
  }
}

/// Reflectors of one step of some sweeps, and where their V and Y are in the block that has those.
struct diamond {
  /// In the block of reflectors.
  area stored;
  /// The rows that it mixes.
  interval rows;
  area v;
  area y;
};

/// Those of a segment and a group of sweeps, in the order in which Q applies them. A reflector
/// comes after those of later sweeps at its own step and at earlier ones.
std::vector<diamond> diamonds_of(const reduction_sizes& sizes, std::size_t group,
                                 std::size_t segment) {
  const band& shape = sizes.shape;
  const std::size_t start = shape.columns(segment, (group * sizes.sweeps_at_once) + 1).first;
  std::vector<diamond> found;
  for (std::size_t down = 0, next = 0; down < shape.ring_columns(); down += shape.width) {
    for (std::size_t end = sizes.sweeps_at_once; end > 0; end -= sizes.diamond) {
      const std::size_t sweep = end - sizes.diamond;
      const std::size_t top = start + down + sweep;
      if (top >= shape.order) continue;
      const std::size_t count = std::min(sizes.diamond, shape.order - top);
      const interval rows{top, std::min(top + shape.width + count - 1, shape.order)};
      found.push_back({{{down, down + shape.width}, {sweep, sweep + count}},
                       rows,
                       {{0, rows.size()}, {next, next + count}},
                       {{0, rows.size()}, {next + count, next + (2 * count)}}});
      next += 2 * count;
    }
  }
  return found;
}

template <class T> class column_strips {
public:
  /// For those columns of a matrix that has the band's order as its rows.
  column_strips(tile_tasks<T>& tasks, const host_tasks& call, const reduction_sizes& sizes,
                interval columns)
      : tasks_(tasks), call_(call), sizes_(sizes), columns_(columns) {
    const std::size_t wanted =
        divide_up(columns.size(), sizes.strip * sizes.workers) * sizes.workers;
    const std::size_t granule = std::min<std::size_t>(sizes.strip, 16);
    cuts_ = {columns.size(), divide_up(columns.size(), wanted * granule) * granule, 0};
    for (std::size_t k = 0; k < divide_up(cuts_.extent, cuts_.side); ++k)
      strips_.push_back(call.make<T>(call.owner_in_turn(k), cuts_.tile(k).size(), order()));
  }

  template <class Element> void load(const matrix<Element>& from) {
    for_each_piece(from, columns_.first, [&](const auto& of_matrix, const data<T, 2>& of_strip) {
      call_.run("to strip", {write(of_strip), read(of_matrix)},
                [](arguments x) { copy_adjoint(x.matrix<const Element>(1), x.matrix<T>(0)); });
    });
  }

  /// To its first columns.
  void store(matrix<T>& to) {
    for_each_piece(to, 0, [&](const data<T, 2>& of_matrix, const data<T, 2>& of_strip) {
      call_.run("from strip", {write(of_matrix), read(of_strip)},
                [](arguments x) { copy_adjoint(x.matrix<const T>(1), x.matrix<T>(0)); });
    });
  }

  /// C = op(Q) C.
  void apply(op how, chase_reflectors<T>& q) {
    const bool forward = how == op::none;
    numbered_blocks<T> formed(call_, users() * formed_ahead);
    for (std::size_t g = 0, turn = 0; g < q.groups(); ++g) {
      const std::size_t group = forward ? q.groups() - 1 - g : g;
      const std::size_t count = q.segments(group);
      for (std::size_t k = 0; k < count; ++k) {
        const std::size_t segment = forward ? k : count - 1 - k;
        apply_block(forward, q, group, segment, formed, turn++ % formed_ahead);
        q.drop(group, segment);
      }
    }
  }

private:
  using shared_diamonds = std::shared_ptr<const std::vector<diamond>>;

  /// Diamonds take turns in so many blocks. Formed any earlier, they would hold up the chase, and
  /// fill more memory than the matrix.
  static constexpr std::size_t formed_ahead = 8;

  std::size_t order() const noexcept { return sizes_.shape.order; }
  /// The ranks that have strips.
  std::size_t users() const noexcept { return std::min(strips_.size(), call_.rank_count()); }

  /// Calls `visit` with the parts in which a tile of `a` meets a strip. The first strip starts at
  /// its column `left`.
  template <class Element, class Visit>
  void for_each_piece(const matrix<Element>& a, std::size_t left, const Visit& visit) const {
    const std::vector<interval> down = cut_by_tiles({0, order()}, rows_of(a));
    for (std::size_t k = 0; k < strips_.size(); ++k) {
      const interval own{left + cuts_.tile(k).first, left + cuts_.tile(k).last};
      for (const interval columns : cut_by_tiles(own, columns_of(a))) {
        for (const interval rows : down) {
          if (!call_.concerns(call_.owner_in_turn(k), owner_of(a, rows, columns))) continue;
          visit(part_of(a, rows, columns), strips_[k].part(columns.first - own.first, rows.first,
                                                           columns.size(), rows.size()));
        }
      }
    }
  }

  /// Each rank that has strips forms the diamonds for itself, since those are larger than the
  /// reflectors.
  void apply_block(bool forward, chase_reflectors<T>& q, std::size_t group, std::size_t segment,
                   numbered_blocks<T>& formed, std::size_t turn) {
    auto diamonds = std::make_shared<std::vector<diamond>>(diamonds_of(sizes_, group, segment));
    if (!forward) std::ranges::reverse(*diamonds);
    for (std::size_t user = 0; user < users(); ++user) {
      const int runner = call_.owner_in_turn(user);
      if (!call_.concerns(runner, call_.owner_in_turn(segment))) continue;
      const data<T, 2>& block =
          formed.at((turn * users()) + user, runner, sizes_.shape.width + sizes_.diamond,
                    2 * sizes_.shape.steps * sizes_.sweeps_at_once);
      form(diamonds, q.at(group, segment), block);
      for (std::size_t i = user; i < strips_.size() && call_.concerns(runner); i += users())
        reflect(forward, diamonds, block, strips_[i]);
    }
  }

  void form(const shared_diamonds& diamonds, const data<T, 2>& stored, const data<T, 2>& block) {
    const auto body = [diamonds](arguments x) {
      const matrix_view<T> all = x.matrix<T>(0);
      const blas_guard guard;
      for (const diamond& each : *diamonds)
        form_diamond(each.stored.of(x.matrix<const T>(1)), each.v.of(all), each.y.of(all));
    };
    call_.run("form diamonds", {write(block), read(stored)}, body);
  }

  void reflect(bool forward, const shared_diamonds& diamonds, const data<T, 2>& block,
               const data<T, 2>& strip) {
    const std::size_t widest = sizes_.diamond;
    const std::size_t elements = 2 * diamonds->size() * widest * block.rows();
    kernel_task<T> task("apply diamonds", static_cast<double>(strip.rows() * elements), 0);
    task.changes(strip).reads(block).needs(gpu_need::cublas, strip.rows() * widest);
    tasks_.run(task, [=](kernels<T>& device, const operands<T>& x) {
      const interval all{0, x.outputs[0].rows()};
      const matrix_view<T> room = device.scratch(all.size(), widest);
      for (const diamond& each : *diamonds) {
        const matrix_view<T> c = cut_out(x.outputs[0], all, each.rows);
        const matrix_view<T> sum = cut_out(room, all, {0, each.v.columns.size()});
        device.gemm({op::none, op::none, T(1), T(0)}, c,
                    (forward ? each.v : each.y).of(x.inputs[0]), sum);
        device.gemm({op::none, op::adjoint, T(-1), T(1)}, sum,
                    (forward ? each.y : each.v).of(x.inputs[0]), c);
      }
    });
  }

  tile_tasks<T>& tasks_;
  const host_tasks& call_;
  const reduction_sizes& sizes_;
  interval columns_;
  tile_axis cuts_{};
  std::vector<data<T, 2>> strips_;
};

} // namespace

/// Only its top left `corner` is left to be written. The rest is zero, and goes on with a diagonal
/// of ones if it has more columns.
template <class T> matrix<T> unitary_factor<T>::around(rectangle corner, rectangle size) const {
  matrix<T> made(call_.in().owner(), call_.ranks(), size.down, size.across, sizes_.tile,
                 call_.where());
  for_each_local(made, [&](std::size_t i, std::size_t j) {
    const window place = window_of(made, i, j, {});
    if (place.rows.last <= corner.down && place.columns.last <= corner.across) return;
    call_.run("fill", access_list(write(made.tile(i, j))), [=](arguments x) {
      const matrix_view<T> tile = x.matrix<T>(0);
      cpu_kernels<T>::fill(T(0), tile);
      for (std::size_t k = 0; k < tile.columns() && i == j; ++k) {
        if (place.columns.first + k >= corner.across) tile(k, k) = T(1);
      }
    });
  });
  return made;
}

template <class T>
template <class Element>
void unitary_factor<T>::through_chase(op how, matrix<Element> from, interval columns,
                                      matrix<T>& to) {
  column_strips<T> strips(tasks_, call_, sizes_, columns);
  strips.load(std::exchange(from, {}));
  strips.apply(how, chased);
  strips.store(to);
}

template <class T>
template <class Element>
matrix<T> unitary_factor<T>::times(matrix<Element> c, interval columns) {
  const std::size_t order = sizes_.shape.order;
  const interval given{columns.first, std::min(columns.last, c.columns())};
  matrix<T> result =
      around({order, given.size()}, {banded.vectors.rows(), first ? given.size() : columns.size()});
  through_chase(op::none, std::move(c), given, result);
  unmqr(call_.in(), side::left, op::none, banded.vectors, banded.q, result, call_.where());
  banded = {};
  return first.times(std::move(result), columns.size());
}

template <class T> matrix<T> unitary_factor<T>::adjoint_times(matrix<T> c) {
  c = first.adjoint_times(std::move(c));
  unmqr(call_.in(), side::left, op::adjoint, banded.vectors, banded.q, c, call_.where());
  banded = {};
  const rectangle size{sizes_.shape.order, c.columns()};
  matrix<T> result = around(size, size);
  through_chase(op::adjoint, std::move(c), {0, size.across}, result);
  return result;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define QUIESCE_INSTANTIATE(T)                                                                     \
  template class unitary_factor<T>;                                                                \
  template matrix<T> unitary_factor<T>::times(matrix<T>, interval);
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE
// NOLINTEND(bugprone-macro-parentheses)
template auto unitary_factor<std::complex<float>>::times(matrix<float>, interval)
    -> matrix<std::complex<float>>;
template auto unitary_factor<std::complex<double>>::times(matrix<double>, interval)
    -> matrix<std::complex<double>>;

} // namespace quiesce::linalg
