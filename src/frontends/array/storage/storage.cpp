#include "frontends/array/storage/storage.hpp"

#include "frontends/array/storage/expression.hpp"
#include "frontends/array/storage/host_limits.hpp"
#include "frontends/array/types/errors.hpp"

#include <fmt/core.h>

namespace quiesce::arrays {
namespace {

/// A block that will not be refused is allocated as its task starts, so that the C library can
/// hand the same warm memory to one after another. To run out of small ones is to run out of heap.
bool may_be_refused(std::size_t bytes) noexcept {
  constexpr std::size_t small = std::size_t{32} << 10;
  constexpr std::size_t large = std::size_t{32} << 20;
  return bytes >= large || (bytes > small && memory_is_rationed());
}

void take_host_memory(session& home, const data<std::byte>& fresh) {
  try {
    static_cast<void>(home.rt.acquire(write(fresh), caller));
  } catch (const out_of_memory& refusal) {
    throw allocation_refused(refusal.what());
  }
}

} // namespace

storage::storage(const device& where, std::size_t bytes)
    : place(&where), size(bytes), home_(this_session()) {}

storage::~storage() {
  drop_recipe();
  conceal();
}

void storage::check_fits(const device& where, std::size_t size) {
  if (const std::size_t capacity = is_gpu(where) ? where.memory : host_capacity(size);
      size > capacity) {
    throw out_of_memory(fmt::format("an array of {} bytes does not fit on {}, which has {}", size,
                                    where.name, capacity));
  }
}

storage_ref storage::make(const device& where, std::size_t size) {
  return storage_ref(new storage(where, size));
}

void storage::allocate() {
  data<std::byte> fresh = home_.rt.make<std::byte>(lender ? 0 : size, caller);
  // No kernel ever writes an empty datum, so the view has to.
  const bool is_empty = lender || size == 0;
  if (is_empty || (!is_gpu(*place) && may_be_refused(size))) take_host_memory(home_, fresh);
  memory = std::move(fresh);
  written = is_empty;
}

void storage::check_process() const {
  if (&home_ == running_session()) return;
  throw usage_error("this array was made before the process was forked, and the child cannot use "
                    "it; pass it as an argument, which copies it, or make it in the child");
}

void storage::defer(std::unique_ptr<expression> recipe) {
  // All entries are made first, so that nothing has changed if one cannot be.
  std::list<expression*> entries;
  for (const term& each : recipe->terms()) {
    if (each.view.store) entries.push_back(recipe.get());
  }
  among_deferred_ = home_.deferred.insert(home_.deferred.end(), this);
  for (term& each : recipe->terms()) {
    if (!each.view.store) continue;
    each.entry = entries.begin();
    std::list<expression*>& readers = each.view.store->readers_;
    readers.splice(readers.end(), entries, each.entry);
  }
  recipe->owner = this;
  recipe_ = std::move(recipe);
}

void storage::drop_recipe() noexcept {
  const std::unique_ptr<expression> recipe = std::move(recipe_);
  if (!recipe) return;
  home_.deferred.erase(among_deferred_);
  for (const term& each : recipe->terms()) {
    if (each.view.store) each.view.store->readers_.erase(each.entry);
  }
}

void storage::replace_with(storage& other) {
  if (!readers_.empty()) {
    const storage_ref past(new storage(*place, size));
    past->memory = std::move(memory);
    past->written = written;
    past->has_foreign_bytes = has_foreign_bytes;
    past->anchor = std::move(anchor);
    if (recipe_) {
      past->among_deferred_ = among_deferred_;
      *among_deferred_ = recipe_->owner = past.get();
      past->recipe_ = std::move(recipe_);
    }
    past->readers_.splice(past->readers_.end(), readers_);
    for (expression* const reader : past->readers_) {
      for (term& each : reader->terms()) {
        if (each.view.store.get() == this) each.view.store = past;
      }
    }
  }
  drop_recipe();
  conceal();
  anchor.reset();
  memory = std::move(other.memory);
  written = other.written;
}

void storage::expose(std::byte* first) {
  has_foreign_bytes = true;
  if (address_ || size == 0) return;
  among_exposed_ = home_.exposed.emplace(first, this);
  home_.largest_exposed = std::max(home_.largest_exposed, size);
  address_ = first;
}

void storage::conceal() noexcept {
  if (!std::exchange(address_, nullptr)) return;
  home_.exposed.erase(among_exposed_);
  if (home_.exposed.empty()) home_.largest_exposed = 0;
}

std::vector<storage*> storage::aliases() const {
  std::vector<storage*> found;
  if (!address_) return found;
  const auto start = [](const storage* each) {
    return reinterpret_cast<std::uintptr_t>(each->address_);
  };
  auto next = among_exposed_;
  while (next != home_.exposed.begin() &&
         start(std::prev(next)->second) + home_.largest_exposed > start(this)) {
    --next;
  }
  for (; next != home_.exposed.end() && start(next->second) < start(this) + size; ++next) {
    storage* const other = next->second;
    if (other != this && other->is_shared() && start(other) + other->size > start(this))
      found.push_back(other);
  }
  return found;
}

array allocate(layout packed, const device& place) {
  storage::check_fits(place, packed.bytes());
  storage_ref store = storage::make(place, packed.bytes());
  store->allocate();
  return {std::move(packed), std::move(store)};
}

void check_same_device(const device& a, const device& b) {
  if (a.index == b.index) return;
  throw value_error(fmt::format("the arrays are on different devices, {} and {}; move one with "
                                "to_device",
                                a.name, b.name));
}

} // namespace quiesce::arrays
