// Decides which item of a forked work-group runs next. It switches nothing itself.
//
// The items of a sub-group run round robin. After each round, those that stopped at a sub-group
// barrier run again; if there are none, the next sub-group runs. So an item passes a barrier only
// after every item that it waits for has stopped or ended. There is always a next item, so barriers
// that do not match cannot hang.
#pragma once

#include <sycl/detail/cpu/fibers.hpp>

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

namespace sycl::detail {

class work_item_scheduler {
public:
  /// The items before `running` have ended. `lanes` is a power of two, up to 64.
  void start(unsigned items, unsigned lanes, unsigned running) noexcept {
    shift_ = static_cast<unsigned>(std::countr_zero(lanes));
    sub_groups_ = (items + lanes - 1) >> shift_;
    sub_group_ = running >> shift_;
    base_ = sub_group_ << shift_;
    current_ = running;
    items_ = items;
    left_ = items - running;
    steady_ = false;
    for (unsigned each = 0; each < sub_groups_; ++each) {
      const unsigned size = std::min(lanes, items - (each << shift_));
      alive_[each] = each < sub_group_ ? 0 : ~std::uint64_t{0} >> (64 - size);
    }
    alive_[sub_group_] &= ~(own_bit() - 1);
    to_run_ = alive_[sub_group_] & ~own_bit();
    gathered_ = 0;
  }

  unsigned current() const noexcept { return current_; }
  /// The current item stops at its sub-group's barrier. Call `advance` next.
  void gather() noexcept {
    unsteady();
    gathered_ |= own_bit();
  }
  /// The current item has ended. False if it was the last; else call `advance` next.
  bool retire() noexcept {
    unsteady();
    alive_[sub_group_] &= ~own_bit();
    return --left_ > 0;
  }
  /// All items have begun, none has ended, and they stop only at the work-group's barriers. Then
  /// `step_from` takes the place of `advance`.
  bool steady() const noexcept { return steady_; }
  unsigned step_from(unsigned current) noexcept {
    return current_ = current + 1 == items_ ? 0 : current + 1;
  }
  unsigned advance() noexcept {
    if (to_run_ == 0) [[unlikely]] {
      to_run_ = std::exchange(gathered_, 0);
      while (to_run_ == 0) {
        if (++sub_group_ == sub_groups_) {
          sub_group_ = 0;
          steady_ = left_ == items_ && items_ > 1;
        }
        base_ = sub_group_ << shift_;
        to_run_ = alive_[sub_group_];
      }
    }
    current_ = base_ + static_cast<unsigned>(std::countr_zero(to_run_));
    to_run_ &= to_run_ - 1;
    return current_;
  }

private:
  std::uint64_t own_bit() const noexcept { return std::uint64_t{1} << (current_ - base_); }
  /// Leaves the steady state, and rebuilds the masks that `step_from` does not update.
  void unsteady() noexcept {
    if (!std::exchange(steady_, false)) return;
    sub_group_ = current_ >> shift_;
    base_ = sub_group_ << shift_;
    to_run_ = alive_[sub_group_] & ~((2 * own_bit()) - 1);
  }

  /// Lanes of the current sub-group.
  std::uint64_t to_run_ = 0;
  std::uint64_t gathered_ = 0;
  unsigned current_ = 0;
  unsigned base_ = 0;
  unsigned sub_group_ = 0;
  unsigned sub_groups_ = 0;
  unsigned shift_ = 0;
  unsigned items_ = 0;
  unsigned left_ = 0;
  bool steady_ = false;
  std::array<std::uint64_t, max_group_size> alive_{};
};

} // namespace sycl::detail
