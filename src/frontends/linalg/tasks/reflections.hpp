// The tasks that apply blocks of reflectors to a tiled matrix.
#pragma once

#include "frontends/linalg/kernels/householder.hpp"
#include "frontends/linalg/tasks/tile_tasks.hpp"

namespace quiesce::linalg {

/// The reflectors of `columns`, which are in the factorised matrix, and their T.
template <class T> struct reflector_block {
  interval columns;
  block<T> t;
};

/// Applies the reflectors in `v` to `c`, which may be the same matrix. A lane is a column of tiles
/// if Q is on the left, else a row. Every rank makes it at the same point.
template <class T> class reflections {
public:
  /// No block has more than `widest` reflectors.
  reflections(tile_tasks<T>& tasks, reflection how, const matrix<T>& v, matrix<T>& c,
              std::size_t widest);

  std::size_t lanes() const noexcept { return left_ ? c_.tiles_across() : c_.tiles_down(); }
  /// Tells how many lanes are worked on side by side from now on.
  void expect_lanes(std::size_t count) noexcept;
  /// `tasks.finish()` covers the rows that the triangle meets, and if `is_last` all the others.
  void submit(const reflector_block<T>& q, std::size_t lane, int priority, bool is_last);

private:
  op as_if_left() const noexcept { return left_ ? op::none : op::transpose; }
  int owner_of(std::size_t position, std::size_t lane) const noexcept {
    return left_ ? c_.grid().owner(position, lane) : c_.grid().owner(lane, position);
  }
  interval width_of(std::size_t lane) const noexcept;
  /// Where the chain that has `position` keeps its sum, for so many reflectors.
  block<T> sum_of(std::size_t position, std::size_t lane, std::size_t reflectors);
  void submit_top(const reflector_block<T>& q, std::size_t lane, interval chains, int priority);

  tile_tasks<T>& tasks_;
  reflection how_;
  const matrix<T>& v_;
  matrix<T>& c_;
  bool left_;
  std::size_t widest_;
  /// The ranks that share a lane, and those that the lanes are dealt to.
  rectangle ranks_;
  /// The most chains that a lane has on one rank, and how many it has now on all.
  std::size_t most_chains_;
  std::size_t chains_;
  std::uint64_t first_id_;
  std::map<std::size_t, data<T, 2>> sums_;
};

} // namespace quiesce::linalg
