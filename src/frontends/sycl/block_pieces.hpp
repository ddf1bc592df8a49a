// Cuts a copy between blocks into the pieces that a device's driver takes.
#pragma once

#include <sycl/detail/memory/transfer.hpp>

#include <quiesce/runtime.hpp>

namespace sycl::detail {

/// A column of the view is a row of a block.
using byte_view = quiesce::matrix_view<std::byte>;

inline bool has_gaps(const byte_block& block) noexcept { return block.rows * block.planes > 1; }

/// Calls `copy(to, from)` with pairs of views that cover the copy. At most one side has gaps.
template <class Copy> void for_each_piece(const byte_block& to, const byte_block& from, Copy copy) {
  if (!has_gaps(to) && !has_gaps(from))
    return copy(byte_view(to.first, from.size(), 1), byte_view(from.first, from.size(), 1));
  const bool gathers = has_gaps(from);
  const byte_block& spread = gathers ? from : to;
  const auto move = [&](std::byte* there, std::size_t done, std::size_t bytes, std::size_t rows) {
    const byte_view apart(there, bytes, rows, spread.row_step);
    const byte_view packed((gathers ? to : from).first + done, bytes, rows, spread.row_bytes);
    copy(gathers ? packed : apart, gathers ? apart : packed);
    return bytes * rows;
  };
  // The source may end within a row of the target.
  for (std::size_t plane = 0, done = 0; done < from.size(); ++plane) {
    std::byte* const first = spread.first + (plane * spread.plane_step);
    const std::size_t rows = std::min(spread.rows, (from.size() - done) / spread.row_bytes);
    done += move(first, done, spread.row_bytes, rows);
    if (rows < spread.rows)
      done += move(first + (rows * spread.row_step), done, from.size() - done, 1);
  }
}

/// Returns when the copy is done. At most one side has gaps.
inline void blocking_copy(const byte_block& to, const byte_block& from, quiesce::runtime& runtime,
                          const quiesce::device& place) {
  for_each_piece(to, from,
                 [&](byte_view target, byte_view source) { runtime.copy(source, target, place); });
}

} // namespace sycl::detail
