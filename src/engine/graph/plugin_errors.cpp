#include "engine/graph/plugin_errors.hpp"

#include "engine/graph/failure.hpp"

#include <quiesce/error.hpp>

#include <pthread.h>

#include <map>
#include <mutex>
#include <utility>

namespace quiesce::detail {
namespace {

constinit std::mutex tracking;
/// The code that threw each. It belongs to the mutex, and is never destroyed.
auto& tracked_exceptions() {
  static auto* const all = new std::map<std::exception_ptr*, const void*>;
  return *all;
}

[[maybe_unused]] const int tracking_survives_fork =
    pthread_atfork([] { tracking.lock(); }, [] { tracking.unlock(); }, [] { tracking.unlock(); });

} // namespace

std::shared_ptr<void> track_exception(std::exception_ptr& exception, const void* code) {
  std::shared_ptr<void> ticket(&exception, [](std::exception_ptr* gone) {
    const std::lock_guard lock(tracking);
    tracked_exceptions().erase(gone);
  });
  const std::lock_guard lock(tracking);
  tracked_exceptions().emplace(&exception, code);
  return ticket;
}

void outlive_plugin(address_range plugin) noexcept {
  std::vector<std::exception_ptr> replaced; // Their destructors are user code.
  const std::lock_guard lock(tracking);
  for (auto& [exception, code] : tracked_exceptions()) {
    if (!plugin.contains(code)) continue;
    code = nullptr;
    replaced.push_back(
        std::exchange(*exception, std::make_exception_ptr(error(message_of(*exception)))));
  }
}

} // namespace quiesce::detail
