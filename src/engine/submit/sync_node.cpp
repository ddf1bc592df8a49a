#include "engine/submit/sync_node.hpp"

#include "engine/graph/datum_storage.hpp"

#include <quiesce/error.hpp>
#include <quiesce/runtime.hpp>

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

/// An error that is left in the aliases poisons what their holder writes.
void pass_poison_to_holder(const node& closer) noexcept {
  failure* poison = closer.cause.get();
  for (const edge& use : closer.uses()) poison = poison ? poison : use.target->poison.load();
  if (!poison) return;
  node& holder = *closer.fence;
  const std::lock_guard lock(holder.lock);
  if (!holder.cause) holder.cause = handle<failure>::share(poison);
}

} // namespace

handle<node> make_sync_node(context& owner, std::string_view name, std::size_t uses, location where,
                            std::size_t afters) {
  return make_access_node(owner, node_kind::sync, name, uses, where, afters);
}

void pin_to(node& subject, const device& place) noexcept {
  subject.device = static_cast<std::int8_t>(place.index);
  subject.kinds = kind_bit(place.kind) & every_kind;
  subject.offered = true;
  subject.path = route::offered;
}

void check_device(const context& owner, const device& place) {
  owner.check_process();
  const auto index = static_cast<std::size_t>(place.index);
  const auto devices =
      index == 0 ? runtime_of(owner).device_list.known() : runtime_of(owner).device_list.all();
  if (index >= devices.size() || devices[index].kind != place.kind) {
    throw usage_error(fmt::format("{} is not one of this runtime's devices", place.name));
  }
}

void finish_sync_node(node& sync_node, ready_list& ready) noexcept {
  view_state& state = state_of(sync_node);
  delete std::exchange(state.followed, nullptr);
  if (!sync_node.cause) sync_node.cause = handle<failure>::share(inherited_failure(sync_node));
  if (state.evicted_from != host_memory_node)
    runtime_of(sync_node).devices->evict_after(sync_node, state.evicted_from);
  if (state.stays) runtime_of(sync_node).devices->disown(sync_node);
  if (state.is_listed) sync_node.owner->remove_holding(sync_node);
  if (state.closes_aliases) pass_poison_to_holder(sync_node);
  for (edge& use : sync_node.uses()) {
    if (state.follows_resize) follow_resize(*use.target);
    if (state.bypasses_queues) use.unqueued = true;
  }
  const auto kept =
      handle<datum>::adopt(state.bypasses_queues ? sync_node.edges()->target : nullptr);
  end_access(sync_node, outcome_of(sync_node), ready);
}

} // namespace quiesce::detail
