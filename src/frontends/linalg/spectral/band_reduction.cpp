// A step factorises a panel that is as wide as the band, into Q = I - V T V^H. It multiplies the
// rest of the matrix by V T, with the tiles where they are, and then updates it. The next panel is
// updated first, and is factorised while the cores do the rest.
#include "frontends/linalg/spectral/band_reduction.hpp"

#include "frontends/linalg/cpu/kernels.hpp"
#include "frontends/linalg/kernels/householder.hpp"
#include "frontends/linalg/routines/records.hpp"
#include "frontends/linalg/tiles/local_tiles.hpp"

namespace quiesce::linalg {
namespace {

enum urgency : std::uint8_t { of_storing, of_update, of_product, of_next_panel };

constexpr op mirrored(op how) noexcept { return how == op::none ? op::adjoint : op::none; }

/// The `index`th group of `count` columns, in the rows `used` of a block that holds `rows`.
area group_of(interval rows, interval used, std::size_t count, interval index) noexcept {
  return {{used.first - rows.first, used.last - rows.first},
          {index.first * count, index.last * count}};
}

template <class T> void add_inputs(kernels<T>& device, const operands<T>& x) {
  for (const matrix_view<const T> term : x.inputs) device.add(T(1), term, x.outputs[0]);
}

/// `list` has the pieces of the panel, then for each of them a block to be V, then T, and then
/// perhaps tau. The first piece gets R.
template <class T> void factorise_pieces(op how, std::size_t pieces, arguments list) {
  cpu_kernels<T> cpu;
  const matrix_view<T> top = list.matrix<T>(0);
  const std::size_t width = how == op::none ? top.columns() : top.rows();
  std::vector<interval> cuts;
  for (std::size_t i = 0, first = 0; i < pieces; first = cuts[i++].last)
    cuts.push_back({first, first + list.matrix<T>(pieces + i).rows()});
  const matrix_view<T> panel = cpu.scratch(cuts.back().last, width);
  for (std::size_t i = 0; i < pieces; ++i)
    cpu.copy(how, list.matrix<const T>(i), cut_out(panel, cuts[i], {0, width}));

  const interval count{0, std::min(width, panel.rows())};
  const matrix_view<T> t = list.matrix<T>(2 * pieces);
  factorise_panel<T>(cpu, tile_stack<T>({&panel, 1}), {&count, 1}, t);
  cpu.copy(how, cut_out(panel, count, {0, width}),
           how == op::none ? cut_out(top, count, {0, width}) : cut_out(top, {0, width}, count));
  for (std::size_t j = 0; j < count.last; ++j) {
    std::fill_n(&panel(0, j), j, T(0));
    panel(j, j) = T(1);
    std::fill(&t(j, j) + 1, &t(0, j) + count.last, T(0));
    if (list.size() > (2 * pieces) + 1) list.array<T>((2 * pieces) + 1)[j] = t(j, j);
  }
  for (std::size_t i = 0; i < pieces; ++i)
    cpu.copy(op::none, cut_out(panel, cuts[i], count), list.matrix<T>(pieces + i));
}

/// One panel of op(a), and its effect on the columns to its right. Every rank makes it at the same
/// point. `rows_` and `columns_` are cut where the tiles are, and a block is named by its cut.
template <class T> class reduction_step {
public:
  reduction_step(tile_tasks<T>& tasks, const host_tasks& call, matrix<T>& a, op how,
                 interval columns, std::size_t top)
      : tasks_(tasks), call_(call), a_(a), how_(how), panel_(columns),
        rows_(cut_by_tiles({top, axis(how).extent}, axis(how))),
        columns_(cut_by_tiles({columns.last, axis(mirrored(how)).extent}, axis(mirrored(how)))),
        count_(std::min(columns.size(), axis(how).extent - top)),
        panel_owner_(owner_of(a, rows_.front(), columns, how)),
        factors_(call, (2 * rows_.size()) + 1), sums_(call, columns_.size() * rows_.size()),
        results_(call, 2 * columns_.size()) {}

  void factorise(dense_reflectors<T>* kept);
  /// op(A) = Q^H op(A). The next panel is its first rows.
  void reflect();
  /// op(A) = Q^H op(A) Q, in the lower triangle. The next panel is its first columns.
  void reflect_both_sides();

private:
  struct partial_sum {
    std::size_t number;
    int owner;
    std::vector<std::size_t> terms;
  };

  tile_axis axis(op how) const noexcept { return how == op::none ? rows_of(a_) : columns_of(a_); }
  triangle stored_part() const noexcept {
    return how_ == op::none ? triangle::lower : triangle::upper;
  }
  /// Whether this rank is in the grid's row or column that has a cut.
  bool has_row(std::size_t i) const noexcept {
    return local_tiles_of(a_, how_).down.has(rows_[i].first / a_.tile_height());
  }
  bool has_column(std::size_t j) const noexcept {
    return local_tiles_of(a_, how_).across.has(columns_[j].first / a_.tile_height());
  }
  /// V and V T for a cut of the rows. They are apart, since most ranks need only one.
  const data<T, 2>& v(std::size_t i) {
    return factors_.at(2 * i, panel_owner_, rows_[i].size(), count_);
  }
  const data<T, 2>& vt(std::size_t i) {
    return factors_.at((2 * i) + 1, panel_owner_, rows_[i].size(), count_);
  }
  const data<T, 2>& t() { return factors_.at(2 * rows_.size(), panel_owner_, count_, count_); }
  const data<T, 2>& sum(std::size_t j, const partial_sum& which) {
    return sums_.at((j * rows_.size()) + which.number, which.owner, columns_[j].size(), count_);
  }
  /// The block that has op(A)^H at (j, i), and the `op` that gives that.
  std::pair<block<T>, op> term(std::size_t j, std::size_t i, bool hermitian);
  std::vector<partial_sum> multiply(std::size_t j, bool hermitian);
  /// The cuts of the rows, with the next panel's apart. Each comes with the number of its own.
  std::vector<std::pair<interval, std::size_t>> cuts_for_next_panel() const;
  /// That block of op(A) less L R^H.
  void subtract(interval rows, interval columns, const block<T>& left, const block<T>& right,
                int priority);

  tile_tasks<T>& tasks_;
  const host_tasks& call_;
  matrix<T>& a_;
  op how_;
  interval panel_;
  std::vector<interval> rows_;
  std::vector<interval> columns_;
  /// Of reflectors.
  std::size_t count_;
  int panel_owner_;
  numbered_blocks<T> factors_;
  numbered_blocks<T> sums_;
  numbered_blocks<T> results_;
};

template <class T> void reduction_step<T>::factorise(dense_reflectors<T>* kept) {
  const interval own{rows_.front().first, rows_.front().first + count_};
  const auto has_piece = [&](interval rows) {
    return call_.concerns(owner_of(a_, rows, panel_, how_));
  };
  if (std::ranges::any_of(rows_, has_piece) || (kept && call_.concerns(call_.owner_in_turn(0)))) {
    access_list list(update(part_of(a_, rows_.front(), panel_, how_)));
    for (const interval rows : std::span(rows_).subspan(1))
      list.push_back(read(part_of(a_, rows, panel_, how_)));
    for (std::size_t i = 0; i < rows_.size(); ++i) list.push_back(write(v(i)));
    list.push_back(write(t()));
    if (kept) list.push_back(write(kept->tau.part(own.first, count_)));
    call_.run(
        "band panel", std::move(list),
        [how = how_, pieces = rows_.size()](arguments x) { factorise_pieces<T>(how, pieces, x); },
        of_next_panel,
        flops_of<T>(static_cast<double>((rows_.back().last - own.first) * count_ * count_)));
  }
  for (std::size_t i = 0; call_.concerns(panel_owner_) && i < rows_.size(); ++i)
    tasks_.gemm({op::none, op::none, T(1), T(0)}, v(i), t(), vt(i), of_next_panel);
  for (std::size_t i = 0; kept && i < rows_.size(); ++i) {
    if (!call_.concerns(panel_owner_, owner_of(kept->vectors, rows_[i], own))) continue;
    kernel_task<T> task("keep reflectors", static_cast<double>(rows_[i].size() * count_),
                        of_storing);
    task.reads(v(i)).changes(tasks_.output(kept->vectors, rows_[i], own));
    tasks_.run(task.needs(gpu_need::never), [](kernels<T>& device, const operands<T>& x) {
      device.copy(op::none, x.inputs[0], x.outputs[0]);
    });
  }
}

template <class T>
std::pair<block<T>, op> reduction_step<T>::term(std::size_t j, std::size_t i, bool hermitian) {
  if (hermitian && i < j) return {tasks_.input(a_, columns_[j], rows_[i], how_), how_};
  return {tasks_.input(a_, rows_[i], columns_[j], how_), mirrored(how_)};
}

/// Submits the sums that make up a cut of op(A)^H V T. Each has terms of one rank, and so few that
/// its cores have two sums each. It returns none if the cut does not concern this rank.
template <class T>
auto reduction_step<T>::multiply(std::size_t j, bool hermitian) -> std::vector<partial_sum> {
  const std::size_t cores = tasks_.host().threads * call_.rank_count();
  const std::size_t longest =
      std::clamp<std::size_t>(rows_.size() * columns_.size() / (2 * cores), 1, 8);
  std::vector<partial_sum> sums;
  if (!call_.concerns(panel_owner_) && !has_column(j) && !(hermitian && has_row(j))) return sums;
  std::map<int, std::size_t> open;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const int owner = hermitian && i < j ? owner_of(a_, columns_[j], rows_[i], how_)
                                         : owner_of(a_, rows_[i], columns_[j], how_);
    const std::size_t number = open.try_emplace(owner, sums.size()).first->second;
    if (number == sums.size()) sums.push_back({number, owner, {}});
    sums[number].terms.push_back(i);
    if (sums[number].terms.size() == longest) open.erase(owner);
  }
  for (const partial_sum& each : sums) {
    if (!call_.concerns(each.owner, panel_owner_)) continue;
    kernel_task<T> task("band product", 0, of_product);
    task.writes(sum(j, each));
    std::vector<std::optional<op>> general;
    for (const std::size_t i : each.terms) {
      const auto [tile, how] = term(j, i, hermitian);
      task.reads(tile).reads(vt(i));
      task.flops += flops_of<T>(static_cast<double>(tile.size() * count_));
      general.push_back(hermitian && i == j ? std::nullopt : std::optional(how));
    }
    tasks_.run(task, [general, part = stored_part()](kernels<T>& device, const operands<T>& x) {
      for (std::size_t k = 0; k < general.size(); ++k) {
        const T beta = k == 0 ? T(0) : T(1);
        const matrix_view<const T> tile = x.inputs[2 * k];
        const matrix_view<const T> right = x.inputs[(2 * k) + 1];
        general[k]
            ? device.gemm({*general[k], op::none, T(1), beta}, tile, right, x.outputs[0])
            : device.symm({is_complex<T>, side::left, part, T(1), beta}, tile, right, x.outputs[0]);
      }
    });
  }
  return sums;
}

template <class T>
std::vector<std::pair<interval, std::size_t>> reduction_step<T>::cuts_for_next_panel() const {
  const interval first = rows_.front();
  const std::size_t edge = std::min(first.first + panel_.size(), first.last);
  std::vector<std::pair<interval, std::size_t>> cuts{{{first.first, edge}, 0}};
  if (edge < first.last) cuts.push_back({{edge, first.last}, 0});
  for (std::size_t i = 1; i < rows_.size(); ++i) cuts.emplace_back(rows_[i], i);
  return cuts;
}

template <class T>
void reduction_step<T>::subtract(interval rows, interval columns, const block<T>& left,
                                 const block<T>& right, int priority) {
  const bool as_stored = how_ == op::none;
  tasks_.gemm({op::none, op::adjoint, T(-1), T(1)}, as_stored ? left : right,
              as_stored ? right : left, part_of(a_, rows, columns, how_), priority);
}

template <class T> void reduction_step<T>::reflect() {
  std::vector<std::pair<std::size_t, partial_sum>> totals;
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    const std::vector<partial_sum> sums = multiply(j, false);
    if (sums.empty()) continue;
    totals.emplace_back(j, sums.front());
    const auto is_own = [&](const partial_sum& each) { return call_.concerns(each.owner); };
    if (sums.size() == 1 || std::ranges::none_of(sums, is_own)) continue;
    kernel_task<T> task("band sum", static_cast<double>(sums.size() * columns_[j].size() * count_),
                        of_next_panel);
    task.changes(sum(j, sums.front()));
    for (const partial_sum& each : std::span(sums).subspan(1)) task.reads(sum(j, each));
    tasks_.run(task, add_inputs<T>);
  }
  int priority = of_next_panel;
  for (const auto& [rows, i] : cuts_for_next_panel()) {
    for (const auto& [j, total] : totals) {
      if (call_.concerns(owner_of(a_, rows, columns_[j], how_), panel_owner_, total.owner))
        subtract(rows, columns_[j], {v(i), group_of(rows_[i], rows, count_, {0, 1})}, sum(j, total),
                 priority);
    }
    priority = of_update;
  }
}

// With X = A V T and W = X - V (V T)^H X / 2, A becomes A - V W^H - W V^H. Each cut has a block
// [V, W, V], so that this is one product.
template <class T> void reduction_step<T>::reflect_both_sides() {
  const auto keeper = [&](std::size_t i) { return owner_of(a_, rows_[i], rows_[i]); };
  const auto both = [&](std::size_t i, interval used, interval which) -> block<T> {
    return {results_.at(2 * i, keeper(i), rows_[i].size(), 3 * count_),
            group_of(rows_[i], used, count_, which)};
  };
  const auto inner = [&](std::size_t i) {
    return results_.at((2 * i) + 1, keeper(i), count_, count_);
  };
  bool keeps_any = false;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const std::vector<partial_sum> sums = multiply(i, true);
    keeps_any = keeps_any || call_.concerns(keeper(i));
    const auto is_own = [&](const partial_sum& each) { return call_.concerns(each.owner); };
    if (!call_.concerns(panel_owner_) && std::ranges::none_of(sums, is_own)) continue;
    kernel_task<T> task("band sum", static_cast<double>(rows_[i].size() * count_ * count_),
                        of_next_panel);
    task.writes(both(i, rows_[i], {0, 3})).writes(inner(i)).reads(v(i)).reads(vt(i));
    for (const partial_sum& each : sums) task.reads(sum(i, each));
    tasks_.run(task, [rows = rows_[i], count = count_](kernels<T>& device, const operands<T>& x) {
      const auto group = [&](auto of, std::size_t k) {
        return group_of(rows, rows, count, {k, k + 1}).of(of);
      };
      for (const std::size_t k : {0, 2}) device.copy(op::none, x.inputs[0], group(x.outputs[0], k));
      const matrix_view<T> total = group(x.outputs[0], 1);
      device.copy(op::none, x.inputs[2], total);
      for (const auto& term : std::span(x.inputs).subspan(3)) device.add(T(1), term, total);
      device.gemm({op::adjoint, op::none, T(1), T(0)}, x.inputs[1], total, x.outputs[1]);
    });
  }
  if (keeps_any && rows_.size() > 1) {
    kernel_task<T> task("band sum", static_cast<double>(rows_.size() * count_ * count_),
                        of_next_panel);
    task.changes(inner(0));
    for (std::size_t i = 1; i < rows_.size(); ++i) task.reads(inner(i));
    tasks_.run(task, add_inputs<T>);
  }
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    if (!call_.concerns(keeper(i), keeper(0))) continue;
    kernel_task<T> task("band sum", static_cast<double>(rows_[i].size() * count_ * count_),
                        of_next_panel);
    tasks_.run(task.changes(both(i, rows_[i], {0, 2})).reads(inner(0)),
               [rows = rows_[i], count = count_](kernels<T>& device, const operands<T>& x) {
                 device.gemm({op::none, op::none, T(-0.5), T(1)},
                             group_of(rows, rows, count, {0, 1}).of(x.outputs[0]), x.inputs[0],
                             group_of(rows, rows, count, {1, 2}).of(x.outputs[0]));
               });
  }

  const auto cuts = cuts_for_next_panel();
  std::vector<std::size_t> own_rows;
  std::vector<std::size_t> all_rows;
  for (std::size_t k = 0; k < cuts.size(); ++k) {
    all_rows.push_back(k);
    if (has_row(cuts[k].second)) own_rows.push_back(k);
  }
  for (std::size_t first = 0; first < cuts.size(); ++first) {
    const auto& [columns, j] = cuts[first];
    const int priority = first == 0 ? of_next_panel : of_update;
    if (call_.concerns(keeper(j))) {
      kernel_task<T> task("her2k", static_cast<double>(columns.size() * columns.size() * count_),
                          priority);
      task.changes(part_of(a_, columns, columns));
      task.reads(both(j, columns, {0, 1})).reads(both(j, columns, {1, 2}));
      tasks_.run(task, [part = stored_part()](kernels<T>& device, const operands<T>& x) {
        device.rank_2k({is_complex<T>, part, op::none, T(-1), T(1)}, x.inputs[0], x.inputs[1],
                       x.outputs[0]);
      });
    }
    if (!keeps_any && !has_column(j)) continue;
    for (const std::size_t k : call_.concerns(keeper(j)) ? all_rows : own_rows) {
      const auto& [rows, i] = cuts[k];
      if (k > first && call_.concerns(owner_of(a_, rows, columns, how_), keeper(i), keeper(j)))
        subtract(rows, columns, both(i, rows, {0, 2}), both(j, columns, {1, 3}), priority);
    }
  }
}

} // namespace

template <class T>
void start_reflectors(tile_tasks<T>& tasks, const host_tasks& call, rectangle size,
                      std::size_t tile, std::size_t skipped, dense_reflectors<T>& q) {
  q.vectors = {call.in().owner(), call.ranks(), size.down, size.across, tile, call.where()};
  for_each_local(q.vectors, [&](std::size_t i, std::size_t j) {
    if (i >= j) tasks.fill(T(0), q.vectors.tile(i, j));
  });
  q.tau = call.make<T>(call.owner_in_turn(0), size.across);
  if (skipped > 0) {
    call.run("fill", access_list(write(q.tau.part(0, std::min(skipped, size.across)))),
             [](arguments x) { std::ranges::fill(x.array<T>(0), T(0)); });
  }
  using record = detail::reflector_record<T>;
  record::of(q.q) = std::make_shared<record>(record{{"the reflectors", q.vectors}, 0, {}, q.tau});
}

template <class T>
void reduce_hermitian_to_band(tile_tasks<T>& tasks, const host_tasks& call, std::size_t width,
                              triangle part, matrix<T>& a, dense_reflectors<T>* q) {
  const std::size_t order = a.rows();
  if (q) start_reflectors(tasks, call, {order, order}, a.tile_height(), width, *q);
  for (std::size_t top = width; top < order; top += width) {
    reduction_step<T> step(tasks, call, a, part == triangle::lower ? op::none : op::adjoint,
                           {top - width, top}, top);
    step.factorise(q);
    step.reflect_both_sides();
    tasks.end_step();
  }
}

template <class T>
void reduce_to_upper_band(tile_tasks<T>& tasks, const host_tasks& call, std::size_t width,
                          matrix<T>& a, dense_reflectors<T>* q, dense_reflectors<T>* p) {
  const std::size_t order = a.columns();
  if (q) start_reflectors(tasks, call, {a.rows(), order}, a.tile_height(), 0, *q);
  if (p) start_reflectors(tasks, call, {order, order}, a.tile_height(), width, *p);
  for (std::size_t first = 0; first < order; first += width) {
    const interval panel{first, std::min(first + width, order)};
    for (const op how : {op::none, op::adjoint}) {
      if (how == op::adjoint && panel.last == order) break;
      reduction_step<T> step(tasks, call, a, how, panel, how == op::none ? first : panel.last);
      step.factorise(how == op::none ? q : p);
      step.reflect();
      tasks.end_step();
    }
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define QUIESCE_INSTANTIATE(T)                                                                     \
  template void start_reflectors<T>(tile_tasks<T>&, const host_tasks&, rectangle, std::size_t,     \
                                    std::size_t, dense_reflectors<T>&);                            \
  template void reduce_hermitian_to_band<T>(tile_tasks<T>&, const host_tasks&, std::size_t,        \
                                            triangle, matrix<T>&, dense_reflectors<T>*);           \
  template void reduce_to_upper_band<T>(tile_tasks<T>&, const host_tasks&, std::size_t,            \
                                        matrix<T>&, dense_reflectors<T>*, dense_reflectors<T>*);
// NOLINTEND(bugprone-macro-parentheses)
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
