#include "engine/submit/sync_node.hpp"

#include "engine/cluster/cluster_context.hpp"
#include "engine/device/device_set.hpp"
#include "engine/submit/parts.hpp"
#include "engine/submit/uses.hpp"

#include <quiesce/error.hpp>
#include <quiesce/runtime.hpp>

#include <fmt/core.h>

namespace quiesce::detail {
namespace {

/// Null if there is nothing to do.
handle<node> submit_hint(datum& subject, const char* name, const device& place, int evicted_from,
                         location where) {
  core& owner = *subject.owner;
  graph_edit edit(owner);
  if (owner.stopped || subject.whole->loan_ended) return {};
  const auto has_contents = [](const datum* cell) {
    return cell->written || (cell->open_round && cell->open_round->written);
  };
  const std::span<datum* const> cells = cells_of(edit, subject);
  if (!std::ranges::all_of(cells, has_contents)) return {};
  handle<node> relay = make_relay(owner, name, cells.size(), where);
  const use what{&subject, mode::read};
  bind_uses(edit, *relay, {&what, 1});
  if (place.index != host_place) pin_to(*relay, place);
  state_of(*relay).evicted_from = evicted_from;
  edit.link(*relay);
  return relay;
}

} // namespace

handle<node> make_relay(core& owner, std::string_view name, std::size_t uses, location where,
                        std::size_t afters) {
  return make_access_node(owner, node_kind::relay, name, uses, where, afters);
}

void pin_to(node& subject, const device& place) noexcept {
  subject.device = static_cast<std::int8_t>(place.index);
  subject.kinds = kind_bit(place.kind) & every_kind;
  subject.offered = true;
  subject.path = route::offered;
}

void check_device(const core& owner, const device& place) {
  owner.check_process();
  const auto index = static_cast<std::size_t>(place.index);
  const auto devices = index == 0 ? owner.device_list.known() : owner.device_list.all();
  if (index >= devices.size() || devices[index].kind != place.kind) {
    throw usage_error(fmt::format("{} is not one of this runtime's devices", place.name));
  }
}

void finish_relay(node& relay, ready_list& ready) noexcept {
  view_state& state = state_of(relay);
  delete std::exchange(state.followed, nullptr);
  if (!relay.cause) relay.cause = handle<failure>::share(inherited_failure(relay));
  if (state.evicted_from != host_place)
    relay.owner->devices->evict_after(relay, state.evicted_from);
  if (state.stays) relay.owner->devices->disown(relay);
  end_access(relay, outcome_of(relay), ready);
}

void flush_loan(datum* object, location where) noexcept {
  if (!object || !object->writable || !object->owner->has_devices() || object->owner->forked())
    return;
  try {
    const device& home = object->owner->device_list.known()[static_cast<std::size_t>(object->home)];
    submit_hint(*object, "flush", home, host_place, where);
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch)
    // Memory is short. The loan's end copies back anyway.
  }
}

handle<node> follow_stream(core& owner, const device& place, void* stream, location where) {
  check_device(owner, place);
  if (place.index == host_place) refuse("the CPU has no streams; name the stream's GPU");
  std::unique_ptr<marker> point = owner.devices->mark_foreign(place.index, stream);
  handle<node> relay = make_relay(owner, "work on the program's stream", 0, where);
  pin_to(*relay, place);
  graph_edit edit(owner);
  if (owner.stopped) refuse("this runtime has ended");
  edit.count(*relay, nullptr, false);
  state_of(*relay).followed = point.release();
  edit.link(*relay);
  return relay;
}

} // namespace quiesce::detail

namespace quiesce {

event runtime::hint(detail::use what, const device& place, bool wanted, location where) {
  using namespace detail;
  check_device(*state_, place);
  check_handle(*state_, what, wanted ? "prefetch" : "evict", where);
  const bool on_host = place.index == host_place;
  if (const datum& whole = *what.target->whole; state_->is_elsewhere(whole)) {
    if (!wanted && on_host) state_->cluster->progress.forget(whole.rank, whole.id);
    return {};
  }
  if (!state_->has_devices() || what.target->type || (on_host && !wanted)) return {};
  return internals::make<event>(
      wanted ? submit_hint(*what.target, "prefetch", place, host_place, where)
             : submit_hint(*what.target, "eviction", cpu(), place.index, where));
}

void runtime::anchor_datum(detail::use what, const device& place, location where) {
  using namespace detail;
  check_device(*state_, place);
  check_handle(*state_, what, "anchor", where);
  datum& subject = *what.target;
  {
    const std::lock_guard lock(state_->submission);
    if (subject.whole != &subject || subject.cells)
      refuse("data that is a part, or has parts, cannot be anchored");
  }
  if (place.index != host_place) state_->devices->anchor(subject, place.index);
}

event runtime::trim(const device& place, location where) {
  using namespace detail;
  check_device(*state_, place);
  if (place.index == host_place) return {};
  handle<node> relay = make_relay(*state_, "return of device memory", 0, where);
  retain(relay.get());
  state_->devices->give_memory_back(*relay, place.index);
  return internals::make<event>(std::move(relay));
}

} // namespace quiesce
