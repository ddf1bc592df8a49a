// Finds where the least or the greatest element of each row is. Vector instructions find the block
// that has it, and only that block is searched.
#include "frontends/array/cpu/parallel.hpp"
#include "frontends/array/cpu/passes.hpp"
#include "frontends/array/cpu/types.hpp"
#include "frontends/array/cpu/vector_math.hpp"

#include <cstring>
#include <vector>

namespace quiesce::arrays::cpu {
namespace {

using word_list = std::array<std::uint64_t, 4>;

template <class T, bool Greatest> struct extreme {
  using vector [[gnu::vector_size(32)]] = T;
  static constexpr std::int64_t lanes = sizeof(vector) / sizeof(T);
  static constexpr std::int64_t chains = 4;
  static constexpr std::int64_t shortest_block = chains * lanes;
  static constexpr std::int64_t longest_block = 8192 / sizeof(T);

  /// Whether `later` takes the place of `best`. Nothing takes that of a NaN.
  static bool beats(T later, T best) noexcept {
    return !(Greatest ? later <= best : later >= best) && !math::isnan(best);
  }

  static std::int64_t by_elements(const T* x, std::int64_t first, std::int64_t last) noexcept {
    std::int64_t place = first;
    T best = x[first];
    for (std::int64_t i = first + 1; i < last; ++i) {
      if (beats(x[i], best)) best = x[place = i];
    }
    return place;
  }

  [[gnu::always_inline]] static T of_block(const T* x, std::int64_t length) noexcept {
    vector best[chains];
    for (std::int64_t c = 0; c < chains; ++c)
      std::memcpy(&best[c], x + (c * lanes), sizeof(vector));
    decltype(best[0] < best[1]) unordered{};
    for (std::int64_t start = 0; start < length; start += shortest_block) {
      const std::int64_t i = std::min(start, length - shortest_block); // The last may overlap.
#pragma GCC unroll 4
      for (std::int64_t c = 0; c < chains; ++c) {
        vector next;
        std::memcpy(&next, x + i + (c * lanes), sizeof next);
        best[c] = (Greatest ? best[c] > next : best[c] < next) ? best[c] : next;
        // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself.
        if constexpr (math::is_real<T>) unordered |= next != next;
      }
    }
    for (std::int64_t c = 1; c < chains; ++c)
      best[0] = (Greatest ? best[0] > best[c] : best[0] < best[c]) ? best[0] : best[c];
    T found = best[0][0];
    for (std::int64_t j = 0; j < lanes; ++j) {
      found = Greatest ? std::max<T>(found, best[0][j]) : std::min<T>(found, best[0][j]);
      if constexpr (math::is_real<T>) {
        if (unordered[j] != 0) return math::not_a_number<T>();
      }
    }
    return found;
  }

  /// Whether one of the first `shortest_block` elements is `wanted` or a NaN.
  [[gnu::always_inline]] static bool starts_with(const T* x, T wanted) noexcept {
    decltype(vector{} < vector{}) hits{};
#pragma GCC unroll 4
    for (std::int64_t c = 0; c < chains; ++c) {
      vector next;
      std::memcpy(&next, x + (c * lanes), sizeof next);
      hits |= (next == wanted) | (next != next); // NOLINT(misc-redundant-expression)
    }
    const auto words = __builtin_bit_cast(word_list, hits);
    return (words[0] | words[1] | words[2] | words[3]) != 0;
  }

  [[gnu::always_inline]] static std::int64_t by_blocks(const T* x, std::int64_t length) noexcept {
    const std::int64_t block = std::min(length, longest_block);
    std::int64_t place = 0;
    T best = x[0];
    for (std::int64_t i = 0; i < length; i += block) {
      const std::int64_t first = std::min(i, length - block); // The last may overlap.
      if (const T found = of_block(x + first, block); beats(found, best)) {
        best = found;
        place = first;
      }
    }
    while (place + shortest_block < length && !starts_with(x + place, best))
      place += shortest_block;
    while (place + 1 < length && x[place] != best && !math::isnan(x[place])) ++place;
    return place;
  }
#ifdef __x86_64__
  [[gnu::target("avx2")]]
#endif
  static std::int64_t by_wide_blocks(const T* x, std::int64_t length) noexcept {
    return by_blocks(x, length);
  }

  static std::int64_t place_in(const T* x, std::int64_t length) noexcept {
    if (length < 2 * shortest_block) return by_elements(x, 0, length);
    return vector_bytes() >= 32 ? by_wide_blocks(x, length) : by_blocks(x, length);
  }

  static std::int64_t place_in_long(const T* x, std::int64_t length) {
    constexpr std::int64_t piece = 1 << 17;
    if (length < 2 * piece) return place_in(x, length);
    std::vector<std::int64_t> found(static_cast<std::size_t>((length + piece - 1) / piece));
    parallel_ranges(std::ssize(found), piece, [&](std::int64_t i, std::int64_t last) {
      for (; i < last; ++i) {
        const std::int64_t first = i * piece;
        found[std::size_t(i)] = first + place_in(x + first, std::min(piece, length - first));
      }
    });
    std::int64_t place = found[0];
    for (const std::int64_t each : found) place = beats(x[each], x[place]) ? each : place;
    return place;
  }
};

using finder = std::int64_t (*)(const std::byte* row, std::int64_t length);

template <dtype Type, bool Greatest>
std::int64_t find_as(const std::byte* row, std::int64_t length) {
  using type = type_of<Type>;
  return extreme<type, Greatest>::place_in_long(reinterpret_cast<const type*>(row), length);
}

constexpr auto finders = for_each_dtype([]<dtype Type>() {
  if constexpr (is_complex(Type) || Type == dtype::float16) {
    return std::array<finder, 2>{};
  } else {
    return std::array<finder, 2>{find_as<Type, false>, find_as<Type, true>};
  }
});

} // namespace

void find_extremes(op code, dtype type, const std::byte* elements, row_block rows,
                   std::int64_t* places) {
  const finder find = finders[index_of(type)][code == op::maximum ? 1 : 0];
  parallel_ranges(rows.count, rows.length, [=](std::int64_t i, std::int64_t last) {
    for (; i < last; ++i)
      places[i] = find(elements + (i * rows.length * size_of(type)), rows.length);
  });
}

} // namespace quiesce::arrays::cpu
