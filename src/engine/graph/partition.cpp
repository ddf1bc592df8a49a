#include "engine/graph/partition.hpp"

namespace quiesce::detail {

partition::partition(datum& whole) : whole_(whole) { strips_[0][0] = &whole; }

void partition::reset() noexcept {
  strips_.erase(std::next(strips_.begin()), strips_.end());
  strip& first = strips_.begin()->second;
  first.erase(std::next(first.begin()), first.end());
  first.begin()->second = &whole_;
  ++version_;
  size_ = 1;
  parts.trim(size_);
}

// A strip cannot be left half cut, so here a lack of memory for small records ends the process.
void partition::cut_column(std::size_t column, const cutter& cut_cell) {
  auto& [first, left] = *std::prev(strips_.upper_bound(column));
  if (first == column || column == whole_.shape.columns) return;
  strip& right = strips_[column];
  ++version_;
  size_ += left.size();
  [&, &cells = left]() noexcept {
    for (auto& [row, cell] : cells) {
      const rectangle old = cell->area();
      std::tie(cell, right[row]) =
          cut_cell(*cell, {row, old.column, old.rows, column - old.column},
                   {row, column, old.rows, old.column + old.columns - column});
    }
  }();
}

void partition::cut_row(strip& cells, std::size_t row, const cutter& cut_cell) {
  auto& [first, cell] = *std::prev(cells.upper_bound(row));
  if (first == row || row == whole_.shape.rows) return;
  const rectangle old = cell->area();
  strip entry{{row, nullptr}};
  std::tie(cell, entry[row]) = cut_cell(*cell, {first, old.column, row - first, old.columns},
                                        {row, old.column, first + old.rows - row, old.columns});
  cells.merge(entry);
  ++version_;
  ++size_;
}

void partition::cut(const rectangle& area, const cutter& cut_cell) {
  const std::size_t end = area.column + area.columns;
  cut_column(area.column, cut_cell);
  cut_column(end, cut_cell);
  for (auto each = strips_.find(area.column); each != strips_.end() && each->first < end; ++each) {
    cut_row(each->second, area.row, cut_cell);
    cut_row(each->second, area.row + area.rows, cut_cell);
  }
}

void partition::list(const rectangle& area, std::vector<datum*>& cells) const {
  cells.clear();
  for (auto each = strips_.find(area.column);
       each != strips_.end() && each->first < area.column + area.columns; ++each) {
    for (auto cell = each->second.find(area.row);
         cell != each->second.end() && cell->first < area.row + area.rows; ++cell) {
      cells.push_back(cell->second);
    }
  }
}

} // namespace quiesce::detail
