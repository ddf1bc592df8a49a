#include "engine/wait/live_runtimes.hpp"

#include <mutex>

namespace quiesce::detail {
namespace {

/// Never destroyed. A forked child starts a new one, and keeps the old one reachable.
struct runtime_list {
  runtime_list* inherited = nullptr;
  std::mutex mutex{};               // NOLINT(readability-redundant-member-init)
  std::vector<context*> runtimes{}; // NOLINT(readability-redundant-member-init)
};

runtime_list*& current_list() {
  static runtime_list* list = new runtime_list;
  return list;
}

/// Made now, or a fork could catch another thread in the middle of making it.
[[maybe_unused]] const runtime_list* const first_list = current_list();

} // namespace

void add_live_runtime(context& runtime) {
  const std::lock_guard lock(current_list()->mutex);
  current_list()->runtimes.push_back(&runtime);
}

void remove_live_runtime(context& runtime) noexcept {
  const std::lock_guard lock(current_list()->mutex);
  std::erase(current_list()->runtimes, &runtime);
}

std::vector<handle<context>> live_runtimes() {
  std::vector<handle<context>> all;
  const std::lock_guard lock(current_list()->mutex);
  for (context* const each : current_list()->runtimes) all.push_back(handle<context>::share(each));
  return all;
}

void forget_live_runtimes() { current_list() = new runtime_list{current_list()}; }

} // namespace quiesce::detail
