// One piece of an array whose pieces may be resized, so that only tasks know where each lies.
//
// A chunk is written by the piece in which it ends. What earlier pieces have of it is carried from
// each piece to the next.
#pragma once

#include "frontends/checkpoint/chunks.hpp"

namespace quiesce::checkpoints {

struct piece {
  /// `ends` has the index after each piece's last element, and `carried` is from the one before.
  piece(const std::string& type, std::size_t most_bytes, std::span<const std::size_t> ends,
        std::size_t index, std::byte* bytes, std::span<const std::byte> carried)
      : format({type, {ends.back()}}, false, most_bytes), begin(index == 0 ? 0 : ends[index - 1]),
        end(ends[index]),
        sources{between(start_of_chunk(begin), begin, const_cast<std::byte*>(carried.data())),
                between(begin, end, bytes)} {}

  std::vector<std::size_t> own_chunks() const {
    std::vector<std::size_t> chunks = format.chunks_in(sources[1].area);
    if (!chunks.empty() && end < format.rows && start_of_chunk(end) < end) chunks.pop_back();
    return chunks;
  }

  void carry_on(resizable<std::byte> to) const {
    const std::size_t first = start_of_chunk(end);
    const elements rest =
        between(first, end, to.resize((end - first) * format.element_size).data());
    for (const elements& each : sources) copy_common(each, rest, format.element_size);
  }

  const array_format format;
  const std::size_t begin;
  const std::size_t end;
  const std::array<elements, 2> sources;

private:
  std::size_t start_of_chunk(std::size_t index) const noexcept {
    return index / format.chunk_rows * format.chunk_rows;
  }
  elements between(std::size_t first, std::size_t last, std::byte* bytes) const noexcept {
    return {bytes, {first, 0, last - first, 1}, format.element_size, format.element_size};
  }
};

} // namespace quiesce::checkpoints
