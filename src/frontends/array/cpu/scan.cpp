// Running sums and products. A row is done in order, as NumPy does it; rows go side by side.
#include "frontends/array/cpu/parallel.hpp"
#include "frontends/array/cpu/passes.hpp"
#include "frontends/array/cpu/types.hpp"

namespace quiesce::arrays::cpu {
namespace {

template <class T, class Combine> void scan_row(T* row, std::int64_t length, Combine combine) {
  T total = row[0];
  for (std::int64_t i = 1; i < length; ++i) row[i] = total = combine(total, row[i]);
}

template <class T> void scan_rows(op code, std::byte* elements, row_block rows) {
  for (std::int64_t i = 0; i < rows.count; ++i) {
    T* const row = reinterpret_cast<T*>(elements) + (i * rows.length);
    if (code == op::add) {
      scan_row(row, rows.length, [](T a, T b) { return math::add(a, b); });
    } else if (code == op::multiply || code == op::minimum) {
      scan_row(row, rows.length, [](T a, T b) { return math::multiply(a, b); });
    } else if constexpr (sizeof(T) == 1) { // The sum of bools.
      scan_row(row, rows.length, [](T a, T b) { return math::maximum(a, b); });
    }
  }
}

} // namespace

void scan(op code, dtype type, std::byte* elements, row_block rows) {
  constexpr auto scans = for_each_dtype([]<dtype Type>() { return &scan_rows<type_of<Type>>; });
  parallel_ranges(rows.count, rows.length, [&](std::int64_t first, std::int64_t last) {
    scans[index_of(type)](code, elements + (first * rows.length * size_of(type)),
                          {last - first, rows.length});
  });
}

} // namespace quiesce::arrays::cpu
