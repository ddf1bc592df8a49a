#include "engine/memory/allocation_cache.hpp"

namespace quiesce::detail {

void* allocation_cache::take(std::size_t bytes, allocation_kind kind) {
  const std::lock_guard lock(mutex_);
  const auto found = blocks_.find({kind, bytes});
  if (found == blocks_.end()) return nullptr;
  bytes_ -= bytes;
  if (kind != allocation_kind::host) device_bytes_ -= bytes;
  return blocks_.extract(found).mapped();
}

bool allocation_cache::put(const allocated_block& block) {
  const std::lock_guard lock(mutex_);
  blocks_.emplace(std::pair(block.kind, block.bytes), block.first);
  bytes_ += block.bytes;
  if (block.kind != allocation_kind::host) device_bytes_ += block.bytes;
  return block.bytes > largest_kept || bytes_ > most_kept;
}

bool allocation_cache::is_overfull() {
  const std::lock_guard lock(mutex_);
  return bytes_ > most_kept;
}

std::vector<allocated_block> allocation_cache::take_beyond(std::size_t kept_bytes) {
  std::vector<allocated_block> taken;
  const std::lock_guard lock(mutex_);
  taken.reserve(blocks_.size());
  std::erase_if(blocks_, [&](const auto& each) {
    const auto [kind, bytes] = each.first;
    if (bytes <= std::min(largest_kept, kept_bytes)) {
      kept_bytes -= bytes;
      return false;
    }
    taken.push_back({each.second, bytes, kind});
    bytes_ -= bytes;
    return true;
  });
  return taken;
}

} // namespace quiesce::detail
