// The bodies of array tasks on the CPU. They spread large work over the free cores.
#pragma once

#include "frontends/array/types/kernel.hpp"

namespace quiesce::arrays::cpu {

/// Throws `index_error` for an index, and `value_error` for an exponent.
void run_kernel(const kernel& work, const addresses& memory);
void run_fold(const kernel& work, const addresses& memory);

/// A rough measure of the time for each element, in which adding two vectors counts 1.
std::int64_t cost_of_element(const kernel& work) noexcept;

/// Adds up a short row of floating `values`, which it overwrites, to the very sum that a kernel
/// gives whose values all have that type. False if that is not finite, for then a kernel adds
/// again.
bool sum_as_a_fold_would(dtype type, std::byte* values, std::int64_t count, element& sum);

/// Given the two sizes, chooses the direction and the pieces.
void divide_fold(fold_plan& plan, bool innermost_stays) noexcept;

/// Replaces each element with the fold of its row up to there.
void scan(op code, dtype type, std::byte* elements, row_block rows);

/// For each row, the index of its first NaN, or else of its first least or greatest element.
void find_extremes(op code, dtype type, const std::byte* elements, row_block rows,
                   std::int64_t* places);

/// A mask is counted and used in chunks of so many elements, which go side by side.
inline constexpr std::int64_t mask_chunk = 1 << 16;
/// So many bytes of a mask take about as long as one element of a pass.
inline constexpr std::int64_t mask_bytes_for_an_element = 128;
/// Sets `ends` to the number of bytes that are not zero, up to the end of each chunk.
void count_true(const std::byte* mask, std::int64_t length, std::int64_t* ends);
/// Whether one of the bytes is `truth`, where any but zero is true. It stops at the first.
bool has_truth(const std::byte* mask, std::int64_t length, bool truth) noexcept;
enum class mask_move : std::uint8_t {
  /// The indices of the true elements go to `packed`.
  list,
  /// The elements of `whole` there go to `packed`, or come from it.
  compress,
  expand,
};
/// For elements of `size` bytes. It keeps to what `ends` says, even if the mask has changed since.
void move_by_mask(mask_move how, const std::byte* mask, std::int64_t length,
                  const std::int64_t* ends, std::byte* whole, std::byte* packed, std::int64_t size);

/// Sets `order` to the indices that sort each row of `keys`, which it overwrites. All three hold
/// 64-bit words, and `spare` twice as many as the others.
void sort(std::byte* keys, std::byte* order, std::byte* spare, row_block rows);

inline constexpr std::int64_t longest_ranked_row = 128;
/// A stable sort of real numbers or integers, whose time grows with the square of a row's length.
/// `result` gets the elements, or with `gives_order` their int64 indices.
void sort_by_ranks(dtype type, const std::byte* elements, row_block rows, bool gives_order,
                   std::byte* result);

/// The line through `size` points, at least one, whose `knots` ascend.
struct polyline {
  const double* knots;
  const double* heights;
  std::int64_t size;
};
/// Its height at each of `count` places. Beyond its ends it is level.
void interpolate(const polyline& line, const double* places, std::int64_t count, double* heights);

} // namespace quiesce::arrays::cpu
