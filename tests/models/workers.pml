/* How workers sleep and wake.
 *
 * Checks that whenever every thread is asleep, blocked or in user code, no task is queued while a
 * slot is free and nobody searches; that every task runs once; and that the pool ends up idle.
 *
 * Mirrors scheduler::push, signal, fill_slot, take_slot, release_slot, has_work and wake_if_needed;
 * worker::run, execute, backs_off, pick, take_from_inbox, steal, search, sleep, wake, hand_off,
 * resume, help and take_needed; inbox; work_deque; and the order of calls in wait().
 *
 * Memory is sequentially consistent, and a step has one access that another thread can race with.
 * Locking, unlocking and work on what the lock guards join the step next to them, which loses no
 * behaviour. So does `without_slot_`, which the protocol never reads.
 *
 * Left out: the ranked queue, which publishes a task as the inbox does; a full deque; the fair
 * period's choice of the oldest task; a thread that cannot be started, and the scan that makes up
 * for it; repeats of a search or a help() that found nothing; the deterministic scheduler; and fences and stop(),
 * which are in shutdown.pml.
 *
 * -DSEATS=n          cores
 * -DINDEPENDENT=n    n tasks come from outside, or
 * -DBLOCKING         1 and 2 come from outside, 1 waits for 2, and 3 comes after 1, or
 * -DCHILDREN         1 comes from outside, submits 2 and 3, and waits for 2
 * -DNAPS             with BLOCKING, 1 first blocks for a while, so it may have no slot to wait in
 * -DWHOLE_DEQUE      each operation of a deque is one step, which leaves room for more threads
 * -DBUG_...          plants one mistake; CMakeLists.txt lists them
 */

#if defined(INDEPENDENT)
#define TASKS INDEPENDENT
#define FROM_OUTSIDE INDEPENDENT
#define THREADS SLOTS
#elif defined(BLOCKING)
#define TASKS 3
#define FROM_OUTSIDE 2
#define THREADS (SLOTS + 1)
#elif defined(CHILDREN)
#define TASKS 3
#define FROM_OUTSIDE 1
#define THREADS (SLOTS + 1)
#endif
#define AWAITED 2
#define NO_SLOT SLOTS
#define SHARERS ((SLOTS + 1) / 2)

/* Tasks are numbered from 1, and 0 is null. */
typedef work_deque { byte top; byte bottom; byte slots[TASKS] }
work_deque deques[SLOTS];
byte inbox[TASKS];
byte inbox_size;

byte searching;
byte free_count = SLOTS;
byte without_slot;

/* Guarded by `mutex`. */
bool mutex;
byte free_slots[SLOTS];
byte sleepers[THREADS];
byte sleeper_count;
byte slot_of[THREADS] = NO_SLOT;
bool woken[THREADS];
bool started[THREADS];

/* For the checks only. `moving` counts the threads that are in the scheduler's code. */
byte moving;
byte queued;
bool ended[TASKS + 1];
byte ended_count;

#define slot slot_of[_pid]
#define own deques[slot]

inline come_to_rest() {
  moving--;
  assert(moving > 0 || queued == 0 || free_count == 0 || searching > 0)
}

/* ---- Queues ---- */

#ifdef WHOLE_DEQUE
inline deque_push(item) {
  d_step { own.slots[own.bottom] = item; own.bottom++; queued++; item = 0 }
}

inline deque_pop(item) {
  d_step {
    if
    :: own.bottom > 0 ->
       own.bottom--; item = own.slots[own.bottom]; own.slots[own.bottom] = 0; queued--
    :: else
    fi
  }
}

inline deque_steal(victim, item) {
  d_step {
    if
    :: victim.bottom > 0 ->
       item = victim.slots[0]; victim.bottom--; queued--;
       do :: i < victim.bottom -> victim.slots[i] = victim.slots[i + 1]; i++ :: else -> break od;
       victim.slots[i] = 0; i = 0
    :: else
    fi;
    next++
  }
}

inline look_at_deque() { d_step { found = (deques[next].bottom > 0); next++ } }
#else
inline deque_push(item) {
  d_step { own.slots[own.bottom] = item; item = 0 };
  d_step { own.bottom++; queued++ }
}

inline deque_pop(item) {
  if
  :: own.top >= own.bottom
  :: else ->
     own.bottom--;
     if
     :: d_step { own.top < own.bottom -> item = own.slots[own.bottom]; queued-- }
     :: own.top > own.bottom -> own.bottom++
     :: own.top == own.bottom ->
        d_step {
          if
          :: own.top == own.bottom -> own.top++; item = own.slots[own.bottom]; queued--
          :: else
          fi
        };
        own.bottom++
     fi
  fi
}

inline deque_steal(victim, item) {
  seen_top = victim.top;
  if
  :: d_step { seen_top >= victim.bottom -> seen_top = 0; next++ }
  :: seen_top < victim.bottom ->
     item = victim.slots[seen_top];
     d_step {
       if :: victim.top == seen_top -> victim.top++; queued-- :: else -> item = 0 fi;
       seen_top = 0; next++
     }
  fi
}

inline look_at_deque() {
  seen_top = deques[next].top;
  d_step { found = (seen_top < deques[next].bottom); seen_top = 0; next++ }
}
#endif

/* ---- The scheduler ---- */

inline take_slot(into) {
  free_count--; into = free_slots[free_count]; free_slots[free_count] = 0
}

inline release_slot() { free_slots[free_count] = slot; slot = NO_SLOT; free_count++ }

inline fill_slot() {
  if
  :: !mutex && (searching > 0 || free_count == 0)
  :: d_step { !mutex && searching == 0 && free_count > 0 -> mutex = true };
     d_step { take_slot(place) };
     d_step {
       searching++;
       if
       :: sleeper_count > 0 ->
          sleeper_count--; i = sleepers[sleeper_count]; sleepers[sleeper_count] = 0;
          woken[i] = true
       :: else ->
          do :: started[i] -> i++; assert(i < THREADS) :: else -> break od;
          started[i] = true
       fi;
       slot_of[i] = place; place = 0; i = 0; mutex = false
     }
  fi
}

inline signal() {
  if
  :: free_count > 0 -> if :: searching == 0 -> fill_slot() :: else fi
  :: else
  fi
}

inline wake_if_needed() {
  found = (inbox_size > 0);
  do
  :: !found && next < SLOTS -> look_at_deque()
  :: d_step { !found && next == SLOTS -> next = 0 }; break
  :: d_step { found -> found = false; next = 0 }; signal(); break
  od
}

inline add_to_inbox(item) { inbox[inbox_size] = item; inbox_size++; queued++; item = 0 }

/* Only the thread that makes the inbox non-empty signals. */
inline inbox_push(item) {
  if
  :: d_step { inbox_size == 0 -> add_to_inbox(item) }; signal()
  :: d_step { inbox_size > 0 -> add_to_inbox(item) }
  fi
}

inline push(item) {
  if :: slot != NO_SLOT -> deque_push(item); signal() :: else -> inbox_push(item) fi
}

/* ---- A worker ---- */

/* The batch waits in `hidden_tasks`, where no other thread can see it. */
inline take_from_inbox() {
  if
  :: inbox_size == 0
  :: else ->
     d_step {
       count = (inbox_size + SHARERS - 1) / SHARERS;
       do
       :: i < TASKS ->
          if :: i < count -> hidden_tasks[i] = inbox[i] :: else fi;
          inbox[i] = (i + count < TASKS -> inbox[i + count] : 0);
          i++
       :: else -> break
       od;
       inbox_size = inbox_size - count; queued = queued - count; i = 0;
       task = hidden_tasks[0]; hidden_tasks[0] = 0
     };
     if
     :: d_step { count <= 1 -> count = 0 }
     :: count > 1 ->
        do
        :: d_step { count > 1 -> count-- }; deque_push(hidden_tasks[count])
        :: d_step { count == 1 -> count = 0 }; break
        od;
#ifndef BUG_SILENT_BATCH
        signal()
#endif
     fi
  fi
}

/* The thread's own deque is empty, and the others come in either order. */
inline steal() {
#if SLOTS > 2
  if :: backwards = true :: backwards = false fi;
#endif
  do
  :: !task && next < SLOTS - 1 ->
     deque_steal(deques[(slot + (backwards -> SLOTS - 1 - next : 1 + next)) % SLOTS], task)
  :: d_step { task || next == SLOTS - 1 -> next = 0; backwards = false }; break
  od
}

inline take_own_or_from_inbox() {
  deque_pop(task);
  if :: !task -> take_from_inbox() :: else fi
}

inline search() {
  take_own_or_from_inbox();
  steal();
  if
  :: !task
  :: task ->
     if
     :: d_step { searching > 1 -> searching-- }
     :: d_step { searching == 1 -> searching-- };
#ifndef BUG_FINDER_WAKES_NOBODY
        if :: free_count > 0 -> wake_if_needed() :: else fi
#endif
     fi
  fi
}

/* User code may take any time, so the scheduler's promise has to hold meanwhile. */
inline run_to_end(which) {
  atomic { come_to_rest() };
  d_step { moving++; assert(!ended[which]); ended[which] = true; ended_count++; which = 0 }
}

inline take_needed() {
  do
  :: deque_pop(other);
     if
     :: d_step { other && other != AWAITED -> hidden_tasks[count] = other; count++; other = 0 }
     :: !other || other == AWAITED -> break
     fi
  od;
  if
  :: count == 0
  :: else ->
     do
     :: d_step { count > 0 -> count-- }; deque_push(hidden_tasks[count])
     :: count == 0 -> break
     od;
#ifndef BUG_SILENT_PUT_BACK
     signal()
#endif
  fi
}

inline hand_off() {
  if
  :: d_step { slot == NO_SLOT -> without_slot-- }
  :: d_step { slot != NO_SLOT && !mutex -> release_slot() };
#ifndef BUG_SILENT_HAND_OFF
     wake_if_needed()
#endif
  fi
}

/* blocking_scope: hand_off(), and then resume(). */
inline block_until(condition) {
  hand_off();
  atomic { come_to_rest() };
  d_step {
    condition && !mutex -> moving++;
    if :: free_count > 0 -> take_slot(slot) :: else -> without_slot++ fi
  }
}

inline wait_for_awaited() {
  if
  :: ended[AWAITED]
  :: else ->
     if
     :: slot != NO_SLOT -> take_needed()
     :: skip /* The stack is not ample, or the wait is timed. */
     fi;
     if
     :: other -> run_to_end(other)
     :: else -> block_until(ended[AWAITED])
     fi
  fi
}

/* Leaves in `task` the successor that has become ready, if any. */
inline execute() {
  if
#if defined(BLOCKING)
  :: task == 1 ->
#ifdef NAPS
     block_until(true);
#endif
     wait_for_awaited(); run_to_end(task); task = 3
#elif defined(CHILDREN)
  :: task == 1 ->
     other = 2; push(other);
     other = 3; push(other);
     wait_for_awaited(); run_to_end(task)
#endif
  :: else -> run_to_end(task)
  fi
}

inline pick() {
  if
#ifdef BLOCKING
  :: task && slot != NO_SLOT
#endif
  :: true ->
#ifdef BLOCKING
     if :: task -> push(task) :: else fi;
#endif
     if
     :: slot != NO_SLOT -> take_own_or_from_inbox()
     :: skip /* It has no slot, or it backs off. */
     fi
  fi
}

inline join_sleepers() {
  woken[_pid] = false; sleepers[sleeper_count] = _pid; sleeper_count++;
  spare = (sleeper_count > SLOTS)
}

inline leave_sleepers() {
  do :: sleepers[i] != _pid -> i++ :: else -> break od;
  sleeper_count--;
  do :: i < sleeper_count -> sleepers[i] = sleepers[i + 1]; i++ :: else -> break od;
  sleepers[i] = 0; i = 0
}

active [THREADS] proctype worker() {
  byte task, other, count, hidden_tasks[TASKS], place, next, seen_top, i;
  bool found, backwards, spare;

end_unstarted:
  atomic { started[_pid] -> moving++ };
  do
  :: search();
     do
     :: task ->
        execute();
        pick();
        if :: !task && slot != NO_SLOT -> searching++; search() :: else fi
     :: else -> break
     od;

     /* worker::sleep */
     if
     :: d_step { !mutex && slot == NO_SLOT -> without_slot--; join_sleepers() }
     :: d_step { !mutex && slot != NO_SLOT -> mutex = true; release_slot() };
        d_step { searching--; join_sleepers(); mutex = false }
     fi;
#ifndef BUG_NO_SECOND_LOOK
     wake_if_needed();
#endif
     atomic { come_to_rest() };
end_asleep:
     if
     :: d_step { !mutex && woken[_pid] -> woken[_pid] = false; spare = false; moving++ }
     :: atomic {
          !mutex && !woken[_pid] && spare ->
          leave_sleepers(); spare = false; started[_pid] = false; goto end_unstarted
        }
     fi
  od
}

active proctype submitter() {
  byte submitted, task, place, i;

  atomic {
    do :: i < SLOTS -> free_slots[i] = i; i++ :: else -> break od;
    i = 0
  }
  do
  :: d_step { submitted < FROM_OUTSIDE -> submitted++; task = submitted; moving++ };
     inbox_push(task);
     atomic { come_to_rest() }
  :: submitted == FROM_OUTSIDE -> break
  od;

  timeout;
  assert(ended_count == TASKS);
  assert(queued == 0 && free_count == SLOTS && searching == 0 && without_slot == 0)
}
