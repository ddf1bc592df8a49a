#include "frontends/sycl/cleanup.hpp"

#include "frontends/sycl/process_wide.hpp"

namespace sycl::detail {
namespace {

struct cleanup_state {
  quiesce::group* tasks = nullptr;
  /// The parent's groups, which a forked child keeps reachable.
  std::vector<quiesce::group*> inherited;

  void after_fork() { inherited.push_back(std::exchange(tasks, nullptr)); }
};

} // namespace

quiesce::group& cleanup_group() {
  quiesce::runtime& runtime = quiesce::default_runtime();
  const process_wide<cleanup_state> state;
  if (!state->tasks) state->tasks = new quiesce::group(runtime);
  return *state->tasks;
}

quiesce::event submit_cleanup(std::span<const quiesce::event> after, std::function<void()> action,
                              const char* name, quiesce::location where) {
  quiesce::group& tasks = cleanup_group();
  // It gives memory back, so it should not wait behind a backlog.
  return tasks.owner().task().name(name).priority(1).always().after(after).in(tasks).run(
      std::move(action), where);
}

void run_after(std::span<const quiesce::event> pending, std::function<void()> action,
               const char* name, quiesce::location where) {
  if (pending.empty()) return action();
  submit_cleanup(pending, std::move(action), name, where);
}

} // namespace sycl::detail
