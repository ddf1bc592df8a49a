#include "frontends/array/storage/storage.hpp"

#include "frontends/array/storage/expression.hpp"
#include "frontends/array/storage/host_limits.hpp"
#include "frontends/array/types/errors.hpp"

#include <fmt/core.h>

namespace quiesce::arrays {
namespace {

/// A block that the system will not refuse is allocated as its task starts, so that the C library
/// can reuse memory that is still in the cache. Small blocks count as such: if one fails, the whole
/// heap is exhausted.
bool may_be_refused(std::size_t bytes) noexcept {
  constexpr std::size_t small = std::size_t{32} << 10;
  constexpr std::size_t large = std::size_t{32} << 20;
  return bytes >= large || (bytes > small && memory_is_rationed());
}

void take_host_memory(global_state& state, const data<std::byte>& fresh) {
  try {
    static_cast<void>(state.rt.acquire(write(fresh), caller));
  } catch (const out_of_memory& refusal) {
    throw allocation_refused(refusal.what());
  }
}

} // namespace

storage::storage(const device& where, std::size_t bytes)
    : place(&where), size(bytes), state_(globals()) {}

storage::~storage() {
  drop_expression();
  unexpose();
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
  data<std::byte> fresh = state_.rt.make<std::byte>(lender ? 0 : size, caller);
  // No kernel ever writes an empty datum, so the view has to.
  const bool is_empty = lender || size == 0;
  if (is_empty || (!is_gpu(*place) && may_be_refused(size))) take_host_memory(state_, fresh);
  memory = std::move(fresh);
  written = is_empty;
}

void storage::check_process() const {
  if (&state_ == globals_if_started()) return;
  throw usage_error("this array was made before the process was forked, and the child cannot use "
                    "it; pass it as an argument, which copies it, or make it in the child");
}

void storage::defer(std::unique_ptr<expression> expr) {
  // All entries are made first, so that nothing has changed if one cannot be.
  std::list<expression*> entries;
  for (const term& each : expr->terms()) {
    if (each.view.store) entries.push_back(expr.get());
  }
  among_deferred_ = state_.deferred.insert(state_.deferred.end(), this);
  for (term& each : expr->terms()) {
    if (!each.view.store) continue;
    each.entry = entries.begin();
    std::list<expression*>& readers = each.view.store->readers_;
    readers.splice(readers.end(), entries, each.entry);
  }
  expr->owner = this;
  expression_ = std::move(expr);
}

void storage::drop_expression() noexcept {
  const std::unique_ptr<expression> expr = std::move(expression_);
  if (!expr) return;
  state_.deferred.erase(among_deferred_);
  for (const term& each : expr->terms()) {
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
    if (expression_) {
      past->among_deferred_ = among_deferred_;
      *among_deferred_ = expression_->owner = past.get();
      past->expression_ = std::move(expression_);
    }
    past->readers_.splice(past->readers_.end(), readers_);
    for (expression* const reader : past->readers_) {
      for (term& each : reader->terms()) {
        if (each.view.store.get() == this) each.view.store = past;
      }
    }
  }
  drop_expression();
  unexpose();
  anchor.reset();
  memory = std::move(other.memory);
  written = other.written;
}

void storage::expose(std::byte* first) {
  has_foreign_bytes = true;
  if (address_ || size == 0) return;
  among_exposed_ = state_.exposed.emplace(first, this);
  state_.largest_exposed = std::max(state_.largest_exposed, size);
  address_ = first;
}

void storage::unexpose() noexcept {
  if (!std::exchange(address_, nullptr)) return;
  state_.exposed.erase(among_exposed_);
  if (state_.exposed.empty()) state_.largest_exposed = 0;
}

std::vector<storage*> storage::aliases() const {
  std::vector<storage*> found;
  if (!address_) return found;
  const auto start = [](const storage* each) {
    return reinterpret_cast<std::uintptr_t>(each->address_);
  };
  auto next = among_exposed_;
  while (next != state_.exposed.begin() &&
         start(std::prev(next)->second) + state_.largest_exposed > start(this)) {
    --next;
  }
  for (; next != state_.exposed.end() && start(next->second) < start(this) + size; ++next) {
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
