#include "engine/submit/local_runtime.hpp"

#include "engine/submit/graph_edit.hpp"
#include "engine/wait/inspect.hpp"

namespace quiesce::detail {

// The graph keeps a second frontier if there is a device set, so that cannot come later.
local_runtime::local_runtime(context_setup setup, int worker_slots, device_choice choice,
                             device_catalog::search find_later)
    : context(std::move(setup)),
      pager(config.host_memory
                ? std::make_unique<host_pager>(
                      *this, *config.host_memory - (in_cluster() ? *config.receive_memory : 0))
                : nullptr),
      run_ahead(*this), workers(*this, worker_slots,
                                config.schedule ? worker_layout{} : lay_out_workers(worker_slots)),
      devices(has_devices()
                  ? std::make_unique<device_set>(*this, workers, pager.get(), choice.cpu_listed)
                  : nullptr),
      device_list(*this, devices.get(), std::move(choice), find_later), pressure(config.backlog) {
  budget = pager.get();
}

std::vector<handle<node>> local_runtime::stuck_behind(const std::vector<handle<node>>& nodes) {
  return nodes_behind(nodes, SIZE_MAX, blocked_threads());
}

/// A destructor is user code, which may block. So if tasks still use the object, it runs in a task
/// of its own after them, and not wherever the last of them is retired.
void local_runtime::destroy_object_after_uses(datum& object) noexcept {
  graph_edit edit(*this);
  if (stopped || is_idle(object)) return;
  const handle<node> task = make_internal_task(*this, "destroy an object", 1, object.made_at,
                                               [&object] { destroy_objects(object); });
  task->always = true;
  set_use(task->edges()[0], object, mode::write);
  link_internal_task(edit, *task);
}

} // namespace quiesce::detail
