// A stable sort of 64-bit keys with their indices. A long row is split by its leading digit on all
// cores, and the buckets are then sorted side by side.
#include "frontends/array/cpu/parallel.hpp"
#include "frontends/array/cpu/passes.hpp"

#include <bit>
#include <numeric>
#include <vector>

namespace quiesce::arrays::cpu {
namespace {

/// Keys with their indices, and as much room again.
struct sort_lane {
  std::uint64_t* keys;
  std::int64_t* order;
  std::uint64_t* spare_keys;
  std::int64_t* spare_order;
  std::int64_t size;

  sort_lane part(std::int64_t first, std::int64_t count) const noexcept {
    return {keys + first, order + first, spare_keys + first, spare_order + first, count};
  }
};

void insertion_sort(const sort_lane& lane) noexcept {
  for (std::int64_t i = 1; i < lane.size; ++i) {
    const std::uint64_t key = lane.keys[i];
    const std::int64_t index = lane.order[i];
    std::int64_t at = i;
    for (; at > 0 && lane.keys[at - 1] > key; --at) {
      lane.keys[at] = lane.keys[at - 1];
      lane.order[at] = lane.order[at - 1];
    }
    lane.keys[at] = key;
    lane.order[at] = index;
  }
}

constexpr std::int64_t shortest_split = 33;
constexpr std::int64_t longest_in_cache = 2048;

/// Numbers the keys' stretches of one width, of which there are at most 2 to the `bits`.
struct leading_digit {
  leading_digit(const std::uint64_t* keys, std::int64_t size, int bits) noexcept : low(keys[0]) {
    std::uint64_t high = low;
    for (std::int64_t i = 1; i < size; ++i) {
      low = std::min(low, keys[i]);
      high = std::max(high, keys[i]);
    }
    shift = std::max<int>(static_cast<int>(std::bit_width(high - low)) - bits, 0);
    count = (*this)(high) + 1;
  }
  std::int64_t operator()(std::uint64_t key) const noexcept {
    return static_cast<std::int64_t>((key - low) >> shift);
  }

  std::uint64_t low;
  int shift;
  /// It is 1 only if all the keys are equal.
  std::int64_t count;
};

int width_of(std::int64_t size) noexcept {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(size)));
}

void radix_sort(const sort_lane& lane);

/// For a lane whose keys and indices are in its spare room. A short one is spread over more buckets
/// than it has keys, which leaves little for one insertion sort of all.
void sort_from_spare(const sort_lane lane) {
  if (lane.size < shortest_split || lane.size > longest_in_cache) {
    std::copy_n(lane.spare_keys, lane.size, lane.keys);
    std::copy_n(lane.spare_order, lane.size, lane.order);
    return radix_sort(lane);
  }
  const leading_digit digit(lane.spare_keys, lane.size, width_of(lane.size - 1) + 1);
  std::array<std::uint16_t, 2 * longest_in_cache> table;
  std::uint16_t* const next = table.data();
  std::fill_n(next, digit.count, 0);
  for (std::int64_t i = 0; i < lane.size; ++i) ++next[digit(lane.spare_keys[i])];
  const bool has_long_bucket = std::reduce(next, next + digit.count, std::uint16_t{0},
                                           std::bit_or<std::uint16_t>()) >= shortest_split - 1;
  std::exclusive_scan(next, next + digit.count, next, std::uint16_t{0});
  for (std::int64_t i = 0; i < lane.size; ++i) {
    const std::uint16_t place = next[digit(lane.spare_keys[i])]++;
    lane.keys[place] = lane.spare_keys[i];
    lane.order[place] = lane.spare_order[i];
  }
  if (digit.shift == 0) return;
  for (std::int64_t d = 0, start = 0; has_long_bucket && d < digit.count; start = next[d++]) {
    if (next[d] - start >= shortest_split) radix_sort(lane.part(start, next[d] - start));
  }
  insertion_sort(lane);
}

/// Each level takes at least five bits off the range of the keys, which bounds the recursion.
void radix_sort(const sort_lane& lane) {
  constexpr std::int64_t chunk = 1 << 18;
  if (lane.size < shortest_split) return insertion_sort(lane);
  if (lane.size <= longest_in_cache) {
    std::copy_n(lane.keys, lane.size, lane.spare_keys);
    std::copy_n(lane.order, lane.size, lane.spare_order);
    return sort_from_spare(lane);
  }
  const leading_digit digit(lane.keys, lane.size, std::clamp(width_of(lane.size) - 10, 5, 11));
  const std::int64_t digits = digit.count;
  if (digits == 1) return;
  const std::int64_t chunks = (lane.size + chunk - 1) / chunk;
  std::vector<std::int64_t> table(static_cast<std::size_t>(chunks * digits));
  std::int64_t* const next = table.data();
  const auto for_each_key = [&](auto visit) {
    parallel_ranges(chunks, chunk, [=](std::int64_t c, std::int64_t last) {
      // Copies, which the stores cannot change.
      const leading_digit digit_of = digit;
      const sort_lane all = lane;
      for (; c < last; ++c) {
        std::int64_t* const row = next + (c * digits);
        for (std::int64_t i = c * chunk; i < std::min((c + 1) * chunk, all.size); ++i)
          visit(all, i, row[digit_of(all.keys[i])]);
      }
    });
  };
  for_each_key([](const sort_lane&, std::int64_t, std::int64_t& count) { ++count; });
  for (std::int64_t d = 0, total = 0; d < digits; ++d) {
    for (std::int64_t c = 0; c < chunks; ++c) total += std::exchange(next[(c * digits) + d], total);
  }
  for_each_key([](const sort_lane& all, std::int64_t i, std::int64_t& free) {
    const std::int64_t place = free++;
    all.spare_keys[place] = all.keys[i];
    all.spare_order[place] = all.order[i];
  });
  const std::int64_t* const ends = next + ((chunks - 1) * digits);
  parallel_ranges(digits, std::max<std::int64_t>(lane.size / digits, 1),
                  [&](std::int64_t first, std::int64_t last) {
                    for (std::int64_t d = first; d < last; ++d) {
                      const std::int64_t start = d == 0 ? 0 : ends[d - 1];
                      sort_from_spare(lane.part(start, ends[d] - start));
                    }
                  });
}

} // namespace

void sort(std::byte* keys, std::byte* order, std::byte* spare, row_block rows) {
  const std::int64_t size = rows.count * rows.length;
  const sort_lane all{
      reinterpret_cast<std::uint64_t*>(keys), reinterpret_cast<std::int64_t*>(order),
      reinterpret_cast<std::uint64_t*>(spare), reinterpret_cast<std::int64_t*>(spare) + size, size};
  parallel_ranges(rows.count, rows.length, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t i = first; i < last; ++i) {
      const sort_lane row = all.part(i * rows.length, rows.length);
      std::iota(row.order, row.order + row.size, std::int64_t{0});
      radix_sort(row);
    }
  });
}

} // namespace quiesce::arrays::cpu
