// trsm: substitution by tiles. The lanes of B (its columns of tiles if A is on the left, else its
// rows) are independent, and each step finds one tile of every lane.
#include "linalg/triangular_solve.hpp"

#include "linalg/checks.hpp"
#include "linalg/scalars.hpp"

namespace quiesce::linalg {
namespace {

template <class T>
void solve_lanes(tile_tasks<T>& tasks, const trsm_arguments<T>& how, const matrix<T>& a,
                 matrix<T>& b, interval lanes) {
  const bool left = how.side_a == side::left;
  const std::size_t steps = a.tiles_down();
  const auto position = [&](std::size_t step) {
    return how.runs_forward() ? step : steps - 1 - step;
  };
  // What the next step waits for goes first.
  constexpr int solve_priority = 2;
  constexpr int look_ahead_priority = 1;

  for (std::size_t step = 0; step < steps; ++step) {
    const std::size_t k = position(step);
    const T alpha = step == 0 ? how.alpha : T(1);
    for (std::size_t lane = lanes.first; lane < lanes.last; ++lane) {
      event solved = tasks.trsm(how.scaled_by(alpha), a.tile(k, k),
                                left ? b.tile(k, lane) : b.tile(lane, k), solve_priority);
      if (step + 1 == steps) tasks.finish_after(std::move(solved));
    }
    for (std::size_t later = step + 1; later < steps; ++later) {
      const std::size_t i = position(later);
      const int priority = later == step + 1 ? look_ahead_priority : 0;
      for (std::size_t lane = lanes.first; lane < lanes.last; ++lane) {
        if (left) {
          tasks.gemm({how.op_a, op::none, T(-1), alpha}, tile_of(a, how.op_a, i, k),
                     b.tile(k, lane), b.tile(i, lane), priority);
        } else {
          tasks.gemm({op::none, how.op_a, T(-1), alpha}, b.tile(lane, k),
                     tile_of(a, how.op_a, k, i), b.tile(lane, i), priority);
        }
      }
    }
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
  const std::size_t lanes = how.side_a == side::left ? b.tiles_across() : b.tiles_down();
  const std::size_t block =
      solve_block(tasks.host(), lanes, a.tiles_down(), std::max(tile_bytes(a), tile_bytes(b)));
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

  tile_tasks<T> tasks(in, where);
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
