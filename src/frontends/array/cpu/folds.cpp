// Drives the interpreter over the index space of a fold. The order depends on the shapes alone.
#include "frontends/array/cpu/interpreter.hpp"
#include "frontends/array/cpu/moves.hpp"
#include "frontends/array/cpu/parallel.hpp"
#include "frontends/array/cpu/passes.hpp"
#include "frontends/array/cpu/types.hpp"

#include <atomic>
#include <cstring>
#include <numeric>

namespace quiesce::arrays::cpu {
namespace {

void fold_halves(loop combine, std::int64_t size, std::byte* totals, std::int64_t lanes,
                 const element& identity, std::byte* result) {
  for (; lanes > 1; lanes -= lanes / 2)
    combine(totals, totals, totals + ((lanes - (lanes / 2)) * size), nullptr, lanes / 2);
  combine(result, &identity, totals, nullptr, 1);
}

/// Each lane of a block has a total of its own, and those are folded in halves at the end. That is
/// about as accurate as pairwise summation.
void fold_in_lanes(const fold_plan& plan, loop combine, std::int64_t size, interpreter& blocks,
                   std::int64_t first, std::int64_t last, std::byte* result) {
  std::byte* const totals = blocks.spare(first);
  std::int64_t lanes = 0;
  for (std::int64_t count = 0; first < last; first += count) {
    count = blocks.seek(first, last);
    if (count <= lanes && plan.code == op::add && blocks.add_products(totals)) continue;
    const std::byte* const values = blocks.run();
    if (lanes > 0) combine(totals, totals, values, nullptr, std::min(lanes, count));
    if (count <= lanes) continue;
    std::memcpy(totals + (lanes * size), values + (lanes * size),
                static_cast<std::size_t>((count - lanes) * size));
    lanes = count;
  }
  fold_halves(combine, size, totals, lanes, plan.identity, result);
}

/// Whether one of the kernel's bools is `truth`. The blocks after it are not computed.
bool finds_truth(interpreter& blocks, std::int64_t first, std::int64_t last, bool truth) {
  for (std::int64_t count = 0; first < last; first += count) {
    count = blocks.seek(first, last);
    if (has_truth(blocks.run(), count, truth)) return true;
  }
  return false;
}

/// A sum or a product, one element after another.
template <class T>
void fold_in_order(const fold_plan& plan, interpreter& blocks, std::int64_t first,
                   std::int64_t last, std::byte* result) {
  T total;
  std::memcpy(&total, &plan.identity, sizeof total);
  for (std::int64_t count = 0; first < last; first += count) {
    count = blocks.seek(first, last);
    const auto* const values = reinterpret_cast<const T*>(blocks.run());
    if (plan.code == op::add) {
      for (std::int64_t i = 0; i < count; ++i) total = math::add(total, values[i]);
    } else {
      for (std::int64_t i = 0; i < count; ++i) total = math::multiply(total, values[i]);
    }
  }
  std::memcpy(result, &total, sizeof total);
}

/// Null but for the floating types that have arithmetic.
constexpr auto folds_in_order = for_each_dtype([]<dtype Type>() -> decltype(&fold_in_order<float>) {
  if constexpr (is_floating(Type) && Type != dtype::float16) {
    return fold_in_order<type_of<Type>>;
  } else {
    return nullptr;
  }
});

bool is_finite(const number& value) noexcept {
  return math::isfinite(math::complex<double>{value.real, value.imag}) != 0;
}

constexpr std::int64_t shortest_pairwise_sum = 8; // As in NumPy.
constexpr std::int64_t longest_short_row = 256;

void fold_along(const kernel& work, const addresses& memory) {
  const fold_plan& plan = work.fold;
  const dtype type = work.value_type();
  const std::int64_t size = size_of(type);
  const loop combine = find_loop(plan.code, type);
  const bool sums_floats = plan.code == op::add && is_floating(type);
  const bool in_order =
      is_ordered_fold(plan.code, type) || (sums_floats && plan.folded < shortest_pairwise_sum);
  const std::int64_t pieces = plan.pieces();
  // One element can settle `any` or `all`. The index errors of the rest would go unseen.
  const bool may_stop = type == dtype::boolean && !work.may_fail() &&
                        (plan.code == op::maximum || plan.code == op::minimum);
  const bool settling = plan.code == op::maximum;
  std::atomic<bool> is_settled{false};
  parallel_ranges(
      plan.kept * pieces, plan.piece, [&](std::int64_t first_item, std::int64_t last_item) {
        interpreter blocks(work, memory, plan.piece);
        for (std::int64_t item = first_item; item < last_item; ++item) {
          const std::int64_t row = item / pieces;
          const std::int64_t piece = item % pieces;
          const std::int64_t first = (row * plan.folded) + (piece * plan.piece);
          const std::int64_t last = std::min(first + plan.piece, (row + 1) * plan.folded);
          std::byte* const result = blocks.output() + (((piece * plan.kept) + row) * size);
          if (may_stop) {
            const bool is_found = is_settled || finds_truth(blocks, first, last, settling);
            if (is_found && plan.kept == 1) is_settled = true;
            *result = static_cast<std::byte>(is_found == settling);
            continue;
          }
          if (!in_order) fold_in_lanes(plan, combine, size, blocks, first, last, result);
          // A lane can overflow where the running sum does not, as when huge terms alternate in
          // sign.
          if (in_order || (sums_floats && !is_finite(decode(result, type))))
            folds_in_order[index_of(type)](plan, blocks, first, last, result);
        }
      });
}

/// Folds each of `count` rows of `length` values, where that is at least a vector's worth.
using row_folder = void (*)(const std::byte* values, std::int64_t count, std::int64_t length,
                            std::byte* results);

template <class T, T Combine(T, T)>
void fold_each_row(const std::byte* values, std::int64_t count, std::int64_t length,
                   std::byte* results) {
  constexpr std::int64_t lanes = 8;
  const auto* row = reinterpret_cast<const T*>(values);
  for (std::int64_t r = 0; r < count; ++r, row += length) {
    std::array<T, lanes> totals;
    std::copy_n(row, lanes, totals.begin());
    std::int64_t i = lanes;
    for (; i + lanes <= length; i += lanes) {
      for (std::size_t j = 0; j < lanes; ++j) totals[j] = Combine(totals[j], row[i + j]);
    }
    for (std::size_t half = lanes / 2; half > 0; half /= 2) {
      for (std::size_t j = 0; j < half; ++j) totals[j] = Combine(totals[j], totals[j + half]);
    }
    for (; i < length; ++i) totals[0] = Combine(totals[0], row[i]);
    reinterpret_cast<T*>(results)[r] = totals[0];
  }
}

template <class T>
void sum_each_row(const std::byte* values, std::int64_t count, std::int64_t length,
                  std::byte* results) {
  fold_each_row<T, math::add>(values, count, length, results);
  for (std::int64_t r = 0; r < count; ++r) {
    const T* const row = reinterpret_cast<const T*>(values) + (r * length);
    T& sum = reinterpret_cast<T*>(results)[r];
    sum = math::isfinite(sum) ? sum + T(0) : std::accumulate(row, row + length, T(0));
  }
}

/// These are one instruction each, and may lose a NaN.
template <class T> T larger(T a, T b) { return a > b ? a : b; }
template <class T> T smaller(T a, T b) { return a < b ? a : b; }

template <class T, T Quick(T, T), T Exact(T, T)>
void extreme_of_each_row(const std::byte* values, std::int64_t count, std::int64_t length,
                         std::byte* results) {
  T sum = 0; // It is NaN if any value is.
  fold_each_row<T, math::add>(values, 1, count * length, reinterpret_cast<std::byte*>(&sum));
  (math::isnan(sum) ? fold_each_row<T, Exact> : fold_each_row<T, Quick>)(values, count, length,
                                                                         results);
}

template <class T> row_folder row_folder_as(op code) noexcept {
  if (code == op::maximum) return extreme_of_each_row<T, larger, math::maximum>;
  if (code == op::minimum) return extreme_of_each_row<T, smaller, math::minimum>;
  return code == op::add ? sum_each_row<T> : nullptr;
}

/// Null unless the rows are many and short, and of real numbers. A block then takes several.
row_folder row_folder_for(const kernel& work) noexcept {
  const fold_plan& plan = work.fold;
  if (plan.kept == 1 || plan.folded < shortest_pairwise_sum || plan.folded > longest_short_row ||
      work.shape.back() != plan.folded) {
    return nullptr;
  }
  if (work.value_type() == dtype::float32) return row_folder_as<float>(plan.code);
  return work.value_type() == dtype::float64 ? row_folder_as<double>(plan.code) : nullptr;
}

void fold_short_rows(const kernel& work, const addresses& memory, row_folder fold) {
  const std::int64_t length = work.fold.folded;
  const std::int64_t size = size_of(work.value_type());
  const std::int64_t most = block_elements / length * length;
  parallel_ranges(work.fold.kept, length, [&](std::int64_t row, std::int64_t last) {
    interpreter blocks(work, memory, most);
    for (std::int64_t count = 0; row < last; row += count) {
      count = blocks.seek(row * length, last * length) / length;
      fold(blocks.run(), count, length, blocks.output() + (row * size));
    }
  });
}

constexpr std::int64_t widest_band = 4096;

void fold_across(const kernel& work, const addresses& memory) {
  const fold_plan& plan = work.fold;
  const std::int64_t size = size_of(work.value_type());
  const loop combine = find_loop(plan.code, work.value_type());
  // If each output's elements lie together, a band has to stay in the cache for all of them.
  const std::int64_t band = std::min(plan.kept, plan.folded <= 64 ? block_elements : widest_band);
  const std::int64_t bands = (plan.kept + band - 1) / band;
  parallel_ranges(
      bands * plan.pieces(), band * plan.piece, [&](std::int64_t item, std::int64_t last_item) {
        interpreter blocks(work, memory, band);
        for (; item < last_item; ++item) {
          const std::int64_t piece = item / bands;
          const std::int64_t left = item % bands * band;
          const std::int64_t width = std::min(band, plan.kept - left);
          std::byte* const totals = blocks.output() + (((piece * plan.kept) + left) * size);
          fill(totals, &plan.identity, width, size);
          const std::int64_t last_row = std::min((piece + 1) * plan.piece, plan.folded);
          for (std::int64_t row = piece * plan.piece; row < last_row; ++row) {
            const std::int64_t first = (row * plan.kept) + left;
            for (std::int64_t done = 0, count = 0; done < width; done += count) {
              count = blocks.seek(first + done, first + width);
              combine(totals + (done * size), totals + (done * size), blocks.run(), nullptr, count);
            }
          }
        }
      });
}

} // namespace

void divide_fold(fold_plan& plan, bool innermost_stays) noexcept {
  constexpr std::int64_t longest_piece = 65536;
  constexpr std::int64_t fewest_rows = 256;
  plan.across = innermost_stays ? plan.kept >= 8 : plan.folded < 16 && plan.kept > plan.folded;
  plan.piece = std::min(plan.folded, plan.across ? std::max(longest_piece / plan.kept, fewest_rows)
                                                 : longest_piece);
}

bool sum_as_a_fold_would(dtype type, std::byte* values, std::int64_t count, element& sum) {
  const std::int64_t size = size_of(type);
  const loop add = find_loop(op::add, type);
  auto* const result = reinterpret_cast<std::byte*>(&sum);
  sum = {};
  if (count < shortest_pairwise_sum) {
    for (std::int64_t i = 0; i < count; ++i) add(result, result, values + (i * size), nullptr, 1);
    return true;
  }
  const std::int64_t lanes = std::min(count, longest_block(size));
  for (std::int64_t first = lanes; first < count; first += lanes)
    add(values, values, values + (first * size), nullptr, std::min(lanes, count - first));
  fold_halves(add, size, values, lanes, {}, result);
  return is_finite(decode(result, type));
}

void run_fold(const kernel& work, const addresses& memory) {
  if (work.fold.across) return fold_across(work, memory);
  const row_folder short_rows = row_folder_for(work);
  short_rows ? fold_short_rows(work, memory, short_rows) : fold_along(work, memory);
}

} // namespace quiesce::arrays::cpu
