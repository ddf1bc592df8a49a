#include "engine/graph/reduction_epoch.hpp"

#include "engine/graph/context.hpp"
#include "engine/graph/datum_storage.hpp"

#include <algorithm>

namespace quiesce::detail {
namespace {

constexpr std::size_t most_slots = 256;

} // namespace

reduction_epoch::reduction_epoch(datum& model, const rectangle& covered, const reducer& folding,
                                 std::size_t devices)
    : area(covered), in_order(folding.in_order), model_(model), fold_(folding.fold),
      op_(folding.op.begin(), folding.op.end()),
      identity_(folding.identity.begin(), folding.identity.end()),
      // Under a seed all tasks share a copy, so that one which assigns to it spoils the result.
      // Under a cap no core keeps one, so there are only as many as tasks at once.
      slots_(in_order || model.owner->config.schedule || model.owner->budget
                 ? 0
                 : std::min(static_cast<std::size_t>(model.owner->config.threads), most_slots)) {
  op_.push_back({});
  while (on_devices_.size() < devices) on_devices_.push_back(make_copy());
}

bool reduction_epoch::accepts(const rectangle& other, const reducer& folding,
                              std::size_t devices) const noexcept {
  if (held_back && this_thread.current_task()) return false;
  if (on_devices_.size() < devices) return false; // They were found after it had opened.
  return !in_order && !folding.in_order && other == area && has_operator(folding);
}

bool reduction_epoch::has_operator(const reducer& folding) const noexcept {
  return folding.fold == fold_ &&
         std::ranges::equal(folding.op, std::span(op_).first(op_.size() - 1)) &&
         std::ranges::equal(folding.identity, identity_);
}

handle<datum> reduction_epoch::make_copy() const {
  auto copy = handle<datum>::adopt(new datum(model_.owner, model_.shape, model_.made_at));
  copy->name = "a private copy for a reduction";
  copy->type = model_.type;
  copy->initial = identity_;
  copy->written = true;
  return copy;
}

reduction_epoch::slot* reduction_epoch::slot_of(std::optional<std::size_t> worker) noexcept {
  return worker && !slots_.empty() ? &slots_[*worker % slots_.size()] : nullptr;
}

datum& reduction_epoch::lease(std::optional<std::size_t> worker) {
  if (slot* const own = slot_of(worker)) {
    if (datum* const copy = own->copy.exchange(nullptr, std::memory_order_acq_rel)) return *copy;
  }
  {
    const std::lock_guard lock(lock_);
    if (!spare_.empty()) {
      datum& copy = *spare_.back();
      spare_.pop_back();
      return copy;
    }
  }
  const handle<datum> copy = make_copy();
  void* const storage = host_buffer(*copy).data;
  if (copy->type && identity_.empty()) {
    copy->type->construct(storage);
    copy->constructed = true;
  }
  const std::lock_guard lock(lock_);
  spare_.reserve(on_host_.size() + 1);
  on_host_.push_back(copy);
  return *copy;
}

void reduction_epoch::give_back(datum& copy, std::optional<std::size_t> worker) noexcept {
  slot* const own = slot_of(worker);
  if (datum* const displaced = own ? own->copy.exchange(&copy, std::memory_order_acq_rel) : &copy) {
    const std::lock_guard lock(lock_);
    spare_.push_back(displaced);
  }
}

void reduction_epoch::merge_into(datum& cell, bool has_contents) {
  const buffer into = host_buffer(cell);
  if (!has_contents) fill_with(into, identity_);
  const std::size_t element = into.element_size;
  for (const auto* const copies : {&on_host_, &on_devices_}) {
    for (const handle<datum>& copy : *copies) {
      char* const from = static_cast<char*>(copy->host.load());
      for (std::size_t column = 0; from && into.rows > 0 && column < into.columns; ++column) {
        const std::size_t first =
            ((cell.column - area.column + column) * area.rows) + cell.row - area.row;
        fold_(op_.data(), static_cast<char*>(into.data) + (column * into.ld * element),
              from + (first * element), into.rows);
      }
    }
  }
}

} // namespace quiesce::detail
