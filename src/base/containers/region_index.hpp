// Finds the strided ranges of addresses that overlap one, among many that interleave.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>

namespace quiesce::detail {

/// `columns` runs of `width` bytes, whose starts are `pitch` apart.
struct region {
  std::uintptr_t first;
  std::size_t width;
  std::size_t columns;
  std::size_t pitch;

  bool empty() const noexcept { return width == 0 || columns == 0; }
  std::size_t extent() const noexcept { return ((columns - 1) * pitch) + width; }
  bool has_gaps() const noexcept { return columns > 1 && width < pitch; }

  /// Whether it has any of so many bytes.
  bool meets(std::uintptr_t start, std::size_t bytes) const noexcept {
    // The first column that ends after `start`.
    const std::size_t column = start < first + width ? 0 : ((start - first - width) / pitch) + 1;
    return column < columns && first + (column * pitch) < start + bytes;
  }
};

/// Exact: the tiles of one matrix interleave without overlapping. Neither may be empty.
inline bool overlap(const region& a, const region& b) noexcept {
  // The pattern repeats, so the first column of the later one tells all.
  if (a.pitch == b.pitch)
    return a.first < b.first ? a.meets(b.first, b.width) : b.meets(a.first, a.width);
  if (a.columns > b.columns) return overlap(b, a);
  for (std::size_t column = 0; column < a.columns; ++column) {
    if (b.meets(a.first + (column * a.pitch), a.width)) return true;
  }
  return false;
}

/// Regions are sorted into classes of like extent, which bounds how far before a region one that
/// reaches into it can start. Neighbours of one pitch are sorted in the same way by where they lie
/// within that pitch. No region may be empty.
template <class Value> class region_index {
public:
  /// `name` tells it from others with the same region.
  void add(const region& memory, const void* name, Value value) {
    entries_.emplace(key_of(memory, name), std::pair(memory, std::move(value)));
  }
  void remove(const region& memory, const void* name) noexcept {
    entries_.erase(key_of(memory, name));
  }

  /// Calls `visit` with the value of each that overlaps `memory`, until that returns false.
  template <class Visit> void for_each_overlap(const region& memory, Visit visit) const {
    const std::uintptr_t last = memory.first + memory.extent() - 1;
    for (auto next = entries_.begin(); next != entries_.end();) {
      const int bits = next->first.extent_bits;
      const std::uintptr_t bucket = memory.first >> bits;
      next = entries_.lower_bound({bits, bucket == 0 ? 0 : bucket - 1});
      while (next != entries_.end() && next->first.extent_bits == bits &&
             next->first.bucket <= last >> bits) {
        key group = next->first;
        if (!visit_group(group, memory, visit)) return;
        ++group.width_bits;
        next = lower_bound(group, 0);
      }
      next = entries_.lower_bound({bits + 1});
    }
  }

private:
  struct key {
    int extent_bits = 0;
    std::uintptr_t bucket = 0;
    /// These three are 0 for a region without gaps.
    std::size_t pitch = 0;
    int width_bits = 0;
    std::size_t phase = 0;
    std::uintptr_t name = 0;

    auto operator<=>(const key&) const = default;
  };

  static key key_of(const region& memory, const void* name) noexcept {
    key result{.extent_bits = static_cast<int>(std::bit_width(memory.extent())),
               .name = reinterpret_cast<std::uintptr_t>(name)};
    result.bucket = memory.first >> result.extent_bits;
    if (!memory.has_gaps()) return result;
    result.pitch = memory.pitch;
    result.width_bits = static_cast<int>(std::bit_width(memory.width));
    result.phase = memory.first % memory.pitch;
    return result;
  }

  auto lower_bound(key group, std::size_t phase) const {
    group.phase = phase;
    group.name = 0;
    return entries_.lower_bound(group);
  }

  /// For the regions that differ from `group` only in phase and name.
  template <class Visit>
  bool visit_group(const key& group, const region& memory, Visit& visit) const {
    const auto between = [&](std::size_t from, std::size_t to) {
      return std::all_of(lower_bound(group, from), lower_bound(group, to), [&](const auto& each) {
        return !overlap(memory, each.second.first) || visit(each.second.second);
      });
    };
    const std::size_t pitch = group.pitch;
    // Within that pitch, the columns of `memory` start only at steps of this.
    constexpr std::size_t most_steps = 64;
    const std::size_t common = memory.has_gaps() ? std::gcd(pitch, memory.pitch) : 0;
    const bool repeats = pitch > 0 && common > 0 && pitch / common <= most_steps;
    const std::size_t step = repeats ? common : pitch;
    const std::size_t reach = (std::size_t{1} << group.width_bits) - 1;
    const std::size_t span = reach + (repeats ? memory.width : memory.extent());
    if (span >= step) return between(0, pitch + 1);
    for (std::size_t from = ((memory.first % step) + step - reach) % step; from < pitch;
         from += step) {
      if (!between(from, std::min(from + span, pitch))) return false;
      if (from + span > pitch) return between(0, from + span - pitch);
    }
    return true;
  }

  std::map<key, std::pair<region, Value>> entries_;
};

} // namespace quiesce::detail
