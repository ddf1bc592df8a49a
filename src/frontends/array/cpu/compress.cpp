// Reads and writes the elements where a mask is true. The mask is taken 64 bytes at a time.
#include "frontends/array/cpu/moves.hpp"
#include "frontends/array/cpu/parallel.hpp"
#include "frontends/array/cpu/passes.hpp"

#include <bit>
#include <numeric>

namespace quiesce::arrays::cpu {
namespace {

std::uint64_t word_at(const std::byte* mask) noexcept {
  std::uint64_t word = 0;
  std::memcpy(&word, mask, sizeof word);
  return word;
}

std::int64_t count_in(const std::byte* mask, std::int64_t length) noexcept {
  // A byte holds the count of so many, which lets the compiler count in bytes.
  constexpr std::int64_t run = 240;
  std::int64_t total = 0;
  for (; length >= run; length -= run, mask += run) {
    std::uint8_t count = 0;
    for (std::int64_t i = 0; i < run; ++i) count += mask[i] != std::byte{0} ? 1 : 0;
    total += count;
  }
  return total + std::count_if(mask, mask + length, [](auto each) { return each != std::byte{0}; });
}

constexpr std::int64_t group = 64;

/// Bit `i` says whether byte `i` is true.
std::uint64_t bits_of_group(const std::byte* mask) noexcept {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
  constexpr std::uint64_t gathers_high_bits = 0x0002040810204081;
  std::uint64_t any = 0;
  for (std::int64_t j = 0; j < group; j += 8) any |= word_at(mask + j);
  if (any == 0) return 0;
  std::uint64_t bits = 0;
  for (std::int64_t j = 0; j < group; j += 8) {
    const std::uint64_t word = word_at(mask + j);
    const std::uint64_t high_bits = (((word & low_bits) + low_bits) | word) & ~low_bits;
    bits |= (high_bits * gathers_high_bits) >> 56 << j;
  }
  return bits;
}

/// Calls `visit(place, index, count)` for the runs of true elements from `i` up to `last`, with
/// places from `next` up to `end`. It returns the first place that is left.
template <class Visit>
std::int64_t visit_true(const std::byte* mask, std::int64_t i, std::int64_t last, std::int64_t next,
                        std::int64_t end, Visit visit) noexcept {
  constexpr std::integral_constant<std::int64_t, 1> one;
  for (; i + group <= last && next < end; i += group) {
    std::uint64_t bits = bits_of_group(mask + i);
    if (~bits == 0 && next + group <= end) {
      visit(std::exchange(next, next + group), i, std::integral_constant<std::int64_t, group>());
      continue;
    }
    // Sixteen in a row hint at long runs.
    std::uint64_t in_a_row = bits;
    for (const int reach : {1, 2, 4, 8}) in_a_row &= in_a_row >> reach;
    const bool has_long_runs = in_a_row != 0;
    for (std::int64_t at = i; has_long_runs && bits != 0 && next < end;) {
      const int gap = std::countr_zero(bits);
      const int run = std::countr_one(bits >> gap);
      const std::int64_t count = std::min<std::int64_t>(run, end - next);
      visit(std::exchange(next, next + count), at + gap, count);
      at += gap + run;
      bits = bits >> gap >> (run - 1) >> 1;
    }
    for (; bits != 0 && next < end; bits &= bits - 1)
      visit(next++, i + std::countr_zero(bits), one);
  }
  for (; i < last && next < end; ++i) {
    if (mask[i] != std::byte{0}) visit(next++, i, one);
  }
  return next;
}

template <class Body> void for_each_chunk(std::int64_t length, std::int64_t cost, Body body) {
  parallel_ranges((length + mask_chunk - 1) / mask_chunk, cost,
                  [&](std::int64_t chunk, std::int64_t last) {
                    for (; chunk < last; ++chunk)
                      body(chunk, chunk * mask_chunk, std::min((chunk + 1) * mask_chunk, length));
                  });
}

} // namespace

bool has_truth(const std::byte* mask, std::int64_t length, bool truth) noexcept {
  if (!truth) return std::memchr(mask, 0, static_cast<std::size_t>(length)) != nullptr;
  // The C library compares with the widest vectors.
  static constexpr std::array<std::byte, 4096> zeros{};
  for (std::int64_t i = 0; i < length; i += std::ssize(zeros)) {
    const auto count = static_cast<std::size_t>(std::min(std::ssize(zeros), length - i));
    if (std::memcmp(mask + i, zeros.data(), count) != 0) return true;
  }
  return false;
}

void count_true(const std::byte* mask, std::int64_t length, std::int64_t* ends) {
  for_each_chunk(length, mask_chunk / mask_bytes_for_an_element,
                 [=](std::int64_t chunk, std::int64_t first, std::int64_t last) {
                   ends[chunk] = count_in(mask + first, last - first);
                 });
  std::partial_sum(ends, ends + ((length + mask_chunk - 1) / mask_chunk), ends);
}

void move_by_mask(mask_move how, const std::byte* mask, std::int64_t length,
                  const std::int64_t* ends, std::byte* whole, std::byte* packed,
                  std::int64_t size) {
  const std::int64_t chunks = (length + mask_chunk - 1) / mask_chunk;
  const std::int64_t cost = (mask_chunk / mask_bytes_for_an_element) + (ends[chunks - 1] / chunks);
  for_each_chunk(length, cost, [=](std::int64_t chunk, std::int64_t first, std::int64_t last) {
    const auto each_run = [&](auto visit) {
      const std::int64_t left =
          visit_true(mask, first, last, chunk == 0 ? 0 : ends[chunk - 1], ends[chunk], visit);
      if (how != mask_move::expand)
        std::memset(packed + (left * size), 0,
                    static_cast<std::size_t>((ends[chunk] - left) * size));
    };
    if (how == mask_move::list) {
      return each_run([=](std::int64_t place, std::int64_t i, auto count) {
        std::iota(reinterpret_cast<std::int64_t*>(packed) + place,
                  reinterpret_cast<std::int64_t*>(packed) + place + count, i);
      });
    }
    with_size(size, [&](auto fixed) {
      if (how == mask_move::compress) {
        return each_run([=](std::int64_t place, std::int64_t i, auto count) {
          std::memcpy(packed + (place * fixed), whole + (i * fixed), count * fixed);
        });
      }
      each_run([=](std::int64_t place, std::int64_t i, auto count) {
        std::memcpy(whole + (i * fixed), packed + (place * fixed), count * fixed);
      });
    });
  });
}

} // namespace quiesce::arrays::cpu
