// The parts of one datum, by area, so that making one again allocates nothing and seeks no cells.
//
// It owns them. One without handles stays until room is wanted, and does not keep its whole alive.
// The table belongs to the runtime's submission lock, but handles are dropped without that.
#pragma once

#include "engine/graph/datum.hpp"

#include <unordered_map>

namespace quiesce::detail {

class part_table {
public:
  handle<datum> find_or_add(datum& whole, const rectangle& area, location where);
  /// A task is about to use a part. Programs sweep over their parts in the order in which they made
  /// them, so this fetches what the next few will need into the cache.
  void note_use(const datum& part) noexcept;
  /// A part's list of cells has grown.
  void note_growth(std::size_t bytes) noexcept { added_ += bytes; }
  /// Frees the parts without handles, if they may take over twice the memory of so many cells.
  void trim(std::size_t cells) noexcept;

private:
  struct hash {
    /// Neighbouring parts fall into nearby buckets.
    std::size_t operator()(const rectangle& area) const noexcept {
      constexpr std::size_t odd = 0x9e3779b1;
      return area.row + (odd * (area.column + (odd * (area.rows + (odd * area.columns)))));
    }
  };

  std::unordered_map<rectangle, std::unique_ptr<datum>, hash> parts_;
  /// Where a sweep over `in_order_` is, and its last step, which may wrap round.
  struct sweep {
    void move_to(std::size_t position) noexcept { step = position - std::exchange(last, position); }
    std::size_t ahead(std::size_t steps) const noexcept { return last + (steps * step); }

    std::size_t last = 0;
    std::size_t step = 0;
  };
  /// Null if there is none.
  datum* at(std::size_t position) const noexcept {
    return position < in_order_.size() ? in_order_[position] : nullptr;
  }

  /// Oldest first.
  std::vector<datum*> in_order_;
  sweep made_;
  sweep used_;
  /// Bytes since the last trim, and the parts that it left.
  std::size_t added_ = 0;
  std::size_t left_ = 0;
};

} // namespace quiesce::detail
