// The tasks that apply a panel's pivots to a column of tiles.
#pragma once

#include "frontends/linalg/tasks/panel.hpp"

namespace quiesce::linalg {

/// The pivots of some rows that lie in one row of tiles, as `plan_swaps` leaves them.
struct swap_block {
  interval rows;
  data<int> plan;
};

enum class direction : std::uint8_t { forward, backward };

/// `pivots` are those that the task of `which` gives. Every rank calls it.
template <class T>
swap_block submit_plan(tile_tasks<T>& tasks, const panel& which, const data<int>& pivots,
                       interval rows);

/// Swaps the rows of one column of tiles; `backward` undoes that. `tasks.finish()` covers it.
template <class T>
void submit_swaps(tile_tasks<T>& tasks, const swap_block& swaps, direction way, matrix<T>& b,
                  std::size_t lane, int priority);

} // namespace quiesce::linalg
