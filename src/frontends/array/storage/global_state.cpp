#include "frontends/array/storage/global_state.hpp"

#include "frontends/array/cuda/gpu.hpp"
#include "frontends/array/types/errors.hpp"

#include <fmt/core.h>
#include <pthread.h>

namespace quiesce::arrays {
namespace {

/// Never destroyed: arrays may outlive any static, and the runtime finishes their tasks at exit.
constinit session* current_session = nullptr;

[[maybe_unused]] const int forgets_in_child =
    pthread_atfork(nullptr, nullptr, [] { current_session = nullptr; });

[[noreturn]] void refuse_device(std::string_view name) {
  std::string usable;
  for (const device& each : this_session().rt.devices()) {
    if (each.kind != device_kind::opencl) usable += (usable.empty() ? "" : ", ") + each.name;
  }
  std::string reason;
  for (const device_finding& each :
       name.starts_with("cuda") ? find_devices() : std::vector<device_finding>()) {
    if (each.kind == device_kind::cuda && !each.usable) reason = "; " + each.description;
    if (each.usable && each.name == name) reason = "; QUIESCE_DEVICES leaves it out";
  }
  throw value_error(
      fmt::format("arrays cannot use the device '{}'; they can use {}{}", name, usable, reason));
}

} // namespace

session::session() : rt(default_runtime()), tasks(rt, caller) {}

session* running_session() noexcept { return current_session; }

session& this_session() {
  if (!current_session) current_session = new session;
  return *current_session;
}

const device& find_device(std::string_view name) {
  if (const device& cpu = this_session().rt.cpu(); name == cpu.name) return cpu;
  for (const device& each : this_session().rt.devices()) {
    const bool is_cuda = each.kind == device_kind::cuda;
    if (each.name != name && !(is_cuda && name == "cuda")) continue;
    if (is_cuda) gpu::require_compiler();
    if (each.kind != device_kind::opencl) return each;
  }
  refuse_device(name);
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
