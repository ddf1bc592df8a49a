// trsm: substitution by tiles. The lanes of B (its columns of tiles if A is on the left, else its
// rows) are independent, and each step finds one tile of every lane.
#include "linalg/triangular_solve.hpp"

#include "linalg/checks.hpp"
#include "linalg/scalars.hpp"
#include "linalg/shares.hpp"

namespace quiesce::linalg {
namespace {

template <class T>
void solve_lanes(tile_tasks<T>& tasks, const trsm_arguments<T>& how, const matrix<T>& a,
                 matrix<T>& b, interval lanes) {
  const bool left = how.side_a == side::left;
  const std::size_t steps = a.tiles_down();
  // The loops below go lane by lane within each position, so their shares are (lane, position).
  const share of_b = left ? share_of(b).transposed() : share_of(b);
  const share of_a = left ? share_of(a, how.op_a).transposed() : share_of(a, how.op_a);
  const auto output = [&](std::size_t lane, std::size_t i) {
    return left ? b.transient_tile(i, lane) : b.transient_tile(lane, i);
  };
  // What the next step waits for goes first.
  constexpr int solve_priority = 2;
  constexpr int look_ahead_priority = 1;

  for (std::size_t step = 0; step < steps; ++step) {
    const std::size_t k = how.runs_forward() ? step : steps - 1 - step;
    const T alpha = step == 0 ? how.alpha : T(1);
    for_each_in({of_b, of_a.at(k, k)}, lanes, {k, k + 1}, {}, [&](std::size_t lane, std::size_t) {
      const data<T, 2> tile = output(lane, k);
      event solved = tasks.trsm(how.scaled_by(alpha), tasks.input(a, k, k), tile, solve_priority);
      if (step + 1 == steps || is_spread(b.grid())) tasks.finish_after(std::move(solved), tile);
    });
    const auto eliminate = [&](std::size_t lane, std::size_t i) {
      const int priority = i == k + 1 || i + 1 == k ? look_ahead_priority : 0;
      if (left) {
        tasks.gemm({how.op_a, op::none, T(-1), alpha}, tasks.input(a, i, k, how.op_a),
                   tasks.input(b, k, lane), output(lane, i), priority);
      } else {
        tasks.gemm({op::none, how.op_a, T(-1), alpha}, tasks.input(b, lane, k),
                   tasks.input(a, k, i, how.op_a), output(lane, i), priority);
      }
    };
    for_each_in({of_b, of_b.in_column(k), of_a.in_row(k)}, lanes,
                how.runs_forward() ? interval{k + 1, steps} : interval{0, k}, {}, eliminate,
                !how.runs_forward());
    tasks.end_step();
  }
}

} // namespace

template <class T>
void submit_trsm(tile_tasks<T>& tasks, const trsm_arguments<T>& how, const matrix<T>& a,
                 matrix<T>& b) {
  if (b.rows() == 0 || b.columns() == 0 || how.alpha == T(0)) {
    tasks.scale(T(0), b);
    return;
  }
  const bool left = how.side_a == side::left;
  const std::size_t lanes = left ? b.tiles_across() : b.tiles_down();
  const rectangle ranks = shape_of(b.grid());
  const std::size_t lane_ranks = left ? ranks.across : ranks.down;
  const std::size_t own_steps = divide_up(a.tiles_down(), left ? ranks.down : ranks.across);
  const std::size_t block =
      lane_ranks * solve_block(tasks.host(), divide_up(lanes, lane_ranks), own_steps,
                               std::max(tile_bytes(a), tile_bytes(b)));
  for (std::size_t first = 0; first < lanes; first += block) {
    solve_lanes(tasks, how, a, b, {first, std::min(first + block, lanes)});
  }
}

template <class T>
event trsm(scope in, side side_a, triangle part, op op_a, diagonal diagonal_a,
           std::type_identity_t<T> alpha, const matrix<T>& a, matrix<T>& b, location where) {
  const checks check("trsm", where);
  const operand input("A", a);
  const operand output("B", b);
  check.square(input);
  check.conform(input.rows, side_a == side::left ? output.rows : output.columns);
  check.writable(output, input);

  tile_tasks<T> tasks(in, b.grid(), where);
  submit_trsm(tasks, {side_a, part, op_a, diagonal_a, alpha}, a, b);
  return tasks.finish();
}

#define QUIESCE_INSTANTIATE(T)                                                                     \
  template void submit_trsm<T>(tile_tasks<T>&, const trsm_arguments<T>&, const matrix<T>&,         \
                               matrix<T>&);                                                        \
  template event trsm<T>(scope, side, triangle, op, diagonal, T, const matrix<T>&, matrix<T>&,     \
                         location);
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)

} // namespace quiesce::linalg
