// What the arrays of one process share.
//
// The arrays have no lock. Their caller lets one thread in at a time (Python's GIL does), and
// lets others in only through `wait_hook`. Task bodies touch none of this state.
#pragma once

#include "base/containers/region_index.hpp"

#include <quiesce/quiesce.hpp>

#include <atomic>
#include <functional>
#include <list>
#include <map>

namespace quiesce::arrays {

class storage;

struct global_state {
  global_state();

  runtime& rt;
  group tasks;
  /// The storages whose contents have not been submitted yet.
  std::list<storage*> deferred;
  /// Those whose address another library knows, or once knew.
  detail::region_index<storage*> exposed;
  /// By the index of a device, the bytes that cannot be evicted. Any thread may lower one.
  std::map<std::size_t, std::atomic<std::size_t>> anchored;
  /// Whether small kernels may run on the calling thread.
  bool runs_inline = true;
};

/// Starts the default runtime on first use. A forked child gets a state of its own.
global_state& globals();
/// Null until then.
global_state* globals_if_started() noexcept;

inline bool is_gpu(const device& place) noexcept { return place.kind != device_kind::cpu; }

/// The line of the user's program that this thread's call came from.
inline constinit thread_local location caller{};

/// How many functions of the program's this thread is running as tasks.
inline constinit thread_local int user_task_depth = 0;

/// Runs `wait`, which may block, and lets other threads in meanwhile.
inline void (*wait_hook)(const std::function<void()>& wait) = nullptr;
inline void blocking(const std::function<void()>& wait) { wait_hook ? wait_hook(wait) : wait(); }

/// Rethrows the event's error.
void await(const event& task);

/// The system refused host memory, before the operation had any effect.
struct allocation_refused : out_of_memory {
  using out_of_memory::out_of_memory;
};
/// Gives the pending tasks some seconds to end, and to free what only they hold.
void wait_for_room();

/// Calls `operation`, and once more if it was refused memory. If the caller is far ahead of the
/// tasks, it first lets them free some.
template <class Operation> auto with_room(const Operation& operation) {
  if (global_state* const state = globals_if_started(); state && state->rt.is_far_ahead())
    blocking([state] { state->rt.catch_up(); });
  try {
    return operation();
  } catch (const allocation_refused&) {
    wait_for_room();
  }
  return operation();
}

} // namespace quiesce::arrays
