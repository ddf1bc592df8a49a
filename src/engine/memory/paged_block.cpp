#include "engine/memory/paged_block.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace quiesce::detail {
namespace {

std::size_t round_up(std::size_t bytes, std::size_t unit) noexcept {
  return (bytes + unit - 1) / unit * unit;
}

} // namespace

paged_block::paged_block(datum& whole, std::size_t capacity)
    : owner(&whole), bytes(capacity), ld(whole.ld),
      size_(round_up(capacity, static_cast<std::size_t>(getpagesize()))) {
  chunks.reserve(round_up(size_, chunk_size) / chunk_size);
  for (std::size_t first = 0; first < size_; first += chunk_size)
    chunks.push_back({.block = this, .size = std::min(chunk_size, size_ - first)});
}

bool paged_block::map() noexcept {
  if (address_) return true;
  const auto page = static_cast<std::size_t>(getpagesize());
  const std::size_t alignment =
      std::max<std::size_t>(size_ >= chunk_size ? chunk_size : page, owner->shape.alignment);
  // Under `ulimit -v`, the last addresses are left to `malloc`, so that a refusal can be reported.
  constexpr std::size_t spare = std::size_t{16} << 20;
  std::size_t room = size_ + alignment - page + spare;
  void* const mapped = mmap(nullptr, room, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) return false;
  void* aligned = mapped;
  const std::size_t all = room;
  address_ = static_cast<std::byte*>(std::align(alignment, size_, aligned, room));
  if (all > room) munmap(mapped, all - room);
  if (room > size_) munmap(address_ + size_, room - size_);
  // A huge page over several small blocks would take memory for those that are on disk.
  madvise(address_, size_, size_ >= chunk_size ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return true;
}

void paged_block::unmap() noexcept {
  if (address_) munmap(std::exchange(address_, nullptr), size_);
}

void paged_block::discard(const chunk& piece) const noexcept {
  const std::span<std::byte> memory = memory_of(piece);
  madvise(memory.data(), memory.size(), MADV_DONTNEED);
}

chunk_run run_of(const std::shared_ptr<paged_block>& block, datum& used, mode how) noexcept {
  const std::span<chunk> all = block->chunks;
  if (&used == block->owner || used.alias.resizable)
    return {block, all, how == mode::write ? all : std::span<chunk>{}, writes(how), &used};
  const rectangle area = area_in_origin(used);
  if (area.rows == 0 || area.columns == 0) return {block, {}, {}, false, &used};
  const std::size_t element = used.shape.element_size;
  const std::size_t first = (area.row + (area.column * block->ld)) * element;
  std::size_t end = first + ((((area.columns - 1) * block->ld) + area.rows) * element);
  if (end == block->bytes) end = all.size() * chunk_size;

  const auto between = [all](std::size_t from, std::size_t to) {
    return from < to ? all.subspan(from, to - from) : std::span<chunk>{};
  };
  const bool sets_all = how == mode::write && (area.columns == 1 || area.rows == block->ld);
  return {block, between(first / chunk_size, round_up(end, chunk_size) / chunk_size),
          between(round_up(first, chunk_size) / chunk_size, sets_all ? end / chunk_size : 0),
          writes(how), &used};
}

} // namespace quiesce::detail
