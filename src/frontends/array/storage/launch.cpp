#include "frontends/array/storage/launch.hpp"

#include "frontends/array/storage/foreign_streams.hpp"

#include <fmt/format.h>

#include <utility>

namespace quiesce::arrays {
namespace {

template <class Data> void add_access(access_list& list, const Data& target, usage how) {
  switch (how) {
  case usage::read: return list.push_back(read(target));
  case usage::write: return list.push_back(write(target));
  case usage::update: return list.push_back(update(target));
  }
}

} // namespace

int launch::use(storage& store, usage how, byte_range range) {
  store.check_process();
  if (store.is_shared()) shares_ = true;
  // A GPU keeps a datum in one piece, and so does a token.
  if (store.lender || is_gpu(place_) || !store.written || range.size() == 0) {
    const byte_range all{0, static_cast<std::int64_t>(store.size)};
    if (how == usage::write && range.size() != all.size()) how = usage::update;
    range = all;
  }
  if (how == usage::update && !store.written) how = usage::write;
  for (entry& each : entries_) {
    if (each.store != &store) continue;
    if (each.how != how || how == usage::write) each.how = store.written ? usage::update : how;
    each.range = {std::min(each.range.first, range.first), std::max(each.range.last, range.last)};
    return static_cast<int>(&each - entries_.data());
  }
  entries_.push_back({&store, how, range});
  return static_cast<int>(entries_.size()) - 1;
}

/// Memory that came from another library twice, or went there and back, has several storages.
void launch::add_aliases() {
  for (std::size_t i = 0, named = entries_.size(); i < named; ++i) {
    const entry each = entries_[i];
    if (!each.store->is_shared()) continue;
    for (storage* const alias : each.store->aliases()) {
      // A newer one's tasks name this storage, which orders the two. Naming it too would only add
      // its streams, and a running task may not hold it.
      const bool needs_streams = is_gpu(place_) && !is_held_by_running_task(*each.store);
      if (alias->exposed_as > each.store->exposed_as && !needs_streams) continue;
      use(*alias, each.how == usage::read ? usage::read : usage::update);
    }
  }
}

/// A task that ran out of GPU memory would poison what it writes, so this throws before that.
void launch::check_room() const {
  const std::size_t anchored = state_.anchored[static_cast<std::size_t>(place_.index)];
  std::size_t needed = 0;
  for (const entry& each : entries_) {
    if (!each.store->lender && !each.store->anchor) needed += each.store->size;
  }
  if (needed + anchored <= place_.memory) return;
  const std::string taken =
      anchored == 0
          ? ""
          : fmt::format(", and {} of those have been shared with other libraries", anchored);
  throw out_of_memory(fmt::format("{} needs {} bytes at once on {}, which has {}{}", name_, needed,
                                  place_.name, place_.memory, taken));
}

bool launch::find_idle_addresses(addresses& found) {
  if (!state_.has_idle_addresses || !after_.empty()) return false;
  // Outputs come last, so that they get no bytes of their own in vain.
  for (const entry& each : entries_) {
    if (each.how == usage::read && !each.store->idle_address(false)) return false;
  }
  for (const entry& each : entries_) {
    found.push_back(each.how == usage::read ? each.store->idle_address(false)
                                            : each.store->output_address());
    if (!found.back()) return false;
  }
  return true;
}

launch::builder launch::start() {
  if (shares_) add_aliases();
  if (is_gpu(place_)) check_room();
  if (shares_ && is_gpu(place_)) {
    stream_list streams(place_);
    for (const entry& each : entries_) streams.add(*each.store);
    for (event& point : streams.record(state_, where())) after(std::move(point));
  }
  access_list list;
  list.reserve(entries_.size());
  for (const auto& [store, how, range] : entries_) {
    if (std::cmp_equal(range.size(), store->size)) {
      std::visit([&list, how = how](const auto& whole) { add_access(list, whole, how); },
                 store->memory());
    } else {
      add_access(list,
                 store->bytes().part(static_cast<std::size_t>(range.first),
                                     static_cast<std::size_t>(range.size()), where()),
                 how);
    }
    table_.slots_.push_back(
        {store->lender ? store->address() : nullptr, store->memory().index(), range.first});
    if (store->lender) table_.lenders_.push_back(store->lender);
  }
  builder task = state_.rt.task(std::move(list));
  task.name(name_).in(state_.tasks).after(after_).keeps_order();
  if (!nests_) task.unnested();
  return task;
}

event launch::submitted(event task) noexcept {
  for (const entry& each : entries_) each.store->written |= each.how != usage::read;
  return task;
}

} // namespace quiesce::arrays
