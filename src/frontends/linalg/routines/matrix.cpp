// Cutting a matrix into tiles and parts, and ending the loans of a borrowed one.
#include "frontends/linalg/cpu/blas_buffers.hpp"
#include "frontends/linalg/routines/checks.hpp"
#include "frontends/linalg/tasks/tile_tasks.hpp"
#include "frontends/linalg/tiles/local_tiles.hpp"

#include <fmt/format.h>

#include <atomic>
#include <exception>
#include <limits>
#include <utility>

namespace quiesce::linalg {
namespace {

void check_size(const checks& check, std::string_view what, std::size_t size) {
  constexpr std::size_t limit = std::numeric_limits<int>::max();
  if (size <= limit) return;
  check.refuse(fmt::format("{} is {}, but BLAS takes sizes of at most {}", what, size, limit));
}

/// A loan for each block would cost more than the arithmetic on blocks that are smaller than this.
constexpr std::size_t smallest_lent_block = 128;

std::uint64_t new_matrix_number() noexcept {
  static constinit std::atomic<std::uint64_t> last{0};
  return ++last;
}

block_size checked_blocks(const grid& ranks, block_size given, location where) {
  const checks check("matrix", where);
  if (given.height == 0 || given.width == 0)
    check.refuse(fmt::format("a block of {} x {} has no elements", given.height, given.width));
  check_size(check, "the height of a block", given.height);
  check_size(check, "the width of a block", given.width);
  return ranks.rows() * ranks.columns() == 1 ? block_size{automatic_tile, automatic_tile} : given;
}

} // namespace

template <scalar T>
matrix<T>::matrix(runtime& owner, std::size_t rows, std::size_t columns, std::size_t tile,
                  location where)
    : matrix(owner, {}, rows, columns, tile, where) {}

template <scalar T>
matrix<T>::matrix(runtime& owner, matrix_view<T> memory, std::size_t tile, location where)
    : matrix(owner, {}, memory.rows(), memory.columns(), memory, tile, where) {}

template <scalar T>
matrix<T>::matrix(runtime& owner, matrix_view<const T> memory, std::size_t tile, location where)
    : matrix(owner, {}, memory.rows(), memory.columns(), memory, tile, where) {}

template <scalar T>
matrix<T>::matrix(runtime& owner, const linalg::grid& ranks, std::size_t rows, std::size_t columns,
                  std::size_t tile, location where) {
  lay_out(owner, ranks, rows, columns, {tile, tile}, where);
  for_each_local(*this, [&](std::size_t i, std::size_t j) { own_.push_back(make_tile(i, j)); });
}

template <scalar T>
matrix<T>::matrix(runtime& owner, const linalg::grid& ranks, std::size_t rows, std::size_t columns,
                  matrix_view<T> local, std::size_t tile, location where) {
  lay_out(owner, ranks, rows, columns, {tile, tile}, where);
  borrow(local);
}

template <scalar T>
matrix<T>::matrix(runtime& owner, const linalg::grid& ranks, std::size_t rows, std::size_t columns,
                  matrix_view<const T> local, std::size_t tile, location where) {
  lay_out(owner, ranks, rows, columns, {tile, tile}, where);
  borrow(local);
}

template <scalar T>
matrix<T>::matrix(runtime& owner, const linalg::grid& ranks, std::size_t rows, std::size_t columns,
                  matrix_view<T> local, block_size blocks, location where) {
  lay_out(owner, ranks, rows, columns, checked_blocks(ranks, blocks, where), where);
  borrow(local);
}

template <scalar T>
matrix<T>::matrix(runtime& owner, const linalg::grid& ranks, std::size_t rows, std::size_t columns,
                  matrix_view<const T> local, block_size blocks, location where) {
  lay_out(owner, ranks, rows, columns, checked_blocks(ranks, blocks, where), where);
  borrow(local);
}

template <scalar T>
matrix<T>::matrix(matrix&& other) noexcept
    : layout_(std::exchange(other.layout_, {})), own_(std::move(other.own_)),
      loans_(std::move(other.loans_)), kept_tiles_(std::move(other.kept_tiles_)) {}

template <scalar T> matrix<T>& matrix<T>::operator=(matrix&& other) noexcept {
  matrix taken(std::move(other));
  std::swap(layout_, taken.layout_);
  own_.swap(taken.own_);
  loans_.swap(taken.loans_);
  kept_tiles_.swap(taken.kept_tiles_);
  return *this;
}

template <scalar T> matrix<T>::~matrix() { flush(layout_.made); }

template <scalar T>
std::size_t matrix<T>::tile_side(const runtime& owner, const linalg::grid& ranks,
                                 std::size_t extent, std::size_t tile) {
  if (!is_automatic(tile)) return tile;
  const machine host = tile == automatic_tile ? describe(owner, ranks) : describe_cpu(owner, ranks);
  const std::size_t side =
      automatic_tile_side(host, sizeof(T), extent, internals::all_ranks(ranks));
  // Ranks have to agree on the side, and their caps may differ.
  const std::optional<std::size_t> cap = is_distributed(ranks) ? std::nullopt : owner.host_memory();
  return cap ? side_within(*cap, sizeof(T), extent, side) : side;
}

template <scalar T> const data<T, 2>& matrix<T>::tile(std::size_t i, std::size_t j) const {
  if (const data<T, 2>* const known = find(i, j)) return *known;
  return kept_tiles_.emplace(std::pair(i, j), make_tile(i, j)).first->second;
}

template <scalar T> data<T, 2> matrix<T>::transient_tile(std::size_t i, std::size_t j) const {
  const data<T, 2>* const known = find(i, j);
  return known ? *known : make_tile(i, j);
}

template <scalar T> const data<T, 2>* matrix<T>::find(std::size_t i, std::size_t j) const {
  if (i >= tiles_down() || j >= tiles_across()) {
    throw usage_error(fmt::format("a matrix of {} x {} tiles has no tile ({}, {})", tiles_down(),
                                  tiles_across(), i, j));
  }
  if (layout_.whole.has_shares || !grid().is_local(i, j)) {
    const auto kept = kept_tiles_.find({i, j});
    return kept == kept_tiles_.end() ? nullptr : &kept->second;
  }
  const auto [down, across] = shape_of(grid());
  return &own_[(i / down) + (j / across * divide_up(tiles_down() - (i % down), down))];
}

template <scalar T> data<T, 2> matrix<T>::make_tile(std::size_t i, std::size_t j) const {
  const detail::whole_matrix& whole = layout_.whole;
  const auto [rows, columns, every] = window_of(*this, i, j, {});
  if (whole.has_shares)
    return part_of_share(i, j, rows.first, rows.last, columns.first, columns.last);
  runtime& rt = *layout_.maker;
  if (!is_distributed(grid())) return rt.make<T>(rows.size(), columns.size(), layout_.made);

  const std::size_t whole_i = i + (whole.top / whole.tile_height);
  const std::size_t whole_j = j + (whole.left / whole.tile_width);
  const interval down = in_tile({0, whole.rows}, whole_i, whole.tile_height);
  const interval across = in_tile({0, whole.columns}, whole_j, whole.tile_width);
  const std::uint64_t id =
      whole.first_id + whole_i + (whole_j * divide_up(whole.rows, whole.tile_height));
  data<T, 2> tile =
      rt.make<T>(down.size(), across.size(), owner(grid().owner(i, j), id), layout_.made);
  if (rows.size() == down.size() && columns.size() == across.size()) return tile;
  return tile.part(whole.top + rows.first - down.first, whole.left + columns.first - across.first,
                   rows.size(), columns.size(), layout_.made);
}

template <scalar T>
data<T, 2> matrix<T>::part_of_share(std::size_t i, std::size_t j, std::size_t top,
                                    std::size_t bottom, std::size_t left, std::size_t right) const {
  const detail::whole_matrix& whole = layout_.whole;
  const rectangle ranks = shape_of(grid());
  const std::size_t row = (i + (whole.top / whole.tile_height)) % ranks.down;
  const std::size_t column = (j + (whole.left / whole.tile_width)) % ranks.across;
  const auto above = [&](std::size_t end) {
    return dealt_before(end, whole.tile_height, row, ranks.down);
  };
  const auto before = [&](std::size_t end) {
    return dealt_before(end, whole.tile_width, column, ranks.across);
  };
  const data<T, 2> share =
      grid().is_local(i, j)
          ? own_.front()
          : layout_.maker->template make<T>(
                above(whole.rows), before(whole.columns),
                owner(grid().owner(i, j), whole.first_id + row + (column * ranks.down)),
                layout_.made);
  const interval down{above(whole.top + top), above(whole.top + bottom)};
  const interval across{before(whole.left + left), before(whole.left + right)};
  return share.part(down.first, across.first, down.size(), across.size(), layout_.made);
}

template <scalar T>
matrix<T> matrix<T>::part(std::size_t row, std::size_t column, std::size_t rows,
                          std::size_t columns, location where) {
  matrix result = std::as_const(*this).part(row, column, rows, columns, where);
  result.layout_.writable = writable();
  return result;
}

template <scalar T>
matrix<T> matrix<T>::part(std::size_t row, std::size_t column, std::size_t rows,
                          std::size_t columns, location where) const {
  if (row > this->rows() || rows > this->rows() - row || column > this->columns() ||
      columns > this->columns() - column) {
    checks("part", where)
        .refuse(fmt::format("a matrix of {} x {} has no part of {} x {} at ({}, {})", this->rows(),
                            this->columns(), rows, columns, row, column));
  }
  const rectangle first{rows_of(*this).tile_of(row), columns_of(*this).tile_of(column)};
  const rectangle ranks = shape_of(grid());
  matrix result;
  layout& cut = result.layout_ = layout_;
  cut.rows = rows;
  cut.columns = columns;
  cut.writable = false;
  cut.made = where;
  cut.ranks = grid().starting_at(static_cast<int>(first.down % ranks.down),
                                 static_cast<int>(first.across % ranks.across), where);
  cut.whole.top += row;
  cut.whole.left += column;
  cut.tile_size = cut.whole.tile_height;
  result.count_tiles();
  if (cut.whole.has_shares) {
    result.own_ = own_;
    return result;
  }
  for_each_local(result, [&](std::size_t i, std::size_t j) {
    const window wanted = window_of(result, i, j, {});
    const data<T, 2>& whole = tile(first.down + i, first.across + j);
    const bool is_all =
        wanted.rows.size() == whole.rows() && wanted.columns.size() == whole.columns();
    result.own_.push_back(
        is_all ? whole
               : whole.part(row + wanted.rows.first - tile_top(first.down + i),
                            column + wanted.columns.first - tile_left(first.across + j),
                            wanted.rows.size(), wanted.columns.size(), where));
  });
  return result;
}

template <scalar T> void matrix<T>::flush(location where) const noexcept {
  if (!writable()) return;
  for (const loan<T, 2>& each : loans_) {
    if (each) each.flush(where);
  }
}

template <scalar T> void matrix<T>::release(location where) {
  flush(where);
  std::exception_ptr first_error;
  for (loan<T, 2>& each : loans_) {
    if (!each) continue;
    try {
      each.release(where);
    } catch (const deadlock_error&) {
      throw;
    } catch (...) {
      if (!first_error) first_error = std::current_exception();
    }
    each = {};
  }
  *this = {};
  if (first_error) std::rethrow_exception(first_error);
}

template <scalar T>
void matrix<T>::lay_out(runtime& owner, const linalg::grid& ranks, std::size_t rows,
                        std::size_t columns, block_size blocks, location where) {
  const checks check("matrix", where);
  check_size(check, "the number of rows", rows);
  check_size(check, "the number of columns", columns);
  if (blocks.height != automatic_cpu_tile) check_size(check, "the tile size", blocks.height);
  if (is_distributed(ranks) && internals::all_ranks(ranks) != owner.ranks()) {
    check.refuse(fmt::format("the grid is for a runtime of {} ranks, but this one has {}",
                             internals::all_ranks(ranks), owner.ranks()));
  }
  // Before any task on its tiles, which might take the room between our look and OpenBLAS's.
  map_blas_buffers(1);
  layout_ = {.rows = rows,
             .columns = columns,
             .tile_size = blocks.height,
             .made = where,
             .ranks = ranks,
             .maker = &owner,
             .whole = {new_matrix_number(), rows, columns,
                       tile_side(owner, ranks, rows, blocks.height),
                       tile_side(owner, ranks, columns, blocks.width)}};
  count_tiles();
  if (!is_distributed(ranks)) return;
  const auto [down, across] = shape_of(ranks);
  layout_.whole.first_id =
      owner.reserve_ids(std::max(tiles_down() * tiles_across(), down * across));
}

template <scalar T> void matrix<T>::count_tiles() noexcept {
  const detail::whole_matrix& whole = layout_.whole;
  tile_axis down{rows(), whole.tile_height, whole.top % whole.tile_height};
  tile_axis across{columns(), whole.tile_width, whole.left % whole.tile_width};
  layout_.tiles_down = down.tiles_under({0, rows()}).size();
  layout_.tiles_across = across.tiles_under({0, columns()}).size();
  if (tiles_down() <= 1) down.cut_off = 0;
  if (tiles_across() <= 1) across.cut_off = 0;
  // A single tile may as well count as square, and then matches more operands.
  if (!is_automatic(tile_size())) {
    if (tiles_across() <= 1 && columns() <= down.side) across.side = down.side;
    if (tiles_down() <= 1 && rows() <= across.side) down.side = across.side;
  }
  layout_.tile_height = down.side;
  layout_.tile_width = across.side;
  layout_.rows_cut_off = down.cut_off;
  layout_.columns_cut_off = across.cut_off;
}

template <scalar T> template <class Element> void matrix<T>::borrow(matrix_view<Element> local) {
  const checks check("matrix", layout_.made);
  layout_.writable = !std::is_const_v<Element>;
  check_size(check, "the leading dimension", local.ld());
  // Each tile alone would pass the engine's checks of these.
  if (local.ld() < local.rows()) {
    check.refuse(fmt::format("the leading dimension, {}, is less than the number of rows, {}",
                             local.ld(), local.rows()));
  }
  detail::whole_matrix& whole = layout_.whole;
  const rectangle ranks = shape_of(grid());
  whole.has_shares = ranks.down * ranks.across > 1 && !is_automatic(tile_size()) &&
                     std::min(whole.tile_height, whole.tile_width) < smallest_lent_block;
  whole.joins_tiles = is_automatic(tile_size()) && !is_distributed(grid());
  const rectangle wanted{grid().local_rows(rows(), whole.tile_height),
                         grid().local_columns(columns(), whole.tile_width)};
  if (wanted.down == 0 || wanted.across == 0) return;
  if (local.rows() != wanted.down || local.columns() != wanted.across) {
    check.refuse(fmt::format("this rank's share is {} x {}, but the memory to borrow is {} x {}",
                             wanted.down, wanted.across, local.rows(), local.columns()));
  }
  if (!local.data()) check.refuse("the memory to borrow is a null pointer");

  runtime& rt = *layout_.maker;
  const auto lend = [&](matrix_view<Element> memory, std::size_t number) {
    loans_.push_back(
        is_distributed(grid())
            ? rt.borrow(memory, owner(rt.rank(), whole.first_id + number), layout_.made)
            : rt.borrow(memory, layout_.made));
    own_.push_back(loans_.back());
  };
  if (whole.has_shares) return lend(local, grid().row() + (grid().column() * ranks.down));
  for_each_local(*this, [&](std::size_t i, std::size_t j) {
    const window place = window_of(*this, i, j, {});
    lend({&local(i / ranks.down * tile_height(), j / ranks.across * tile_width()),
          place.rows.size(), place.columns.size(), local.ld()},
         i + (j * tiles_down()));
  });
}

template class matrix<float>;
template class matrix<double>;
template class matrix<std::complex<float>>;
template class matrix<std::complex<double>>;

} // namespace quiesce::linalg
