// Checks what a task builder has gathered, and sends it to this process or to the ranks.
#include "engine/api/runtime_impl.hpp"
#include "engine/api/unloading.hpp"
#include "engine/replay/recorder.hpp"
#include "engine/submit/submit.hpp"
#include "engine/submit/uses.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

#include <cmath>

namespace quiesce::detail {
namespace {

void check_settings(const task_settings& settings, location where) {
  if (settings.submitted) refuse_task(where, "comes from a builder that has been used already");
  settings.owner->check_process();
  if (settings.group && &settings.group->owner != settings.owner) {
    refuse_task(where, "is put in a group of another runtime");
  }
  if (!(settings.flops >= 0) || !std::isfinite(settings.flops)) {
    refuse_task(where, "has a flop count that is negative or not finite");
  }
}

void check_own_stream(const task_settings& settings, std::span<const use> accesses,
                      location where) {
  if (settings.device == any_device)
    refuse_task(where, "runs on the program's stream, so name that stream's GPU with on()");
  if (this_thread.recording)
    refuse_task(where, "runs on the program's stream, which a task of a recording cannot");
  if (std::ranges::count(accesses, mode::reduce, &use::how) > 0)
    refuse_task(where, "runs on the program's stream, which a task that reduces cannot");
}

/// The group that the task will be in.
const task_scope* group_of(const task_settings& settings) noexcept {
  const node* const parent = this_thread.current_task();
  if (settings.group || !parent || parent->owner != settings.owner) return settings.group.get();
  return parent->group_fence ? &scope_of(*parent->group_fence) : nullptr;
}

/// False if the task's code is in a library that could be unloaded under it.
[[gnu::noinline]] bool keep_code_loaded(const task_settings& settings, const body_table& table,
                                        std::span<const use> accesses) noexcept {
  const task_scope* const group = group_of(settings);
  // The operator of a reduction is needed until the merge, which no group waits for.
  return (group && group->plugin.contains(&table) &&
          std::ranges::count(accesses, mode::reduce, &use::how) == 0) ||
         settings.owner->keep_loaded(&table);
}

} // namespace

event submit(const task_settings& settings, std::span<const use> accesses, const body_table& table,
             void* closure, location where) {
  check_settings(settings, where);
  context& owner = *settings.owner;
  for (const use& each : accesses) check_handle(owner, each, "task", where);
  if (settings.rank) check_rank(owner, *settings.rank, "task", where);
  if (table.stream_of) check_own_stream(settings, accesses, where);
  if (recorder* const recording = this_thread.recording)
    return recording->add(settings, accesses, table, closure, where);
  const bool stays = program_memory.contains(&table) || table.stays_loaded ||
                     keep_code_loaded(settings, table, accesses);
  const int runner = !owner.in_cluster() ? no_rank
                     : settings.rank     ? *settings.rank
                                         : runner_of(accesses);
  event task = runner != no_rank
                   ? submit_to_cluster(*impl_of(owner).cluster, settings, runner, accesses, table,
                                       closure, where)
                   : internals::make<event>(submit_here(settings, accesses, table, closure, where));
  if (!stays) finish_before_unloading(&table, task);
  return task;
}

void fail_launch(const char* reason) {
  throw device_error(fmt::format("a CUDA call or launch in {} failed: {}",
                                 describe(*this_thread.current_task()), reason));
}

} // namespace quiesce::detail
