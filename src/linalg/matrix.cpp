// Cutting a matrix into tiles, and ending the loans of a borrowed one.
#include "linalg/checks.hpp"
#include "linalg/tile_tasks.hpp"

#include <fmt/core.h>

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

} // namespace

template <scalar T>
matrix<T>::matrix(runtime& owner, std::size_t rows, std::size_t columns, std::size_t tile,
                  location where) {
  lay_out(owner, rows, columns, tile, where);
  for (std::size_t j = 0; j < tiles_across(); ++j) {
    for (std::size_t i = 0; i < tiles_down(); ++i) {
      const window place = window_of(*this, i, j, {});
      tiles_.push_back(owner.make<T>(place.rows.size(), place.columns.size(), where));
    }
  }
}

template <scalar T>
matrix<T>::matrix(runtime& owner, matrix_view<T> memory, std::size_t tile, location where) {
  borrow(owner, memory, tile, where);
}

template <scalar T>
matrix<T>::matrix(runtime& owner, matrix_view<const T> memory, std::size_t tile, location where) {
  borrow(owner, memory, tile, where);
}

template <scalar T>
matrix<T>::matrix(matrix&& other) noexcept
    : layout_(std::exchange(other.layout_, {})), tiles_(std::move(other.tiles_)),
      loans_(std::move(other.loans_)) {}

template <scalar T> matrix<T>& matrix<T>::operator=(matrix&& other) noexcept {
  matrix taken(std::move(other));
  std::swap(layout_, taken.layout_);
  tiles_.swap(taken.tiles_);
  loans_.swap(taken.loans_);
  return *this;
}

template <scalar T> matrix<T>::~matrix() { flush(layout_.made); }

template <scalar T> const data<T, 2>& matrix<T>::tile(std::size_t i, std::size_t j) const {
  if (i >= tiles_down() || j >= tiles_across()) {
    throw usage_error(fmt::format("a matrix of {} x {} tiles has no tile ({}, {})", tiles_down(),
                                  tiles_across(), i, j));
  }
  return tiles_[i + (j * tiles_down())];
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
void matrix<T>::lay_out(const runtime& owner, std::size_t rows, std::size_t columns,
                        std::size_t tile, location where) {
  const checks check("matrix", where);
  check_size(check, "the number of rows", rows);
  check_size(check, "the number of columns", columns);
  check_size(check, "the tile size", tile);
  const auto side = [&](std::size_t extent) {
    return tile == automatic_tile ? automatic_tile_side(describe(owner), sizeof(T), extent) : tile;
  };
  layout_ = {.rows = rows,
             .columns = columns,
             .tile_height = side(rows),
             .tile_width = side(columns),
             .made = where};
  layout_.tiles_down = divide_up(rows, tile_height());
  layout_.tiles_across = divide_up(columns, tile_width());
  tiles_.reserve(tiles_down() * tiles_across());
}

template <scalar T>
template <class Element>
void matrix<T>::borrow(runtime& owner, matrix_view<Element> memory, std::size_t tile,
                       location where) {
  const checks check("matrix", where);
  check_size(check, "the leading dimension", memory.ld());
  // Each tile alone would pass the engine's checks of these.
  if (memory.ld() < memory.rows()) {
    check.refuse(fmt::format("the leading dimension, {}, is less than the number of rows, {}",
                             memory.ld(), memory.rows()));
  }
  if (!memory.data() && memory.rows() > 0 && memory.columns() > 0) {
    check.refuse("the memory to borrow is a null pointer");
  }
  lay_out(owner, memory.rows(), memory.columns(), tile, where);
  layout_.writable = !std::is_const_v<Element>;

  const window all{{0, rows()}, {0, columns()}, {}};
  loans_.reserve(tiles_down() * tiles_across());
  for (std::size_t j = 0; j < tiles_across(); ++j) {
    for (std::size_t i = 0; i < tiles_down(); ++i) {
      loans_.push_back(owner.borrow(cut_out(memory, all, window_of(*this, i, j, {})), where));
      tiles_.push_back(loans_.back());
    }
  }
}

template class matrix<float>;
template class matrix<double>;
template class matrix<std::complex<float>>;
template class matrix<std::complex<double>>;

} // namespace quiesce::linalg
