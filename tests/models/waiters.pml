/* How a thread that waits for a node is woken when the node is reached.
 *
 * Checks that every wait returns without help from a timer, and never before its node is reached;
 * and that while threads sleep, the oldest of them has a timer running for the scan, or has been
 * notified so that it will start one.
 *
 * Mirrors wait(), watch(), sleep(), registration and wake_waiters() in wait.cpp, and the part of
 * end() and grant_view() that sets the outcome and reads `watched`.
 *
 * Memory is sequentially consistent, and a step has one access that another thread can race with.
 * There are two nodes, each ended by a thread of its own, and each waiter picks either. A waiter
 * may once wake for no reason, which also stands for its scan and for a stale key.
 *
 * Left out: deadlines, verdicts of deadlock, what the scan does, and waits during exit. Giving up
 * a slot meanwhile is in workers.pml.
 *
 * -DWAITERS=n   waiting threads
 * -DBUG_...     plants one mistake; CMakeLists.txt lists them
 */

#define NODES 2

bool reached[NODES];
bool node_lock[NODES];
bool watched[NODES];

/* Guarded by `mutex`. The registry is `by_id`, oldest first. */
bool mutex;
byte by_id[WAITERS];
byte registered;
byte target_of[WAITERS];
/* The waiter's condition variable: a notification is lost unless the thread is asleep on it. */
bool asleep[WAITERS];
bool has_timer[WAITERS];

#define target target_of[_pid]

inline lock(which) { atomic { !which -> which = true } }

inline notify(who) { asleep[who] = false; has_timer[who] = false }

inline unlock_registry() {
  assert(registered == 0 || !asleep[by_id[0]] || has_timer[by_id[0]]);
  mutex = false
}

inline unregister() {
  was_oldest = (by_id[0] == _pid);
  do :: by_id[i] != _pid -> i++ :: else -> break od;
  registered--;
  do :: i < registered -> by_id[i] = by_id[i + 1]; i++ :: else -> break od;
  by_id[i] = 0; i = 0;
#ifndef BUG_NO_HANDOVER
  if :: was_oldest && registered > 0 -> notify(by_id[0]) :: else fi;
#endif
  was_oldest = false
}

/* Whether it may wake for no reason is chosen first, so that this cannot hide a lost wake-up. */
inline wait_on_condition() {
  atomic {
    asleep[_pid] = true; has_timer[_pid] = (by_id[0] == _pid);
    if :: !was_restless -> restless = true; was_restless = true :: skip fi;
    unlock_registry()
  };
  atomic { !asleep[_pid] || restless -> restless = false; notify(_pid) };
  lock(mutex)
}

inline sleep() {
  atomic { lock(mutex); by_id[registered] = _pid; registered++ };
#ifdef BUG_SLEEPS_WITHOUT_LOOKING
  wait_on_condition();
#endif
  do
  :: reached[target] -> break
  :: else -> wait_on_condition()
  od;
  atomic { unregister(); unlock_registry() }
}

active [WAITERS] proctype waiter() {
  byte i;
  bool was_oldest, restless, was_restless;

  if :: target = 0 :: _pid > 0 -> target = 1 fi; /* The nodes are alike, so one choice is fixed. */
  do
  :: reached[target] -> break /* wait_awake */
  :: else ->
     lock(node_lock[target]); /* watch */
     if
     :: reached[target] -> node_lock[target] = false; break
     :: else -> watched[target] = true; node_lock[target] = false
     fi;
     sleep()
  od;
  assert(reached[target])
}

active [NODES] proctype ender() {
  byte node = _pid - WAITERS, i;
  bool was_watched;

#ifdef BUG_READS_WATCHED_EARLY
  was_watched = watched[node];
#endif
  lock(node_lock[node]);
  reached[node] = true;
#ifndef BUG_READS_WATCHED_EARLY
  was_watched = watched[node];
#endif
  node_lock[node] = false;

  if
  :: was_watched -> /* wake_waiters */
#ifndef BUG_WAKES_WITHOUT_MUTEX
     lock(mutex);
#endif
     do
     :: atomic {
          i < registered ->
          if :: target_of[by_id[i]] == node -> notify(by_id[i]) :: else fi;
          i++
        }
     :: else -> break
     od;
#ifndef BUG_WAKES_WITHOUT_MUTEX
     atomic { unlock_registry() }
#endif
  :: else
  fi
}
