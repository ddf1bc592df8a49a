// Turns this machine's times into another's, from round trips to it. It has no lock.
//
// A round trip bounds the offset between the clocks, however unequal its legs. The offset moves
// only when it is outside such bounds, so it stays zero between processes that share a clock.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace quiesce::detail {

/// In microseconds. `answered` is on the other clock.
struct round_trip {
  double asked;
  double answered;
  double heard;

  double least_offset() const noexcept { return answered - heard; }
  double most_offset() const noexcept { return answered - asked; }
};

class clock_map {
public:
  /// From one or more trips in quick succession.
  explicit clock_map(std::span<const round_trip> trips) {
    const double least = std::ranges::max(trips, {}, &round_trip::least_offset).least_offset();
    const double most = std::ranges::min(trips, {}, &round_trip::most_offset).most_offset();
    knots_.push_back({trips.back().heard, least <= 0 && most >= 0 ? 0 : (least + most) / 2});
  }

  /// Follows drift. Times up to `trip.heard` keep their images, so slices never come to overlap.
  void correct(const round_trip& trip) {
    const knot last = knots_.back();
    const double offset = std::clamp(last.offset, trip.least_offset(), trip.most_offset());
    if (offset == last.offset || trip.heard <= last.time) return;
    if (knots_.size() >= most_knots)
      knots_.erase(knots_.begin(), knots_.begin() + (most_knots / 2));
    knots_.push_back({trip.heard, last.offset});
    knots_.push_back({trip.heard + 1 + (std::abs(offset - last.offset) / steepest_slope), offset});
  }

  double operator()(double time) const noexcept {
    const auto after = std::ranges::upper_bound(knots_, time, {}, &knot::time);
    if (after == knots_.begin()) return time + after->offset;
    const knot& before = after[-1];
    if (after == knots_.end()) return time + before.offset;
    const double part = (time - before.time) / (after->time - before.time);
    return time + std::lerp(before.offset, after->offset, part);
  }

private:
  struct knot {
    double time;
    double offset;
  };

  static constexpr std::size_t most_knots = 65536;
  /// A correction stretches or shrinks the slices that it falls in by no more than this.
  static constexpr double steepest_slope = 0.01;

  std::vector<knot> knots_;
};

} // namespace quiesce::detail
