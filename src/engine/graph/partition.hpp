// The cells of one datum: strips of whole columns, each cut into runs of rows.
//
// It only tracks the cells, and belongs to the runtime's submission lock.
#pragma once

#include "engine/graph/part_table.hpp"

#include <functional>
#include <map>

namespace quiesce::detail {

class partition {
public:
  /// Makes two cells, in order, of one. It does not throw.
  using cutter =
      std::function<std::pair<datum*, datum*>(datum&, const rectangle&, const rectangle&)>;

  /// At first the whole is its own only cell. It holds no reference to any.
  explicit partition(datum& whole);

  /// Makes sure that no cell lies partly inside `area`, which is not empty.
  void cut(const rectangle& area, const cutter& cut_cell);
  /// The cells of an area that has been cut out, column by column.
  void list(const rectangle& area, std::vector<datum*>& cells) const;
  /// The whole is its own only cell again.
  void reset() noexcept;

  template <class Visit> void for_each(Visit&& visit) const {
    for (const auto& [column, cells] : strips_) {
      for (const auto& [row, cell] : cells) visit(*cell);
    }
  }

  bool is_cut() const noexcept { return strips_.begin()->second.begin()->second != &whole_; }
  /// Changes whenever the cells do.
  std::uint64_t version() const noexcept { return version_; }
  std::size_t size() const noexcept { return size_; }

  /// Accesses to the whole since the last to a part.
  std::size_t whole_uses = 0;
  /// Accesses that have written any of it.
  std::size_t writes = 0;
  /// Each is counted. See submit/summaries.hpp.
  std::vector<datum*> summaries;
  part_table parts;

private:
  /// By first row.
  using strip = std::map<std::size_t, datum*>;

  void cut_column(std::size_t column, const cutter& cut_cell);
  void cut_row(strip& cells, std::size_t row, const cutter& cut_cell);

  datum& whole_;
  /// By first column.
  std::map<std::size_t, strip> strips_;
  std::uint64_t version_ = 1;
  std::size_t size_ = 1;
};

} // namespace quiesce::detail
