// The QR factorisation, products with its Q, and least squares: geqrf, unmqr, ungqr, geqrs and
// gels.
#include "frontends/linalg/routines/copy.hpp"
#include "frontends/linalg/routines/reflector_blocks.hpp"
#include "frontends/linalg/routines/singularity.hpp"
#include "frontends/linalg/routines/triangular.hpp"
#include "frontends/linalg/routines/working_copies.hpp"
#include "frontends/linalg/tasks/panel.hpp"
#include "frontends/linalg/tasks/range_scaling.hpp"
#include "frontends/linalg/tasks/reflections.hpp"

#include <fmt/format.h>

namespace quiesce::linalg {
namespace {

using detail::reflector_record;

/// Returns its blocks.
template <class T>
std::vector<reflector_block<T>> submit_panel(tile_tasks<T>& tasks, matrix<T>& a, const panel& which,
                                             std::size_t widest) {
  const data<T, 2> t = tasks.template make<T>(which.owner, widest, which.diagonal.size());
  std::vector<reflector_block<T>> blocks;
  std::vector<interval> in_panel;
  for (const interval each : diagonal_blocks(a, which.diagonal, widest)) {
    in_panel.push_back({each.first - which.diagonal.first, each.last - which.diagonal.first});
    blocks.push_back({each, {t, {{0, each.size()}, in_panel.back()}}});
  }
  if (auto task = panel_task(tasks, "geqrf", 2 * products_of(which), a, which)) {
    // cuSOLVER's workspace has a part of this size whatever the panel's.
    constexpr std::size_t fixed = std::size_t{1} << 20;
    task->writes(t).needs(gpu_need::cusolver,
                          (widest * (2 * which.rows.size() + 3 * which.columns.size())) + fixed);
    tasks.expect_ready(1);
    tasks.finish_after(tasks.run(*task, [in_panel](kernels<T>& device, const operands<T>& x) {
      const std::span tiles = std::span(x.outputs).first(x.outputs.size() - 1);
      factorise_panel<T>(device, tile_stack<T>(tiles), in_panel, x.outputs.back());
    }));
  }
  return blocks;
}

template <class T>
std::shared_ptr<const reflector_record<T>> submit_geqrf(tile_tasks<T>& tasks, matrix<T>& a) {
  const std::size_t order = std::min(a.rows(), a.columns());
  const std::size_t widest = widest_reflector_block(tasks.host(), a);
  auto record = std::make_shared<reflector_record<T>>(
      reflector_record<T>{{"the factorised matrix", a}, widest});
  reflections<T> trailing(tasks, {side::left, op::adjoint}, a, a, widest);
  for (const panel& each : panels_of(a)) {
    const std::vector<reflector_block<T>> blocks = submit_panel(tasks, a, each, widest);
    trailing.expect_lanes(a.tiles_across() - each.index - 1);
    for (std::size_t lane = each.index + 1; lane < a.tiles_across(); ++lane) {
      for (const reflector_block<T>& block : blocks)
        trailing.submit(block, lane, each.priority_of(lane), block.columns.last == order);
    }
    tasks.end_step();
    record->blocks.insert(record->blocks.end(), blocks.begin(), blocks.end());
  }
  tasks.expect_enough();
  return record;
}

/// If C `is_identity`, a block passes over the columns on its left, which are zero where it acts.
template <class T>
void submit_unmqr(tile_tasks<T>& tasks, reflection how, const matrix<T>& factors,
                  const reflector_record<T>& q, matrix<T>& c, bool is_identity = false) {
  if (q.blocks.empty()) return tasks.scale(T(1), c);
  reflections<T> product(tasks, how, factors, c, q.widest);
  const bool forward = (how.side_q == side::left) == (how.op_q == op::adjoint);
  const std::size_t count = q.blocks.size();
  const std::size_t at_once = solve_block(tasks.host(), product.lanes(), factors.tiles_down(),
                                          std::max(tile_bytes(factors), tile_bytes(c)));
  for (std::size_t first = 0; first < product.lanes(); first += at_once) {
    const std::size_t last = std::min(first + at_once, product.lanes());
    product.expect_lanes(last - first);
    std::size_t current_panel = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const reflector_block<T>& block = q.blocks[forward ? i : count - 1 - i];
      const std::size_t its_panel = block.columns.first / factors.tile_width();
      if (std::exchange(current_panel, its_panel) != its_panel) tasks.end_step();
      const std::size_t skipped = is_identity ? block.columns.first / c.tile_width() : 0;
      for (std::size_t lane = std::max(first, skipped); lane < last; ++lane)
        product.submit(block, lane, 0, i + 1 == count);
    }
    tasks.end_step();
  }
}

/// `of_a` is what the matrix was multiplied by before it was factorised, or null.
template <class T>
void submit_geqrs(tile_tasks<T>& tasks, op how, const matrix<T>& factors,
                  const reflector_record<T>& q, matrix<T>& b, matrix<T>& x, double rcond = 0,
                  const range_scaling<T>* of_a = nullptr) {
  const range_scaling<T> of_b(tasks, b);
  singularity_check<T> check(tasks, factors);
  check.add_diagonal({0, factors.columns()});
  check.add_rank(rcond);
  depend_on(tasks, check.outcome(), b);
  of_b.multiply(b);
  if (how == op::none) submit_unmqr(tasks, {side::left, op::adjoint}, factors, q, b);
  submit_trsm(tasks, {side::left, triangle::upper, how, diagonal::non_unit, T(1)}, factors, b);
  submit_copy(tasks, {}, b, x);
  if (how != op::none) submit_unmqr(tasks, {side::left, op::none}, factors, q, x);
  // In this order nothing overflows or underflows that does not in the end.
  if (of_a) of_a->multiply(x);
  of_b.divide(x);
  of_b.divide(b);
}

/// For an A that is not wide.
template <class T>
void submit_gels(tile_tasks<T>& tasks, op how, matrix<T>& a, matrix<T>& b, matrix<T>& x,
                 double rcond) {
  const range_scaling<T> of_a(tasks, a);
  of_a.multiply(a);
  submit_geqrs(tasks, how, a, *submit_geqrf(tasks, a), b, x, rcond, &of_a);
}

/// Gives `none` or `adjoint`.
template <class T> op unitary_op(const checks& check, op how) {
  if (is_complex<T> && how == op::transpose)
    check.refuse("a complex matrix takes op::none or op::adjoint");
  return how == op::none ? how : op::adjoint;
}

void check_least_squares(const checks& check, const operand& a, const operand& b,
                         const operand& x) {
  check.conform(a.rows, b.rows);
  check.conform(a.columns, x.rows);
  check.conform(b.columns, x.columns);
  check.writable(b, a);
  check.writable(x, a);
  check.writable(x, b);
}

} // namespace

template <class T> std::vector<T> reflectors<T>::tau(runtime& owner, location where) const {
  std::vector<T> all;
  if (!record_) checks("reflectors::tau", where).refuse(reflector_record<T>::unset);
  if (record_->tau) {
    const auto imported = owner.acquire(read(record_->tau), where);
    all.assign(imported.begin(), imported.end());
  }
  for (const reflector_block<T>& block : record_->blocks) {
    const auto t = owner.acquire(read(block.t.tile), where);
    for (std::size_t i = 0; i < block.columns.size(); ++i)
      all.push_back(t(i, block.t.used.columns.first + i));
  }
  return all;
}

template <class T> event geqrf(scope in, matrix<T>& a, reflectors<T>& q, location where) {
  const checks check("geqrf", where);
  check.writable({"A", a});
  if (working_copies<T> work(in, check, {&a}, where); work)
    return work.finish(geqrf(in, work.change(a), q, where));

  tile_tasks<T> tasks(in, a.grid(), where);
  reflector_record<T>::of(q) = submit_geqrf(tasks, a);
  return tasks.finish();
}

template <class T>
event unmqr(scope in, side side_q, op op_q, const matrix<T>& factors, const reflectors<T>& q,
            matrix<T>& c, location where) {
  const checks check("unmqr", where);
  const operand input("the factor", factors);
  const operand output("C", c);
  const reflection how{side_q, unitary_op<T>(check, op_q)};
  const reflector_record<T>& record = reflector_record<T>::of(check, q, input);
  check.conform(input.rows, side_q == side::left ? output.rows : output.columns);
  check.writable(output, input);
  if (working_copies<T> work(in, check, {&factors, &c}, where); work)
    return work.finish(unmqr(in, side_q, op_q, work.read(factors), q, work.change(c), where));

  tile_tasks<T> tasks(in, c.grid(), where);
  submit_unmqr(tasks, how, factors, blocks_for(tasks, record, factors), c);
  return tasks.finish();
}

template <class T>
event ungqr(scope in, const matrix<T>& factors, const reflectors<T>& q, matrix<T>& c,
            location where) {
  const checks check("ungqr", where);
  const operand input("the factor", factors);
  const operand output("C", c);
  const reflector_record<T>& record = reflector_record<T>::of(check, q, input);
  check.conform(input.rows, output.rows);
  if (c.columns() > c.rows())
    check.refuse(fmt::format("Q has {} columns, but C has {}", c.rows(), c.columns()));
  check.writable(output, input);
  if (working_copies<T> work(in, check, {&factors, &c}, where); work)
    return work.finish(ungqr(in, work.read(factors), q, work.change(c, {}, false), where));

  tile_tasks<T> tasks(in, c.grid(), where);
  set_identity(in, c, where);
  submit_unmqr(tasks, {side::left, op::none}, factors, blocks_for(tasks, record, factors), c, true);
  return tasks.finish();
}

template <class T>
event geqrs(scope in, op op_a, const matrix<T>& factors, const reflectors<T>& q, matrix<T>& b,
            matrix<T>& x, location where) {
  const checks check("geqrs", where);
  const op how = unitary_op<T>(check, op_a);
  const reflector_record<T>& record = reflector_record<T>::of(check, q, {"the factor", factors});
  if (factors.rows() < factors.columns())
    check.refuse("the factor has more columns than rows; factorise the adjoint, or use gels");
  check_least_squares(check, {"the factor", factors, how}, {"B", b}, {"X", x});
  if (working_copies<T> work(in, check, {&factors, &b, &x}, where); work) {
    return work.finish(
        geqrs(in, op_a, work.read(factors), q, work.change(b), work.change(x, {}, false), where));
  }

  tile_tasks<T> tasks(in, x.grid(), where);
  submit_geqrs(tasks, how, factors, blocks_for(tasks, record, factors), b, x);
  return tasks.finish();
}

template <class T>
event gels(scope in, op op_a, matrix<T>& a, matrix<T>& b, matrix<T>& x, location where) {
  return gels(in, op_a, a, b, x, 0.0, where);
}

template <class T>
event gels(scope in, op op_a, matrix<T>& a, matrix<T>& b, matrix<T>& x, double rcond,
           location where) {
  const checks check("gels", where);
  if (std::isnan(rcond) || rcond < 0 || rcond >= 1)
    check.refuse("rcond must be at least 0 and less than 1");
  const op how = unitary_op<T>(check, op_a);
  check_least_squares(check, {"A", a, how}, {"B", b}, {"X", x});
  check.writable({"A", a});
  if (working_copies<T> work(in, check, {&a, &b, &x}, where); work) {
    return work.finish(
        gels(in, op_a, work.change(a), work.change(b), work.change(x, {}, false), rcond, where));
  }

  tile_tasks<T> tasks(in, x.grid(), where);
  if (a.rows() >= a.columns()) {
    submit_gels(tasks, how, a, b, x, rcond);
  } else {
    matrix<T> tall(in.owner(), a.grid(), a.columns(), a.rows(), tile_argument(a), where);
    submit_mirror(tasks, op::adjoint, a, tall);
    submit_gels(tasks, how == op::none ? op::adjoint : op::none, tall, b, x, rcond);
  }
  return tasks.finish();
}

#define QUIESCE_INSTANTIATE(T)                                                                     \
  template class reflectors<T>;                                                                    \
  template event geqrf<T>(scope, matrix<T>&, reflectors<T>&, location);                            \
  template event unmqr<T>(scope, side, op, const matrix<T>&, const reflectors<T>&, matrix<T>&,     \
                          location);                                                               \
  template event ungqr<T>(scope, const matrix<T>&, const reflectors<T>&, matrix<T>&, location);    \
  template event geqrs<T>(scope, op, const matrix<T>&, const reflectors<T>&, matrix<T>&,           \
                          matrix<T>&, location);                                                   \
  template event gels<T>(scope, op, matrix<T>&, matrix<T>&, matrix<T>&, double, location);         \
  template event gels<T>(scope, op, matrix<T>&, matrix<T>&, matrix<T>&, location);
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
