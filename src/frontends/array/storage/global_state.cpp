#include "frontends/array/storage/global_state.hpp"

#include <pthread.h>

namespace quiesce::arrays {
namespace {

/// Never destroyed: arrays may outlive any static, and the runtime finishes their tasks at exit.
constinit session* current_session = nullptr;

[[maybe_unused]] const int forgets_in_child =
    pthread_atfork(nullptr, nullptr, [] { current_session = nullptr; });

} // namespace

session::session() : rt(default_runtime()), tasks(rt, caller) {}

session* running_session() noexcept { return current_session; }

session& this_session() {
  if (!current_session) current_session = new session;
  return *current_session;
}

int ordinal_of(const device& gpu) { return std::stoi(gpu.name.substr(gpu.name.find(':') + 1)); }

// The wait is timed, since the caller may be one of the tasks.
void wait_for_room() {
  const event others = this_session().tasks.finished();
  blocking([&] { others.wait_for(std::chrono::seconds(5), caller); });
}

void await(const event& task) {
  if (task.status() != status::done) blocking([&] { task.wait(caller); });
}

} // namespace quiesce::arrays
