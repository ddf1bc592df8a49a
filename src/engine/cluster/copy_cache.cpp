#include "engine/cluster/copy_cache.hpp"

#include "engine/graph/context.hpp"

namespace quiesce::detail {

copy_cache::~copy_cache() {
  for (auto& [name, entry] : slots_) drop_copy(entry);
}

copy_cache::slot& copy_cache::reference(const key& what, std::size_t estimate, bool wanted) {
  slot& entry = slots_[what];
  entry.name = what;
  entry.estimate = std::max(entry.estimate, estimate);
  entry.wanted = wanted;
  ++entry.references;
  return entry;
}

std::size_t copy_cache::cost_of(const slot& entry) noexcept {
  if (entry.admitted > 0) return 0;
  return entry.latest ? entry.latest->contents->bytes() : entry.estimate;
}

bool copy_cache::has_room(std::size_t bytes) const noexcept {
  return bytes == 0 ||
         (held_ - idle_bytes_ + reserved_ + bytes + budget_factor - 1) / budget_factor <= budget_;
}

void copy_cache::set_idle(slot& entry, bool idle) {
  if (idle == entry.idle.has_value()) return;
  const std::size_t bytes = entry.latest->contents->bytes();
  idle_bytes_ = idle ? idle_bytes_ + bytes : idle_bytes_ - bytes;
  if (idle) {
    entry.idle = idle_.insert(idle_.end(), &entry);
  } else {
    idle_.erase(*std::exchange(entry.idle, std::nullopt));
  }
}

void copy_cache::reserve(slot& entry, std::size_t bytes) noexcept {
  reserved_ += bytes - std::exchange(entry.reserved, bytes);
}

void copy_cache::admit(slot& entry) {
  if (entry.admitted++ > 0) return;
  entry.latest ? set_idle(entry, false) : reserve(entry, entry.estimate);
}

void copy_cache::done(slot& entry) {
  --entry.references;
  if (--entry.admitted > 0) return;
  reserve(entry, 0);
  if (entry.latest) set_idle(entry, true);
  erase_if_unused(entry);
}

void copy_cache::drop_copy(slot& entry) {
  if (!entry.latest) return;
  set_idle(entry, false);
  unref(*std::exchange(entry.latest, nullptr));
}

/// May destroy `entry`.
void copy_cache::erase_if_unused(slot& entry) {
  if (entry.references > 0) return;
  if (!entry.wanted) drop_copy(entry);
  if (!entry.latest) slots_.erase(key(entry.name));
}

received_copy* copy_cache::find(const key& what, std::uint64_t version) const noexcept {
  const auto entry = slots_.find(what);
  received_copy* const copy = entry == slots_.end() ? nullptr : entry->second.latest;
  return copy && copy->version == version && !copy->contents->poison.load() ? copy : nullptr;
}

bool copy_cache::can_replace(const slot& entry, std::size_t bytes) const noexcept {
  const bool frees_old = entry.latest && entry.latest->holders == 1;
  const std::size_t own = entry.reserved + (frees_old ? entry.latest->contents->bytes() : 0);
  return bytes <= own || has_room(bytes - own);
}

received_copy& copy_cache::replace(slot& entry, std::uint64_t version, const shape& extent,
                                   location where) {
  auto copy = std::make_unique<received_copy>();
  copy->contents = make_received(comm_.owner, extent, where);
  copy->version = version;
  copy->holders = 1;
  const std::size_t bytes = copy->contents->bytes();
  drop_copy(entry);
  reserve(entry, 0);
  while (!idle_.empty() && held_ + bytes > budget_) {
    slot& oldest = *idle_.front();
    drop_copy(oldest);
    erase_if_unused(oldest);
  }
  host_buffer(*copy->contents);
  held_ += bytes;
  comm_.usage.peak_memory = std::max(comm_.usage.peak_memory, held_);
  entry.estimate = bytes;
  entry.latest = copy.release();
  return *entry.latest;
}

void copy_cache::unref(received_copy& copy) {
  if (--copy.holders > 0) return;
  held_ -= copy.contents->bytes();
  comm_.deferred.data.push_back(std::move(copy.contents));
  delete &copy;
}

void copy_cache::forget(int owner, std::uint64_t id) {
  for (auto entry = slots_.lower_bound({owner, {id}});
       entry != slots_.end() && entry->first.first == owner && entry->first.second.id == id;) {
    slot& current = (entry++)->second;
    current.wanted = false;
    erase_if_unused(current);
  }
}

handle<datum> make_received(context& owner, const shape& extent, location where) {
  auto copy = handle<datum>::adopt(new datum(handle<context>::share(&owner), extent, where));
  copy->written = true;
  copy->source = datum_source::receive;
  return copy;
}

} // namespace quiesce::detail
