# Runs spin on the models of the sleep, wait and shutdown protocols. Each .pml file says which C++
# functions it mirrors and what it leaves out. Without spin the tests show as skipped.

function(add_model_test name)
  add_test(NAME model.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(model.${name} PROPERTIES TIMEOUT 180 COST 5 SKIP_RETURN_CODE 77)
endfunction()

# model_holds(model case CHECKS safety|termination ... SWITCHES ...)
function(model_holds model case)
  cmake_parse_arguments(arg "" "" "CHECKS;SWITCHES" ${ARGN})
  list(TRANSFORM arg_SWITCHES PREPEND -D)
  foreach(check IN LISTS arg_CHECKS)
    add_model_test(${model}.${case}.${check} ${check} ${model}.pml ${arg_SWITCHES})
  endforeach()
endfunction()

# model_finds(model bug error switches...): with -DBUG_<bug>, spin must report that error.
function(model_finds model bug error)
  string(TOLOWER ${bug} case)
  list(TRANSFORM ARGN PREPEND -D OUTPUT_VARIABLE switches)
  add_model_test(${model}.finds_${case} finds ${error} ${model}.pml -DBUG_${bug} ${switches})
endfunction()

set(stuck "invalid end state")
set(task_left_queued "queued==0")
set(use_after_free "!(freed)")

model_holds(workers one_slot CHECKS safety SWITCHES SLOTS=1 BLOCKING NAPS)
model_holds(workers two_slots CHECKS safety termination SWITCHES SLOTS=2 INDEPENDENT=3)
model_holds(workers three_slots CHECKS safety SWITCHES SLOTS=3 INDEPENDENT=3 WHOLE_DEQUE)
model_holds(workers blocking CHECKS safety SWITCHES SLOTS=2 BLOCKING WHOLE_DEQUE)
model_holds(workers children CHECKS safety SWITCHES SLOTS=2 CHILDREN)
model_finds(workers NO_SECOND_LOOK ${task_left_queued} SLOTS=1 INDEPENDENT=2)
model_finds(workers FINDER_WAKES_NOBODY ${task_left_queued} SLOTS=2 INDEPENDENT=2)
model_finds(workers SILENT_BATCH ${task_left_queued} SLOTS=2 INDEPENDENT=3 WHOLE_DEQUE)
model_finds(workers SILENT_HAND_OFF ${task_left_queued} SLOTS=1 BLOCKING WHOLE_DEQUE)
model_finds(workers SILENT_PUT_BACK ${task_left_queued} SLOTS=2 CHILDREN WHOLE_DEQUE)

model_holds(waiters two CHECKS termination SWITCHES WAITERS=2)
model_holds(waiters three CHECKS safety SWITCHES WAITERS=3)
model_finds(waiters READS_WATCHED_EARLY ${stuck} WAITERS=1)
model_finds(waiters SLEEPS_WITHOUT_LOOKING ${stuck} WAITERS=1)
model_finds(waiters WAKES_WITHOUT_MUTEX ${stuck} WAITERS=1)
model_finds(waiters NO_HANDOVER has_timer WAITERS=2)

model_holds(shutdown from_outside CHECKS safety termination SWITCHES WORKERS=2 FROM_OUTSIDE)
model_holds(shutdown from_own_task CHECKS safety termination SWITCHES WORKERS=2 FROM_OWN_TASK)
model_holds(shutdown late_input CHECKS safety SWITCHES WORKERS=2 LATE_INPUT)
model_finds(shutdown KEEPS_CREDIT ${stuck} WORKERS=1 FROM_OUTSIDE)
model_finds(shutdown SLEEPS_IN_DEBT ${stuck} WORKERS=1 FROM_OUTSIDE)
model_finds(shutdown CHILD_NOT_COUNTED pending WORKERS=1 FROM_OUTSIDE)
model_finds(shutdown IGNORES_OPEN_FENCE "done==accepted" WORKERS=1 FROM_OUTSIDE)
model_finds(shutdown NO_JOIN ${use_after_free} WORKERS=1 FROM_OUTSIDE)
model_finds(shutdown IGNORES_SUBMITTER ${use_after_free} WORKERS=1 FROM_OWN_TASK)
model_finds(shutdown WAITS_IN_OWN_TASK "(freed&&" WORKERS=1 FROM_OWN_TASK)
model_finds(shutdown DISPATCH_WITHOUT_GUARD ${use_after_free} WORKERS=1 LATE_INPUT)
