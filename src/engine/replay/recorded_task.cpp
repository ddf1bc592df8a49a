#include "engine/replay/recorded_task.hpp"

#include "base/loader/plugins.hpp"
#include "engine/submit/local_runtime.hpp"
#include "engine/submit/submit.hpp"

#include <boost/container/small_vector.hpp>
#include <fmt/format.h>

#include <map>
#include <mutex>

namespace quiesce::detail {
namespace {

template <std::size_t Kind>
void run_recorded(void* closure, void* context, std::span<const buffer> buffers) {
  (*static_cast<const recorded_task**>(closure))->run(Kind, context, buffers);
}

/// One for each type of closure, since its address keys the learnt costs. They are never freed.
const body_table& stand_in_for(const body_table& bodies) {
  static auto& mutex = *new std::mutex;
  static auto& tables = *new std::map<const body_table*, body_table>;
  static_assert(kind_count == 4);
  const std::lock_guard lock(mutex);
  body_table& table = tables[&bodies];
  // A plug-in may have been replaced by another with a table at the same address.
  if (table.move && table.kinds == bodies.kinds && table.suits_thread == bodies.suits_thread)
    return table;
  table = {.run = {run_recorded<0>, run_recorded<1>, run_recorded<2>, run_recorded<3>},
           .kinds = bodies.kinds,
           .move = [](void* from, void* to) { ::new (to) void*(*static_cast<void**>(from)); },
           .size = sizeof(void*),
           .alignment = alignof(void*),
           .suits_thread = bodies.suits_thread,
           .stays_loaded = true};
  return table;
}

} // namespace

handle<datum> make_token(context& owner) {
  auto token =
      handle<datum>::adopt(new datum(handle<context>::share(&owner), {0, 1, 1, 1, {}}, {}));
  token->written = true;
  token->name = "the order of recorded tasks";
  return token;
}

recorded_task::recorded_task(task_settings given, std::span<const use> named,
                             const body_table& bodies, void* from, location at)
    : settings(std::move(given)), table(bodies), where{lasting_text(at.file), at.line},
      kinds(usable_kinds(settings, bodies, named, at)), accesses(named.begin(), named.end()),
      argument_count(named.size()), stand_in_(&stand_in_for(bodies)) {
  kept_.reserve(accesses.size());
  for (use& each : accesses) {
    kept_.push_back(handle<datum>::share(each.target));
    if (!each.folding) continue;
    const reducer& folding = *each.folding;
    kept_reducer& kept =
        reducers_.emplace_back(kept_reducer{folding,
                                            {folding.op.begin(), folding.op.end()},
                                            {folding.identity.begin(), folding.identity.end()}});
    kept.folding.op = kept.op;
    kept.folding.identity = kept.identity;
    each.folding = &kept.folding;
  }
  const auto keeps_apart = [](const use& each) {
    return writes(each.how) && each.how != mode::reduce && !is_scratch_access(each);
  };
  if (table.is_mutable && std::ranges::none_of(accesses, keeps_apart))
    accesses.push_back({kept_.emplace_back(make_token(*settings.owner)).get(), mode::write});
  closure = ::operator new(table.size, std::align_val_t{table.alignment});
  try {
    table.move(from, closure);
  } catch (...) {
    ::operator delete(closure, std::align_val_t{table.alignment});
    throw;
  }
}

recorded_task::~recorded_task() {
  if (table.destroy) table.destroy(closure);
  ::operator delete(closure, std::align_val_t{table.alignment});
}

event recorded_task::submit(std::span<const use> tokens, std::span<const event> earlier) const {
  boost::container::small_vector<use, 8> all(accesses.begin(), accesses.end());
  std::vector<handle<datum>> scratch;
  for (use& each : all) {
    if (!is_scratch_access(each)) continue;
    const datum& model = *each.target;
    each.target =
        scratch.emplace_back(handle<datum>::adopt(new datum(model.owner, model.shape, {}))).get();
    each.target->source = datum_source::program;
    each.target->made_by = this_thread.task_number(*model.owner);
  }
  all.insert(all.end(), tokens.begin(), tokens.end());
  const recorded_task* self = this;
  const auto submit_with = [&](const task_settings& chosen) {
    return runtime_of(*settings.owner)
        .resubmit(chosen, {all.data(), all.size()}, *stand_in_, static_cast<void*>(&self), where);
  };
  if (earlier.empty()) return submit_with(settings);
  task_settings longer = settings;
  longer.more_after.insert(longer.more_after.end(), earlier.begin(), earlier.end());
  return submit_with(longer);
}

void recorded_task::run(std::size_t kind, void* context, std::span<const buffer> buffers) const {
  table.run[kind](closure, context, buffers.first(argument_count));
}

std::string recorded_task::description() const {
  return settings.name.empty() ? fmt::format("the task ({})", describe(where))
                               : fmt::format("task \"{}\" ({})", settings.name, describe(where));
}

} // namespace quiesce::detail
