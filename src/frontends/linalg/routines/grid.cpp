// Making a grid, and the arithmetic of which rows and columns a rank has.
#include "frontends/linalg/routines/checks.hpp"
#include "frontends/linalg/tasks/tile_tasks.hpp"

#include <fmt/format.h>

#include <numeric>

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
  if (!is_automatic(tile)) return;
  throw usage_error("a rank's share depends on the tile size; matrix::tile_side gives the "
                    "automatic one");
}

std::size_t local_tiles_of(std::size_t extent, std::size_t tile, int place, int places) {
  require_tile(tile);
  if (place < 0) return 0;
  return dealt_before(extent, tile, static_cast<std::size_t>(place),
                      static_cast<std::size_t>(places));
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
  *this = arranged(rows, all_ranks_ / rows, 0, nullptr);
}

grid grid::arranged(int rows, int columns, int first,
                    std::shared_ptr<const std::vector<int>> map) const {
  const int place =
      map ? static_cast<int>(std::ranges::find(*map, rank_) - map->begin()) : rank_ - first;
  const bool is_on_it = place >= 0 && place < rows * columns;
  grid other = *this;
  other.rows_ = rows;
  other.columns_ = columns;
  other.first_ = first;
  other.map_ = std::move(map);
  other.first_row_ = other.first_column_ = 0;
  other.row_ = is_on_it ? place / columns : -1;
  other.column_ = is_on_it ? place % columns : -1;
  return other;
}

grid grid::reshaped(int rows, int columns, quiesce::rank first, location where) const {
  if (rows < 1 || columns < 1 || first.value < 0 ||
      first.value + (std::int64_t{rows} * columns) > all_ranks_) {
    checks("grid", where)
        .refuse(fmt::format("there are not {} x {} ranks from rank {} on: the runtime has {}", rows,
                            columns, first.value, all_ranks_));
  }
  return arranged(rows, columns, first.value, nullptr);
}

grid grid::by_columns(int rows, int columns, location where) const {
  const grid by_rows = reshaped(rows, columns, quiesce::rank(0), where);
  std::vector<int> ranks(static_cast<std::size_t>(rows) * static_cast<std::size_t>(columns));
  std::iota(ranks.begin(), ranks.end(), 0);
  return by_rows.mapped(rows, columns, ranks, where);
}

grid grid::mapped(int rows, int columns, std::span<const int> ranks, location where) const {
  const checks check("grid", where);
  if (rows < 1 || columns < 1 || std::cmp_not_equal(std::int64_t{rows} * columns, ranks.size()))
    check.refuse(
        fmt::format("{} ranks do not make a grid of {} x {}", ranks.size(), rows, columns));
  std::vector<int> by_rows(ranks.size());
  std::vector<bool> is_taken(static_cast<std::size_t>(all_ranks_));
  for (int place = 0; const int each : ranks) {
    if (each < 0 || each >= all_ranks_)
      check.refuse(fmt::format("there is no rank {}: the runtime has {}", each, all_ranks_));
    if (is_taken[each]) check.refuse(fmt::format("rank {} is listed twice", each));
    is_taken[each] = true;
    by_rows[(place % rows * columns) + (place / rows)] = each;
    ++place;
  }
  return arranged(rows, columns, 0, std::make_shared<const std::vector<int>>(std::move(by_rows)));
}

grid grid::starting_at(int row, int column, location where) const {
  if (row < 0 || row >= rows_ || column < 0 || column >= columns_) {
    checks("grid", where)
        .refuse(
            fmt::format("a grid of {} x {} has no place ({}, {})", rows_, columns_, row, column));
  }
  grid other = *this;
  other.first_row_ += static_cast<std::size_t>(row);
  other.first_column_ += static_cast<std::size_t>(column);
  if (row_ < 0) return other;
  other.row_ = (row_ + rows_ - row) % rows_;
  other.column_ = (column_ + columns_ - column) % columns_;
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
