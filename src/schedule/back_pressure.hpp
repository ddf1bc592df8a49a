// Slows submission to the rate at which tasks finish, once the backlog is past its limit.
//
// It never delays one submission for long, and gives way while nothing drains: what the backlog
// waits for may be something that the submitter has yet to do.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace quiesce::detail {

class core;

class back_pressure {
public:
  explicit back_pressure(std::size_t limit) noexcept
      : limit_(limit),
        period_(static_cast<std::uint32_t>(std::clamp<std::size_t>(limit / 8, 1, 256))),
        threshold_(limit) {}

  /// A thread, or a task, calls `apply` once in so many submissions.
  std::uint32_t period() const noexcept { return period_; }
  /// Returns false if the backlog is still too long, so that the next submission should call again.
  bool apply(core& owner) noexcept;

private:
  const std::uint64_t limit_;
  const std::uint32_t period_;
  /// Above the limit for as long as part of the backlog is stuck.
  std::atomic<std::uint64_t> threshold_;
  /// How many tasks had ended when it last gave way, plus one; 0 if it never has.
  std::atomic<std::uint64_t> gave_way_at_{0};
};

} // namespace quiesce::detail
