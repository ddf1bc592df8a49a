// A stable sort of 64-bit keys with their indices. A long row is split by its leading digit on all
// cores, and the buckets are then sorted side by side.
#include "frontends/array/cpu/parallel.hpp"
#include "frontends/array/cpu/passes.hpp"

#include <bit>
#include <numeric>
#include <span>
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

/// Each level takes at least five bits off the range of the keys, which bounds the recursion.
void radix_sort(const sort_lane& lane) {
  constexpr std::int64_t shortest = 32;
  constexpr std::int64_t chunk = 1 << 18;
  if (lane.size <= shortest) return insertion_sort(lane);
  const auto [low, high] = std::ranges::minmax(std::span(lane.keys, std::size_t(lane.size)));
  if (low == high) return;
  const int bits = std::min(static_cast<int>(std::bit_width(std::uint64_t(lane.size))) - 1, 11);
  const int shift = std::max<int>(static_cast<int>(std::bit_width(high - low)) - bits, 0);
  const auto digit = [least = low, shift](std::uint64_t key) {
    return static_cast<std::int64_t>((key - least) >> shift);
  };
  const std::int64_t digits = digit(high) + 1;
  const std::int64_t chunks = (lane.size + chunk - 1) / chunk;
  std::vector<std::int64_t> table(static_cast<std::size_t>(chunks * digits));
  std::int64_t* const next = table.data();
  const auto for_each_key = [&](auto visit) {
    parallel_ranges(chunks, chunk, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t i = first * chunk; i < std::min(last * chunk, lane.size); ++i)
        visit(i, next[(i / chunk * digits) + digit(lane.keys[i])]);
    });
  };
  for_each_key([](std::int64_t, std::int64_t& count) { ++count; });
  for (std::int64_t d = 0, total = 0; d < digits; ++d) {
    for (std::int64_t c = 0; c < chunks; ++c) total += std::exchange(next[(c * digits) + d], total);
  }
  for_each_key([&lane](std::int64_t i, std::int64_t& place) {
    lane.spare_keys[place] = lane.keys[i];
    lane.spare_order[place++] = lane.order[i];
  });
  const std::int64_t* const ends = next + ((chunks - 1) * digits);
  parallel_ranges(digits, std::max<std::int64_t>(lane.size / digits, 1),
                  [&](std::int64_t first, std::int64_t last) {
                    for (std::int64_t d = first; d < last; ++d) {
                      const std::int64_t start = d == 0 ? 0 : ends[d - 1];
                      const sort_lane bucket = lane.part(start, ends[d] - start);
                      std::copy_n(bucket.spare_keys, bucket.size, bucket.keys);
                      std::copy_n(bucket.spare_order, bucket.size, bucket.order);
                      radix_sort(bucket);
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
