/* How a runtime ends.
 *
 * Checks that every thread ends; that every accepted task runs once, before the runtime stops; that
 * a fence ends only after its tasks and the fence before it; and that the context is freed, and is not
 * touched afterwards.
 *
 * Mirrors ~runtime, shut_down, shut_down_later and try_to_stop; submit and graph_edit::count;
 * task_scope::open, enter, close and settled; close_fence, end_fence and the guard in dispatch_all;
 * worker::execute, flush_counts and count_child; scheduler::stop; thread_set; and the count of references
 * to the context.
 *
 * Memory is sequentially consistent, and a step has one access that another thread can race with.
 * Locking, unlocking and work on what the lock guards join the step next to them. Credit comes in
 * twos instead of 1024s, so that it runs out.
 *
 * The other models are relied on: here the ready tasks are a set, a worker falls asleep in one step
 * if that is empty, and a wait is a step that blocks. Left out: groups, tasks that block, devices
 * and their threads, references to nodes and task scopes, back-pressure, the deterministic scheduler, exit, fork, and
 * a thread that cannot be started.
 *
 * -DWORKERS=n       1 or 2
 * -DFROM_OUTSIDE    main submits 1, which submits 2, and main destroys the runtime; meanwhile a
 *                   thread that has a reference submits 3, which may be refused; or
 * -DFROM_OWN_TASK   main, which has no reference, submits 1 and 3; 3 submits 2 and destroys the
 *                   runtime; or
 * -DLATE_INPUT      main submits 1 and 3 and destroys the runtime; 1 submits 2, and comes after an
 *                   event of another runtime, which a thread without a reference ends
 * -DBUG_...         plants one mistake; CMakeLists.txt lists them
 */

#define TASKS 3
#define FENCES 2
#define CREDIT 2
#define CHILD 2
#ifdef FROM_OWN_TASK
#define PARENT 3
#else
#define PARENT 1
#endif

/* Tasks and fences are numbered from 1, and 0 is null. A set of tasks has a bit for each. */
#define only(task) (1 << task)

#ifdef FROM_OUTSIDE
byte references = 2;
#else
byte references = 1;
#endif
bool freed;

/* Guarded by `submission`. */
bool submission;
bool stopped;
byte open_fence, last_fence, credit;
byte submitted;

byte returned;
byte pending[FENCES + 1];
bool fence_ended[FENCES + 1];
bool followed[FENCES + 1];
byte fence_of[TASKS + 1];
byte ready;
bool input_ended, input_followed;
bool deferred;

/* Guarded by the scheduler's mutex. */
mtype = { unstarted, awake, asleep, unlisted, running, finished };
mtype phase[WORKERS] = unstarted;
bool stopping;

/* Guarded by the mutex of the thread_set. */
mtype list_of[WORKERS] = unlisted;
bool exited[WORKERS];

/* For the checks only. */
byte accepted, done;

#define touch_context() assert(!freed)
#define has_ended(task) (fence_of[task] != fence || (done & only(task)))

inline retain_core() { atomic { touch_context(); references++ } }

inline release_core() { atomic { touch_context(); references--; freed = (references == 0) } }

inline lock_submission() { atomic { !submission -> touch_context(); submission = true } }

inline unlock_submission() { touch_context(); submission = false }

/* ---- Fences ---- */

/* Leaves `fence` null unless it is ready. */
inline count_down(by) {
  assert(pending[fence] >= (by));
  pending[fence] = pending[fence] - (by);
  if :: pending[fence] > 0 -> fence = 0 :: else fi
}

inline dispatch_fence() {
  do
  :: !fence -> break
  :: atomic {
       fence ->
       assert(has_ended(1) && has_ended(2) && has_ended(3));
       assert(fence == 1 || fence_ended[fence - 1]);
       fence_ended[fence] = true;
       fence = (followed[fence] -> fence + 1 : 0)
     };
     if :: atomic { fence -> count_down(1) } :: else fi
  od
}

inline open() {
  if
  :: atomic { !last_fence || fence_ended[last_fence] -> pending[last_fence + 1] = 1 }
  :: last_fence && !fence_ended[last_fence] ->
     atomic {
       followed[last_fence] = !fence_ended[last_fence];
       pending[last_fence + 1] = 1 + followed[last_fence]
     }
  fi;
  open_fence = last_fence + 1
}

inline enter(task) {
  if :: !open_fence -> open() :: else fi;
  atomic {
    if :: credit == 0 -> credit = CREDIT; pending[open_fence] = pending[open_fence] + CREDIT
       :: else
    fi;
    credit--; fence_of[task] = open_fence
  }
}

inline close_fence() {
  lock_submission();
  atomic {
    if
    :: open_fence ->
       last_fence = open_fence; open_fence = 0; fence = last_fence;
#ifdef BUG_KEEPS_CREDIT
       count_down(1);
#else
       count_down(credit + 1);
#endif
       credit = 0
    :: else
    fi;
    awaited = last_fence;
    unlock_submission()
  };
  dispatch_fence()
}

inline flush_counts() {
  if
  :: atomic { uncounted > 0 -> fence = uncounted_fence; count_down(uncounted); uncounted = 0; uncounted_fence = 0 };
     dispatch_fence()
  :: atomic { uncounted == 0 -> uncounted_fence = 0 }
  fi
}

inline count_child() {
  atomic {
    fence_of[CHILD] = fence_of[PARENT];
    if
    :: uncounted_fence == fence_of[CHILD] && uncounted > 0 -> uncounted--
#ifdef BUG_CHILD_NOT_COUNTED
    :: else
#else
    :: else -> pending[fence_of[CHILD]]++
#endif
    fi
  }
}

/* ---- Submitting ---- */

/* A worker that is awake will look at the queue, so signal() may or may not fill another slot. */
inline push(task) {
  atomic { touch_context(); ready = ready | only(task) };
  atomic {
    touch_context();
    if
    :: stopping || phase[0] == awake || phase[WORKERS - 1] == awake
    :: !stopping && phase[0] != awake -> phase[0] = awake; list_of[0] = running
    :: !stopping && phase[0] != unstarted && phase[WORKERS - 1] != awake ->
       phase[WORKERS - 1] = awake; list_of[WORKERS - 1] = running
    fi
  }
}

inline submit(task) {
  lock_submission();
  if
  :: atomic { stopped -> assert(task != CHILD); unlock_submission() }
  :: else ->
     if :: task == CHILD -> count_child() :: else -> enter(task) fi;
     atomic { /* link */
       accepted = accepted | only(task);
#ifdef LATE_INPUT
       held_back = (task == PARENT && !input_ended);
       input_followed = input_followed || held_back
#endif
     };
     atomic { submitted++; unlock_submission() };
     if :: atomic { held_back -> held_back = false } :: else -> push(task) fi;
     atomic { touch_context(); returned++ }
  fi
}

/* ---- Ending ---- */

inline try_to_stop() {
  lock_submission();
  atomic {
#ifdef BUG_IGNORES_OPEN_FENCE
    stopped = (last_fence && fence_ended[last_fence]);
#else
    stopped = (!open_fence && (!last_fence || fence_ended[last_fence]));
#endif
    assert(!stopped || done == accepted);
    unlock_submission()
  }
}

inline stop_workers() {
  atomic {
    touch_context();
    stopping = true;
    for (i : 0 .. WORKERS - 1) { if :: phase[i] == asleep -> phase[i] = awake :: else fi };
    i = 0
  };
  do /* join_all */
  :: atomic {
       touch_context();
       if
       :: list_of[0] == running -> i = 0
       :: list_of[0] != running && list_of[WORKERS - 1] == running -> i = WORKERS - 1
       :: else -> i = (list_of[0] == finished -> 0 : WORKERS - 1)
       fi;
       if :: list_of[i] == unlisted -> i = 0; break :: else -> list_of[i] = unlisted fi
     };
#ifndef BUG_NO_JOIN
     exited[i]
#endif
  od
}

inline shut_down() {
  do
  :: try_to_stop();
     if :: stopped -> break :: else fi;
     close_fence();
     atomic { fence_ended[awaited] -> awaited = 0 }
  od;
#ifndef BUG_IGNORES_SUBMITTER
  returned == submitted;
#endif
  stop_workers()
}

/* ---- Threads ---- */

inline execute() {
  if :: fence_of[task] != uncounted_fence -> flush_counts() :: else fi;
  if
  :: task == PARENT ->
     submit(CHILD);
#ifdef FROM_OWN_TASK
#ifdef BUG_WAITS_IN_OWN_TASK
     shut_down();
#else
     retain_core(); /* shut_down_later */
     deferred = true;
#endif
     release_core()
#endif
  :: else
  fi;
  atomic { touch_context(); assert(!(done & only(task))); done = done | only(task) };
  atomic { touch_context(); uncounted_fence = fence_of[task]; uncounted++; task = 0 } /* count_retired */
}

inline take(which) {
  atomic { ready & only(which) -> touch_context(); ready = ready & ~only(which); task = which }
}

active [WORKERS] proctype worker() {
  byte task, uncounted_fence, uncounted, fence, awaited, i;
  bool held_back, joins_other;

end_unstarted:
  phase[_pid] == awake;
  do
  :: if :: take(1) :: take(2) :: take(3) fi;
     execute()
  :: atomic { !ready -> touch_context() };
#ifndef BUG_SLEEPS_IN_DEBT
     flush_counts();
#endif
     if
     :: atomic { stopping -> touch_context() }; break
     :: !stopping && ready
     :: atomic { !stopping && !ready -> touch_context(); phase[_pid] = asleep };
        atomic { phase[_pid] == awake -> touch_context() }
     fi
  od;

  /* The thread leaves the set, unless join_all has taken it, and joins the one that left before. */
  atomic {
    touch_context();
    if
    :: list_of[_pid] == running ->
       joins_other = (list_of[WORKERS - 1 - _pid] == finished);
       if :: joins_other -> list_of[WORKERS - 1 - _pid] = unlisted :: else fi;
       list_of[_pid] = finished
    :: else
    fi
  };
  atomic { !joins_other || exited[WORKERS - 1 - _pid] -> exited[_pid] = true }
}

active proctype main() {
  byte uncounted_fence, uncounted, fence, awaited, i;
  bool held_back;

  submit(1);
#ifndef FROM_OUTSIDE
  submit(3);
#endif
#ifndef FROM_OWN_TASK
  shut_down();
  release_core();
#endif

  timeout;
  assert(freed && done == accepted);
  for (i : 0 .. WORKERS - 1) { assert(phase[i] == unstarted || exited[i]) }
}

active proctype other() {
  byte uncounted_fence, uncounted, fence, awaited, i;
  bool held_back;

#if defined(FROM_OUTSIDE)
  submit(3);
  release_core()
#elif defined(FROM_OWN_TASK)
  deferred;
  shut_down();
  release_core()
#elif defined(LATE_INPUT)
  atomic { input_ended = true; held_back = input_followed };
  if
  :: held_back ->
#ifdef BUG_DISPATCH_WITHOUT_GUARD
     push(PARENT)
#else
     retain_core();
     push(PARENT);
     release_core()
#endif
  :: else
  fi
#endif
}
