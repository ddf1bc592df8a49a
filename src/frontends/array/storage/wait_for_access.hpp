// Waits for the earlier work on a datum.
#pragma once

#include "frontends/array/storage/global_state.hpp"

namespace quiesce::arrays {

/// A task that does nothing but have its turn at `what`, on `place`. Any thread may call this.
template <class Access>
event mark_turn(session& home, const Access& what, const device& place, const event& after,
                location where) {
  auto task = home.rt.task(what);
  task.name("share an array").in(home.tasks).on(place).after(after).always().brief();
  return is_gpu(place) ? task.cuda([](cuda::context&, auto) {}).submit(where)
                       : task.run([](auto) {}, where);
}

/// Calls `view`, which blocks until it has a view of `what` on `place`, and ends that view.
///
/// A signal's handler runs inside a wait. If it used the same array, it would queue behind the view
/// that the interrupted wait is to get. So a long wait is for a task, which ends by itself.
template <class Access, class View>
void take_turn(const Access& what, const device& place, const View& view) {
  struct too_long {};
  session& home = this_session();
  blocking([&] {
    try {
      const interruption impatient([] { throw too_long(); });
      return view();
    } catch (const too_long&) {
      mark_turn(home, what, place, {}, caller).wait(caller);
    }
    view();
  });
}

} // namespace quiesce::arrays
