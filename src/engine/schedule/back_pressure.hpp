// Slows submission to the rate at which tasks finish, once the backlog is past its limit.
//
// It never delays one submission for long, and gives way while nothing drains: what the backlog
// waits for may be something that the submitter has yet to do.
//
// Tasks that drain at half a million a second or more are kept to a much shorter backlog. Looking
// further ahead gains them nothing, and pushes the graph out of the cache, which doubles their
// cost.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>

namespace quiesce::detail {

class context;

class back_pressure {
public:
  explicit back_pressure(std::size_t limit) noexcept
      : limit_(std::min<std::uint64_t>(limit, UINT64_MAX / 4)),
        period_(std::bit_floor(std::clamp<std::uint64_t>(limit / 8, 1, 256))), threshold_(limit_) {}

  /// After the runtime's submission with this number.
  void pace(context& owner, std::uint64_t number) noexcept {
    // Relaxed: a stale value costs one look more, or a few submissions more.
    if ((number & (period_ - 1)) == 0 || congested_.load(std::memory_order_relaxed)) apply(owner);
  }

private:
  void apply(context& owner) noexcept;
  void keep_short(context& owner, std::uint64_t backlog) noexcept;

  const std::uint64_t limit_;
  /// The backlog is looked at once in so many submissions, and at each while it is congested.
  const std::uint64_t period_;
  std::atomic<bool> congested_{false};
  /// Above the limit for as long as part of the backlog is stuck.
  std::atomic<std::uint64_t> threshold_;
  /// How many tasks had ended when it last gave way, plus one; 0 if it never has.
  std::atomic<std::uint64_t> gave_way_at_{0};
  /// The shortest that the backlog has been since it became congested.
  std::atomic<std::uint64_t> lowest_{0};
  std::atomic<int> delayed_tasks_{0};
  /// The backlog at which to try `keep_short` again, after it found the tasks slow.
  std::atomic<std::uint64_t> retry_short_at_{0};
};

} // namespace quiesce::detail
