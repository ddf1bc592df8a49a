// Making a grid, and the arithmetic of which rows and columns a rank has.
#include "frontends/linalg/routines/checks.hpp"
#include "frontends/linalg/tasks/tile_tasks.hpp"

#include <fmt/core.h>

namespace quiesce::linalg {
namespace {

machine machine_of_rank_0(runtime& rt, location where) {
  const machine own = describe(rt);
  if (rt.ranks() == 1) return own;
  const data<machine> shared = rt.make<machine>(1, owner(0), where);
  rt.task(write(shared)).name("describe").run([own](std::span<machine> x) { x[0] = own; }, where);
  return rt.acquire(read(shared), where)[0];
}

void require_tile(std::size_t tile) {
  if (tile != automatic_tile && tile != automatic_cpu_tile) return;
  throw usage_error("a rank's share depends on the tile size; matrix::tile_side gives the "
                    "automatic one");
}

std::size_t local_tiles_of(std::size_t extent, std::size_t tile, int place, int places) {
  require_tile(tile);
  if (place < 0) return 0;
  const std::size_t round = tile * static_cast<std::size_t>(places);
  const std::size_t before = tile * static_cast<std::size_t>(place);
  return (extent / round * tile) + std::clamp(extent % round, before, before + tile) - before;
}

std::size_t global_index(std::size_t local, std::size_t tile, int place, int places) {
  require_tile(tile);
  if (place < 0) throw usage_error("this rank is not on the grid, so it has no rows or columns");
  const std::size_t index = (local / tile * static_cast<std::size_t>(places)) + place;
  return (index * tile) + (local % tile);
}

} // namespace

grid::grid(runtime& owner, int rows, location where) : grid(owner, machine{}, rows, where) {
  each_ = machine_of_rank_0(owner, where);
}

grid::grid(const runtime& owner, const machine& each, int rows, location where)
    : rank_(owner.rank()), all_ranks_(owner.ranks()), each_(each) {
  const checks check("grid", where);
  if (rows == automatic_rows) rows = static_cast<int>(squarest(all_ranks_).down);
  if (rows < 0 || all_ranks_ % rows != 0) {
    check.refuse(fmt::format("{} rows do not divide the number of ranks, {}", rows, all_ranks_));
  }
  if (each.threads == 0) check.refuse("a machine needs at least one thread");
  rows_ = rows;
  columns_ = all_ranks_ / rows;
}

grid grid::reshaped(int rows, int columns, quiesce::rank first, location where) const {
  if (rows < 1 || columns < 1 || first.value < 0 ||
      first.value + (std::int64_t{rows} * columns) > all_ranks_) {
    checks("grid", where)
        .refuse(fmt::format("there are not {} x {} ranks from rank {} on: the runtime has {}", rows,
                            columns, first.value, all_ranks_));
  }
  grid other = *this;
  other.rows_ = rows;
  other.columns_ = columns;
  other.first_ = first.value;
  return other;
}

std::size_t grid::local_rows(std::size_t rows, std::size_t tile_height) const {
  return local_tiles_of(rows, tile_height, row(), rows_);
}

std::size_t grid::local_columns(std::size_t columns, std::size_t tile_width) const {
  return local_tiles_of(columns, tile_width, column(), columns_);
}

std::size_t grid::global_row(std::size_t local, std::size_t tile_height) const {
  return global_index(local, tile_height, row(), rows_);
}

std::size_t grid::global_column(std::size_t local, std::size_t tile_width) const {
  return global_index(local, tile_width, column(), columns_);
}

} // namespace quiesce::linalg
