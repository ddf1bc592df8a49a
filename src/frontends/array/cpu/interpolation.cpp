// Linear interpolation in a table, with NumPy's answers for infinities and NaNs.
#include "frontends/array/cpu/parallel.hpp"
#include "frontends/array/cpu/passes.hpp"

#include <cmath>

namespace quiesce::arrays::cpu {
namespace {

/// The last knot but the final one that is at most `x`, for an `x` within the line's ends.
std::int64_t segment_of(const polyline& line, double x) noexcept {
  std::int64_t first = 0;
  for (std::int64_t count = line.size - 1; count > 1; count -= count / 2)
    first += line.knots[first + (count / 2)] <= x ? count / 2 : 0;
  return first;
}

/// `x` and `y` have the two ends of the segment.
double height_on(const double* x, const double* y, double place) noexcept {
  if (place == x[0]) return y[0];
  const double slope = (y[1] - y[0]) / (x[1] - x[0]);
  const double from_start = (slope * (place - x[0])) + y[0];
  if (!std::isnan(from_start)) return from_start;
  const double from_end = (slope * (place - x[1])) + y[1];
  return std::isnan(from_end) && y[0] == y[1] ? y[0] : from_end;
}

} // namespace

void interpolate(const polyline& line, const double* places, std::int64_t count, double* heights) {
  parallel_ranges(count, 1, [=](std::int64_t i, std::int64_t last) {
    const std::int64_t end = line.size - 1;
    // Places that ascend stay in a segment for a while, so that is tried while it pays.
    bool is_near = false;
    for (std::int64_t segment = 0; i < last; ++i) {
      const double x = places[i];
      if (x < line.knots[0] || end == 0) {
        heights[i] = line.heights[0];
      } else if (x >= line.knots[end]) {
        heights[i] = line.heights[end];
      } else if (std::isnan(x)) {
        heights[i] = x;
      } else {
        const std::int64_t before = segment;
        if (is_near && segment + 1 < end && line.knots[segment + 1] <= x) ++segment;
        if (!is_near || x < line.knots[segment] || line.knots[segment + 1] <= x)
          segment = segment_of(line, x);
        is_near = static_cast<std::uint64_t>(segment - before) <= 1;
        heights[i] = height_on(line.knots + segment, line.heights + segment, x);
      }
    }
  });
}

} // namespace quiesce::arrays::cpu
