#include "frontends/array/storage/storage.hpp"

#include "frontends/array/storage/expression.hpp"
#include "frontends/array/storage/host_limits.hpp"
#include "frontends/array/types/errors.hpp"

#include <fmt/format.h>

#include <cstring>
#include <numeric>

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

/// Fills it from `contents`, if there are any.
void take_host_memory(global_state& state, const data<std::byte>& fresh,
                      const std::byte* contents) {
  try {
    const auto view = state.rt.try_acquire(write(fresh), caller);
    if (contents) std::memcpy(view.value().data(), contents, fresh.size());
  } catch (const out_of_memory& refusal) {
    throw allocation_refused(refusal.what());
  }
}

/// The sparsest region that has all the elements: some dimensions make its runs, and the rest step
/// by multiples of its pitch.
detail::region footprint_of(const layout& elements, const detail::region& all) {
  std::vector<std::pair<std::size_t, std::size_t>> steps;
  for (std::size_t d = 0; d < elements.rank(); ++d) {
    if (elements.shape[d] > 1 && elements.strides[d] != 0)
      steps.emplace_back(std::abs(elements.strides[d]), elements.shape[d] - 1);
  }
  std::ranges::sort(steps);
  detail::region best = all;
  auto width = static_cast<std::size_t>(size_of(elements.type));
  for (auto outer = steps.begin(); outer != steps.end(); ++outer) {
    std::size_t pitch = 0;
    for (auto each = outer; each != steps.end(); ++each) pitch = std::gcd(pitch, each->first);
    const detail::region next{all.first, width, ((all.width - width) / pitch) + 1, pitch};
    if (width < pitch && width * next.columns < best.width * best.columns) best = next;
    width += outer->first * outer->second;
  }
  return best;
}

} // namespace

storage::storage(const device& where, std::size_t bytes)
    : place(&where), size(bytes), state_(globals()) {}

storage::~storage() {
  drop_expression();
  unexpose();
  retire();
}

/// The runtime cannot see this drop for itself: tasks may have handles to the datum, and another
/// library's memory is not the datum's.
void storage::retire() noexcept {
  if (!has_datum_) return;
  if (const auto* const own = std::get_if<data<std::byte>>(&memory_); own && loan.expired())
    state_.rt.retire(*own, footprint_.has_gaps() ? footprint_.width * footprint_.columns : size);
}

void storage::check_fits(const device& where, std::size_t size) {
  if (const std::size_t capacity =
          is_gpu(where) ? where.memory : globals().rt.host_memory().value_or(host_capacity(size));
      size > capacity) {
    throw out_of_memory(fmt::format(
        "an array of {} bytes does not fit on {}, which has {}{}", size, where.name, capacity,
        !is_gpu(where) && globals().rt.host_memory() ? " under QUIESCE_HOST_MEMORY" : ""));
  }
}

storage_ref storage::make(const device& where, std::size_t size) {
  return storage_ref(new storage(where, size));
}

void storage::allocate() {
  // No kernel ever writes an empty datum, or a token.
  written = lender || size == 0;
  // What a task makes has to count as made inside it, whoever uses it first.
  const bool may_wait = !lender && !is_gpu(*place) && state_.has_idle_addresses &&
                        !running_user_task && size <= brief_elements * sizeof(element);
  if (!may_wait) make_datum();
}

void storage::make_datum() {
  data<std::byte> fresh = state_.rt.make<std::byte>(lender ? 0 : size, caller);
  // The runtime can hold back or spill only what it allocates itself.
  const bool is_managed = state_.rt.host_memory() || state_.rt.is_far_ahead();
  if (written || (!is_gpu(*place) && may_be_refused(size) && !is_managed))
    take_host_memory(state_, fresh, written && size > 0 ? own_bytes_.get() : nullptr);
  set_memory(std::move(fresh));
}

const contents& storage::memory() {
  if (!has_datum_) make_datum();
  idle_ = {};
  if (address_) ++state_.exposed_uses;
  return memory_;
}

void storage::set_memory(contents datum) noexcept {
  memory_ = std::move(datum);
  has_datum_ = true;
  own_bytes_.reset();
  idle_ = {};
}

void storage::take_memory(storage& other) noexcept {
  memory_ = std::move(other.memory_);
  has_datum_ = std::exchange(other.has_datum_, false);
  own_bytes_ = std::move(other.own_bytes_);
  idle_ = {};
  other.idle_ = {};
  written = other.written;
}

std::byte* storage::find_idle_address(bool for_writing) {
  if (expression_ || is_gpu(*place) || !state_.has_idle_addresses) return nullptr;
  if (!has_datum_) {
    if (!own_bytes_) own_bytes_ = std::make_unique_for_overwrite<std::byte[]>(size);
    idle_ = {own_bytes_.get(), true};
    return idle_.address;
  }
  // What a task submits on its own arrays comes before work that is pending already.
  if (!written || running_user_task || is_in_user_task()) return nullptr;
  const auto ask = [&](const storage& of) -> std::optional<std::byte*> {
    const auto* const datum = std::get_if<data<std::byte>>(&of.memory_);
    if (!datum) return {};
    return for_writing ? state_.rt.idle_address(update(*datum))
                       : state_.rt.idle_address(read(*datum));
  };
  const std::optional<std::byte*> found = ask(*this);
  if (!found) return nullptr;
  for (const storage* const alias : aliases()) {
    if (alias->is_in_user_task() || !ask(*alias)) return nullptr;
  }
  idle_ = {lender ? address_ : *found, for_writing, state_.exposed_uses};
  return idle_.address;
}

std::byte* storage::output_address() {
  const auto* const datum = std::get_if<data<std::byte>>(&memory_);
  if (written || !has_datum_ || !datum) return idle_address(true);
  if (is_gpu(*place) || running_user_task || is_in_user_task() || address_) return nullptr;
  try {
    const auto view = state_.rt.try_acquire(write(*datum), caller);
    return view ? view->data() : nullptr;
  } catch (const out_of_memory& refusal) {
    throw allocation_refused(refusal.what());
  }
}

void storage::refuse_inherited() {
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
  if (running_user_task) deferred_in = *running_user_task;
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
    past->take_memory(*this);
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
  retire();
  anchor.reset();
  take_memory(other);
}

void storage::expose(std::byte* first, const layout* elements) {
  has_foreign_bytes = true;
  if (address_ || size == 0) return;
  footprint_ = {reinterpret_cast<std::uintptr_t>(first), size, 1, size};
  if (elements) footprint_ = footprint_of(*elements, footprint_);
  state_.exposed.add(footprint_, this, this);
  exposed_as = ++state_.exposures;
  address_ = first;
  idle_ = {};
}

void storage::unexpose() noexcept {
  if (std::exchange(address_, nullptr)) state_.exposed.remove(footprint_, this);
}

std::vector<storage*> storage::aliases() const {
  std::vector<storage*> found;
  if (!address_) return found;
  state_.exposed.for_each_overlap(footprint_, [&](storage* other) {
    if (other != this && other->is_shared()) found.push_back(other);
    return true;
  });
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
