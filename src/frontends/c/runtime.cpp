// Runtimes, waits, groups, promises and graphs for C.
#include "frontends/c/objects.hpp"

#include <algorithm>

using namespace quiesce::c;

qs_status qs_runtime_create_at(QS_WHERE, const qs_options* options, qs_runtime** made) {
  return created(made, [&] {
    const qs_options given = options ? *options : qs_options{};
    quiesce::options settings;
    if (given.threads != 0) settings.threads = given.threads;
    if (given.devices) settings.devices = given.devices;
    if (given.trace) settings.trace = given.trace;
    if (given.cluster.make) given.cluster.make(&settings.cluster, given.cluster.communicator);
    return std::make_unique<quiesce::runtime>(settings, place_of(file, line));
  });
}

qs_status qs_runtime_destroy(qs_runtime* runtime) {
  return guarded([&] { destroy(runtime); });
}

qs_status qs_runtime_size(const qs_runtime* runtime, int* threads, int* rank, int* ranks) {
  return guarded([&] {
    const quiesce::runtime& rt = object_of(runtime);
    set_if_wanted(threads, rt.threads());
    set_if_wanted(rank, rt.rank());
    set_if_wanted(ranks, rt.ranks());
  });
}

qs_status qs_runtime_gpus(const qs_runtime* runtime, int* count) {
  return guarded([&] {
    required(count, "the place for the count") = static_cast<int>(std::ranges::count(
        object_of(runtime).devices(), quiesce::device_kind::cuda, &quiesce::device::kind));
  });
}

qs_status qs_wait_at(QS_WHERE, qs_runtime* runtime) {
  return guarded([&] { object_of(runtime).wait(place_of(file, line)); });
}

qs_status qs_wait_for_at(QS_WHERE, qs_runtime* runtime, double seconds) {
  const std::chrono::duration<double> limit(seconds);
  return guarded(
      [&] { return status_of_wait(object_of(runtime).wait_for(limit, place_of(file, line))); });
}

qs_status qs_event_wait_at(QS_WHERE, const qs_event* event) {
  return guarded([&] { object_of(event).wait(place_of(file, line)); });
}

qs_status qs_event_wait_for_at(QS_WHERE, const qs_event* event, double seconds) {
  const std::chrono::duration<double> limit(seconds);
  return guarded(
      [&] { return status_of_wait(object_of(event).wait_for(limit, place_of(file, line))); });
}

qs_status qs_event_destroy(qs_event* event) {
  return guarded([&] { destroy(event); });
}

qs_status qs_group_create_at(QS_WHERE, qs_runtime* runtime, qs_group** made) {
  return created(made, [&] {
    return std::make_unique<quiesce::group>(object_of(runtime), place_of(file, line));
  });
}

qs_status qs_group_wait_at(QS_WHERE, qs_group* group) {
  return guarded([&] { object_of(group).wait(place_of(file, line)); });
}

qs_status qs_group_cancel_at(QS_WHERE, qs_group* group) {
  return guarded([&] { object_of(group).cancel(place_of(file, line)); });
}

qs_status qs_group_destroy(qs_group* group) {
  return guarded([&] { destroy(group); });
}

qs_status qs_promise_create_at(QS_WHERE, qs_runtime* runtime, qs_promise** made, qs_event** done) {
  return created(made, [&] {
    auto promise = std::make_unique<quiesce::promise>(object_of(runtime), place_of(file, line));
    hand_out_if_wanted(done, promise->event());
    return promise;
  });
}

qs_status qs_promise_complete(qs_promise* promise) {
  return guarded([&] { object_of(promise).complete(); });
}

qs_status qs_promise_destroy(qs_promise* promise) {
  return guarded([&] { destroy(promise); });
}

qs_status qs_record_at(QS_WHERE, qs_runtime* runtime, int (*submit_tasks)(void* argument),
                       void* argument, qs_graph** made) {
  return created(made, [&] {
    required(submit_tasks, "the function to record");
    const quiesce::location where = place_of(file, line);
    const auto submit = [&] {
      call_back("the recording", where, [&] { return submit_tasks(argument); });
    };
    return std::make_unique<quiesce::graph>(object_of(runtime).record(submit, where));
  });
}

qs_status qs_graph_submit_at(QS_WHERE, const qs_graph* graph, qs_event** done) {
  return guarded([&] { hand_out_if_wanted(done, object_of(graph).submit(place_of(file, line))); });
}

qs_status qs_graph_destroy(qs_graph* graph) {
  return guarded([&] { destroy(graph); });
}
