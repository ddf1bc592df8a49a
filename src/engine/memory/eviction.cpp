// The directory's part that finds room on a device. The submitted graph tells the future, so the
// copy that goes is the one whose next use is furthest away.
#include "engine/memory/directory.hpp"

#include <algorithm>
#include <mutex>

namespace quiesce::detail {
namespace {

/// The sequence number of the next task that could use a device's copy of the contents.
std::uint64_t next_use(datum& subject) noexcept {
  const std::lock_guard lock(subject.queue.lock);
  int budget = 64;
  for (const edge* use = subject.queue.first(); use; use = use->later()) {
    if (--budget == 0) return use->owner().sequence;
    if (use->issued) continue;
    if (use->owner().offered) return use->owner().sequence;
    if (writes(use->how)) break;
  }
  return never_used;
}

} // namespace

/// Gives a copy its place in the order of eviction, or brings that up to date.
void directory::rank(replica_set& data, int memory_node) noexcept {
  device_copy& copy = data.on(memory_node);
  const std::uint64_t last_use = copy.key ? copy.key->last_use : ++clock_;
  unrank(data, memory_node);
  copy.key = {next_use(data.subject), last_use};
  on(memory_node).evictable.emplace(*copy.key, &data);
}

void directory::unrank(replica_set& data, int memory_node) noexcept {
  if (const auto key = std::exchange(data.on(memory_node).key, std::nullopt)) {
    on(memory_node).evictable.erase(*key);
  }
}

void directory::pin(replica_set& data, int memory_node) noexcept {
  if (data.on(memory_node).pins++ == 0) unrank(data, memory_node);
}

void directory::unpin(replica_set& data, int memory_node) noexcept {
  device_copy& copy = data.on(memory_node);
  if (--copy.pins > 0 || copy.evicting) return;
  if (on(memory_node).lost) {
    drop(data, memory_node);
    tidy(data);
    return;
  }
  const bool stays = copy.lent() || (data.subject.anchored_on >> memory_node & 1U) != 0;
  if (!stays && !drop_if_unwanted(data, memory_node)) rank(data, memory_node);
}

/// For a copy that is not pinned. If it returns true, `data` may have been deleted.
bool directory::drop_if_unwanted(replica_set& data, int memory_node) noexcept {
  datum& subject = data.subject;
  if ((subject.unwanted_on >> memory_node & 1U) == 0 || !data.state.can_drop(memory_node) ||
      next_use(subject) <= subject.unwanted_after) {
    return false;
  }
  drop(data, memory_node);
  tidy(data);
  return true;
}

void directory::evict_after(const node& sync_node, int memory_node) noexcept {
  for (const edge& use : sync_node.uses()) {
    use.target->unwanted_on |= std::uint64_t{1} << memory_node;
    use.target->unwanted_after = sync_node.sequence;
    replica_set* const data = use.target->copies;
    if (data && data->on(memory_node).key) drop_if_unwanted(*data, memory_node);
  }
}

void directory::drop(replica_set& data, int memory_node) noexcept {
  device_copy& copy = data.on(memory_node);
  if (!copy.allocated) return;
  unrank(data, memory_node);
  if (copy.shared) {
    leave_slab(*copy.shared, *data.subject.whole, memory_node);
  } else {
    on(memory_node).pool.free(copy.address, data.subject.bytes());
  }
  on(memory_node).residents.erase(&data);
  data.state.drop(memory_node);
  copy = {};
}

void directory::drop_all_but(replica_set& data, int memory_node) noexcept {
  for (int other = 1; other < static_cast<int>(data.copies.size()); ++other) {
    if (other != memory_node) drop(data, other);
  }
}

replica_set* directory::next_victim(int memory_node) noexcept {
  auto& order = on(memory_node).evictable;
  // A use that has happened elsewhere since leaves a key in the past, which sorts last.
  while (!order.empty() &&
         next_use(order.rbegin()->second->subject) > order.rbegin()->first.next_use) {
    rank(*order.rbegin()->second, memory_node);
  }
  while (!order.empty()) {
    const auto [key, data] = *order.begin();
    // A use may have been submitted since it was ranked.
    if (next_use(data->subject) >= key.next_use) return data;
    rank(*data, memory_node);
  }
  return nullptr;
}

void directory::evict(replica_set& data, int memory_node) {
  if (!data.state.can_drop(memory_node)) fetch(data, host_memory_node);
  ++on(memory_node).usage.evictions;
  if (data.state.can_drop(memory_node)) {
    drop(data, memory_node);
    tidy(data);
  } else {
    unrank(data, memory_node);
    data.on(memory_node).evicting = true;
    on(memory_node).leaving += data.subject.bytes();
  }
}

bool directory::evict_all(int memory_node) {
  const bool any = !on(memory_node).evictable.empty();
  while (replica_set* const victim = next_victim(memory_node)) evict(*victim, memory_node);
  return any;
}

reservation directory::make_room(int memory_node, std::span<const std::size_t> sizes,
                                 std::span<void*> addresses, std::uint64_t spare_before) {
  device_memory& memory = on(memory_node);
  std::size_t wanted = 0;
  for (const std::size_t size : sizes) wanted += size;
  // Before the driver is asked, since those may arrive just after it has refused.
  const bool arenas_are_leaving = memory.arenas_taken != memory.arenas_freed;
  while (!memory.pool.allocate(sizes, addresses)) {
    if (arenas_are_leaving) return reservation::later;
    // Freeing the cached allocations stops the device. So they go before any copy only if that
    // makes room, and else after the last; and never for a prefetch.
    const std::size_t cached = memory.freed_allocations.device_bytes();
    const bool would_fit =
        memory.pool.is_squeezed() && memory.pool.limit() + cached >= memory.pool.used() + wanted;
    if (cached > 0 && spare_before == 0 && (would_fit || memory.evictable.empty())) {
      memory.pool.request_trim();
    }
    if (memory.pool.wants_trim()) return reservation::later;
    const std::size_t free_soon = memory.pool.limit() - memory.pool.used() + memory.leaving;
    if (memory.leaving > 0 && free_soon >= wanted) return reservation::later;
    replica_set* const victim = next_victim(memory_node);
    if (!victim || victim->on(memory_node).key->next_use < spare_before) {
      return memory.leaving > 0 ? reservation::later : reservation::no_room;
    }
    evict(*victim, memory_node);
  }
  return reservation::made;
}

reservation directory::reserve(std::size_t bytes, int memory_node, void*& address) {
  return make_room(memory_node, {&bytes, 1}, {&address, 1}, 0);
}

} // namespace quiesce::detail
