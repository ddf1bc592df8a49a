// Sorts short rows by counting, for each element, the elements that are less. That takes no branch,
// and vectors count for many elements at once.
#include "frontends/array/cpu/loops.hpp"
#include "frontends/array/cpu/moves.hpp"
#include "frontends/array/cpu/parallel.hpp"
#include "frontends/array/cpu/passes.hpp"
#include "frontends/array/cpu/vector_math.hpp"

namespace quiesce::arrays::cpu {
namespace {

/// Keys are read, and ranks are written, up to so many past the end of a row.
constexpr std::int64_t ranked_at_once = 16;

template <std::size_t Bytes>
[[gnu::always_inline]] inline void count_lesser(const std::uint64_t* keys, std::int64_t length,
                                                std::int64_t* ranks) noexcept {
  using vector [[gnu::vector_size(Bytes)]] = std::uint64_t;
  constexpr std::int64_t lanes = Bytes / sizeof *keys;
  for (std::int64_t i = 0; i < length; i += 2 * lanes) {
    vector first;
    vector second;
    std::memcpy(&first, keys + i, Bytes);
    std::memcpy(&second, keys + i + lanes, Bytes);
    vector below_first{};
    vector below_second{};
    for (std::int64_t j = 0; j < length; ++j) {
      below_first = keys[j] < first ? below_first + 1 : below_first;
      below_second = keys[j] < second ? below_second + 1 : below_second;
    }
    std::memcpy(ranks + i, &below_first, Bytes);
    std::memcpy(ranks + i + lanes, &below_second, Bytes);
  }
}

void rank_plainly(const std::uint64_t* keys, std::int64_t length, std::int64_t* ranks) noexcept {
  count_lesser<16>(keys, length, ranks);
}

#ifdef __x86_64__
[[gnu::target("avx2")]] void rank_wide(const std::uint64_t* keys, std::int64_t length,
                                       std::int64_t* ranks) noexcept {
  count_lesser<32>(keys, length, ranks);
}
[[gnu::target("avx512f,avx512dq")]] void rank_widest(const std::uint64_t* keys, std::int64_t length,
                                                     std::int64_t* ranks) noexcept {
  count_lesser<64>(keys, length, ranks);
}
constexpr std::array rankers{rank_plainly, rank_wide, rank_widest};
#else
constexpr std::array rankers{rank_plainly};
#endif

/// Calls `put(place, i)` for each element. Equal ones have one rank, and follow it in their order.
template <class Put> void place_by_rank(const std::int64_t* ranks, std::int64_t length, Put put) {
  std::array<std::uint8_t, longest_ranked_row> equals{};
  for (std::int64_t i = 0; i < length; ++i) {
    const std::int64_t rank = ranks[i];
    put(rank + equals[static_cast<std::size_t>(rank)]++, i);
  }
}

} // namespace

void sort_by_ranks(dtype type, const std::byte* elements, row_block rows, bool gives_order,
                   std::byte* result) {
  const auto rank = rankers[static_cast<std::size_t>(vector_bytes() / 32)];
  const loop make_keys = find_loop(op::sort_key, type);
  const std::int64_t length = rows.length;
  const std::int64_t size = size_of(type);
  parallel_ranges(rows.count, length, [=](std::int64_t row, std::int64_t last) {
    std::array<std::uint64_t, longest_ranked_row + ranked_at_once> keys{};
    std::array<std::int64_t, longest_ranked_row + ranked_at_once> ranks;
    // The keys of several rows are made together.
    for (std::int64_t made = 0, used = 0; row < last; ++row, used += length) {
      const std::byte* const from = elements + (row * length * size);
      if (used == made) {
        made = std::min(longest_ranked_row / length, last - row) * length;
        make_keys(keys.data(), from, nullptr, nullptr, made);
        used = 0;
      }
      rank(keys.data() + used, length, ranks.data());
      if (gives_order) {
        std::int64_t* const to = reinterpret_cast<std::int64_t*>(result) + (row * length);
        place_by_rank(ranks.data(), length, [=](auto place, auto i) { to[place] = i; });
        continue;
      }
      with_size(size, [&, to = result + (row * length * size)](auto fixed) {
        place_by_rank(ranks.data(), length, [=](auto place, auto i) {
          std::memcpy(to + (place * fixed), from + (i * fixed), fixed);
        });
      });
    }
  });
}

} // namespace quiesce::arrays::cpu
