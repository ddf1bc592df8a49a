// The directory's part that finds room on a device. The submitted graph tells the future, so the
// copy that goes is the one whose next use is furthest away.
#include "engine/memory/directory.hpp"

#include <algorithm>
#include <limits>
#include <mutex>

namespace quiesce::detail {
namespace {

constexpr std::uint64_t never = std::numeric_limits<std::uint64_t>::max();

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
  return never;
}

} // namespace

/// Gives a copy its place in the order of eviction, or brings that up to date.
void directory::rank(residence& data, int place) noexcept {
  device_copy& copy = data.on(place);
  const std::uint64_t last_use = copy.key ? copy.key->last_use : ++clock_;
  unrank(data, place);
  copy.key = {next_use(data.subject), last_use};
  on(place).evictable.emplace(*copy.key, &data);
}

void directory::unrank(residence& data, int place) noexcept {
  if (const auto key = std::exchange(data.on(place).key, std::nullopt)) {
    on(place).evictable.erase(*key);
  }
}

void directory::pin(residence& data, int place) noexcept {
  if (data.on(place).pins++ == 0) unrank(data, place);
}

void directory::unpin(residence& data, int place) noexcept {
  device_copy& copy = data.on(place);
  if (--copy.pins > 0 || copy.evicting) return;
  if (on(place).lost) {
    drop(data, place);
    tidy(data);
    return;
  }
  const bool stays = copy.lent() || (data.subject.anchored_on >> place & 1U) != 0;
  if (!stays && !drop_if_unwanted(data, place)) rank(data, place);
}

/// For a copy that is not pinned. If it returns true, `data` may have been deleted.
bool directory::drop_if_unwanted(residence& data, int place) noexcept {
  datum& subject = data.subject;
  if ((subject.unwanted_on >> place & 1U) == 0 || !data.state.can_drop(place) ||
      next_use(subject) <= subject.unwanted_after) {
    return false;
  }
  drop(data, place);
  tidy(data);
  return true;
}

void directory::evict_after(const node& relay, int place) noexcept {
  for (const edge& use : relay.uses()) {
    use.target->unwanted_on |= std::uint64_t{1} << place;
    use.target->unwanted_after = relay.sequence;
    residence* const data = use.target->copies;
    if (data && data->on(place).key) drop_if_unwanted(*data, place);
  }
}

void directory::drop(residence& data, int place) noexcept {
  device_copy& copy = data.on(place);
  if (!copy.allocated) return;
  unrank(data, place);
  if (copy.shared) {
    leave_slab(*copy.shared, *data.subject.whole, place);
  } else {
    on(place).pool.free(copy.address, data.subject.bytes());
  }
  on(place).residents.erase(&data);
  data.state.drop(place);
  copy = {};
}

void directory::drop_all_but(residence& data, int place) noexcept {
  for (int other = 1; other < static_cast<int>(data.copies.size()); ++other) {
    if (other != place) drop(data, other);
  }
}

residence* directory::next_victim(int place) noexcept {
  auto& order = on(place).evictable;
  // A use that has happened elsewhere since leaves a key in the past, which sorts last.
  while (!order.empty() &&
         next_use(order.rbegin()->second->subject) > order.rbegin()->first.next_use) {
    rank(*order.rbegin()->second, place);
  }
  while (!order.empty()) {
    const auto [key, data] = *order.begin();
    // A use may have been submitted since it was ranked.
    if (next_use(data->subject) >= key.next_use) return data;
    rank(*data, place);
  }
  return nullptr;
}

void directory::evict(residence& data, int place) {
  if (!data.state.can_drop(place)) fetch(data, host_place);
  ++on(place).usage.evictions;
  if (data.state.can_drop(place)) {
    drop(data, place);
    tidy(data);
  } else {
    unrank(data, place);
    data.on(place).evicting = true;
    on(place).leaving += data.subject.bytes();
  }
}

bool directory::evict_all(int place) {
  const bool any = !on(place).evictable.empty();
  while (residence* const victim = next_victim(place)) evict(*victim, place);
  return any;
}

reservation directory::make_room(int place, std::span<const std::size_t> sizes,
                                 std::span<void*> addresses, std::uint64_t spare_before) {
  device_memory& memory = on(place);
  std::size_t wanted = 0;
  for (const std::size_t size : sizes) wanted += size;
  while (!memory.pool.allocate(sizes, addresses)) {
    if (memory.pool.wants_trim()) return reservation::later;
    const std::size_t free_soon = memory.pool.limit() - memory.pool.used() + memory.leaving;
    if (memory.leaving > 0 && free_soon >= wanted) return reservation::later;
    residence* const victim = next_victim(place);
    if (!victim || victim->on(place).key->next_use < spare_before) {
      return memory.leaving > 0 ? reservation::later : reservation::no_room;
    }
    evict(*victim, place);
  }
  return reservation::made;
}

reservation directory::reserve(std::size_t bytes, int place, void*& address) {
  return make_room(place, {&bytes, 1}, {&address, 1}, 0);
}

} // namespace quiesce::detail
