#include "frontends/checkpoint/item.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace quiesce {

void checkpoint_item::lay_out(int rank, std::size_t row_pieces) {
  const auto refuse = [this](const char* reason) {
    throw usage_error(fmt::format("the pieces of \"{}\" {}", name_, reason));
  };
  if (!blocks_.empty() && (row_pieces == 0 || blocks_.size() % row_pieces != 0))
    refuse("are not a whole number of columns of that many");
  std::size_t rows = 0;
  std::size_t columns = 0;
  for (std::size_t index = 0; index < blocks_.size(); ++index) {
    detail::stored_block& each = blocks_[index];
    const detail::stored_block& top = blocks_[index - (index % row_pieces)];
    const detail::stored_block& left = blocks_[index % row_pieces];
    if (each.rows != left.rows || each.columns != top.columns)
      refuse("do not line up in rows and columns");
    if (each.owner.has_value() != blocks_[0].owner.has_value())
      refuse("must all have owners, or none of them");
    each.row = &each == &left ? std::exchange(rows, rows + each.rows) : left.row;
    each.column = &each == &top ? std::exchange(columns, columns + each.columns) : top.column;
  }
  if (rank == 1 && columns > 1) refuse("are of one dimension, and so cannot be in columns");
  entry_.shape = rank == 1 ? std::vector{rows} : std::vector{rows, columns};
}

struct checkpoint_internals {
  static checkpoints::item open(const checkpoint_item& given) {
    return {given.name_,      {given.entry_, !given.is_row_major_},
            given.blocks_,    given.tile_,
            given.is_spread_, given.is_row_major_,
            given.value_,     given.variable_};
  }
};

namespace checkpoints {
namespace {

void check_name(const std::string& name) {
  constexpr std::size_t longest = 255;
  if (name.find_first_not_of('.') != std::string::npos && name.size() <= longest &&
      name.find_first_of(std::string_view("/\0", 2)) == std::string::npos &&
      !name.starts_with("__") && name != metadata_file) {
    return;
  }
  throw usage_error(fmt::format("\"{}\" cannot name an item of a checkpoint. A name has at most {} "
                                "bytes and no \"/\", is not "
                                "only dots, does not start with \"__\", and is not \"{}\"",
                                name, longest, metadata_file));
}

/// A task has all of its data in memory at once, so each block becomes parts of at most `bytes`.
void cut_blocks(item& subject, std::size_t bytes) {
  const std::size_t element = subject.is_row_major ? 1 : subject.format.element_size;
  const std::size_t unit =
      subject.is_row_major ? subject.format.columns * subject.format.element_size : 1;
  std::vector<block> parts;
  for (const block& each : subject.blocks) {
    if (each.rows * each.columns * element <= bytes) {
      parts.push_back(each);
      continue;
    }
    const std::size_t height =
        std::min(each.rows, std::max<std::size_t>(bytes / element / unit, 1) * unit);
    const std::size_t width = std::max<std::size_t>(bytes / element / each.rows, 1);
    for (std::size_t j = 0; j < each.columns; j += width) {
      for (std::size_t i = 0; i < each.rows; i += height) {
        block& part = parts.emplace_back(
            each.part(i, j, std::min(height, each.rows - i), std::min(width, each.columns - j)));
        part.row = each.row + i;
        part.column = each.column + j;
      }
    }
  }
  subject.blocks = std::move(parts);
  subject.is_cut = true;
}

} // namespace

area item::area_of(const block& piece) const noexcept {
  if (!is_row_major) return {piece.row, piece.column, piece.rows, piece.columns};
  const std::size_t row_bytes = std::max<std::size_t>(format.columns * format.element_size, 1);
  return {piece.row / row_bytes, 0, piece.rows / row_bytes, format.columns};
}

elements item::elements_in(const area& part, matrix_view<std::byte> bytes) const noexcept {
  const std::size_t size = format.element_size;
  return is_row_major ? elements{bytes.data(), part, format.columns * size, size}
                      : elements{bytes.data(), part, size, bytes.ld()};
}

void check_size(const std::string& name, matrix_view<std::byte> bytes, std::size_t expected) {
  if (bytes.rows() * bytes.columns() == expected) return;
  throw checkpoint_error(fmt::format(
      "a piece of \"{}\" was resized by a task that had not ended at the save; wait for it first",
      name));
}

std::vector<item> prepare_items(const runtime& rt, const std::vector<checkpoint_item>& given) {
  std::vector<item> items;
  checksums names;
  for (const checkpoint_item& each : given) {
    item& next = items.emplace_back(checkpoint_internals::open(each));
    array_format& format = next.format;
    check_name(next.name);
    if (!names.emplace(next.name, 0).second)
      throw usage_error(fmt::format("\"{}\" names two items of a checkpoint", next.name));
    if (next.is_row_major &&
        next.blocks[0].rows != format.rows * format.columns * format.element_size)
      throw usage_error(fmt::format("the bytes of \"{}\" do not match its shape", next.name));
    if (!std::ranges::all_of(next.blocks, &block::exists))
      throw usage_error(fmt::format("\"{}\" is an empty data handle", next.name));
    if (next.is_tiled()) {
      format.chunk_rows = std::clamp<std::size_t>(format.rows, 1, next.tile[0]);
      format.chunk_columns = std::clamp<std::size_t>(format.columns, 1, next.tile[1]);
    } else if (const std::optional<std::size_t> cap = rt.host_memory()) {
      next.format = array_format(format.entry, format.is_column_major, most_in_a_chunk(rt));
      // An array stays whole if it can: what has been resized has no parts, and the reverse.
      const std::size_t most = *cap / 4 * (next.may_be_resized() ? 3 : 1);
      if (std::ranges::any_of(next.blocks, [&](const block& piece) {
            const area all = next.area_of(piece);
            return all.rows * all.columns * format.element_size > most;
          })) {
        cut_blocks(next, most_in_a_chunk(rt));
      }
    }
  }
  group_metadata(names); // It refuses what is not text.
  return items;
}

} // namespace checkpoints
} // namespace quiesce
