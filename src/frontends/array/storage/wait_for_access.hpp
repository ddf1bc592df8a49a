// Waits for the earlier work on a datum.
#pragma once

#include "frontends/array/storage/global_state.hpp"

namespace quiesce::arrays {

/// Submits an empty task on `place`, which ends once the access `what` is granted. Any thread may
/// call this.
template <class Access>
event submit_sync_task(global_state& state, const Access& what, const device& place,
                       const event& after, location where) {
  auto task = state.rt.task(what);
  task.name("share an array").in(state.tasks).on(place).after(after).always().brief().keeps_order();
  return is_gpu(place) ? task.cuda([](cuda::context&, auto) {}).submit(where)
                       : task.run([](auto) {}, where);
}

/// Calls `view`, which blocks until it has a view of `what` on `place`, and ends that view.
///
/// Python's signal handlers run inside a wait. One that used the same array would queue behind the
/// view that the interrupted wait has yet to get, and deadlock. So if the view does not come at
/// once, this waits for a task instead, which ends by itself.
template <class Access, class View>
void wait_for_access(const Access& what, const device& place, const View& view) {
  struct too_long {};
  global_state& state = globals();
  blocking([&] {
    try {
      const interruption impatient([] { throw too_long(); });
      return view();
    } catch (const too_long&) {
      submit_sync_task(state, what, place, {}, caller).wait(caller);
    }
    view();
  });
}

} // namespace quiesce::arrays
