#include "sycl/plug_ins.hpp"

#include "sycl/error_box.hpp"
#include "sycl/process_wide.hpp"
#include "sycl/usm_users.hpp"

#include <sycl/detail/runtime/unloading.hpp>

#include <quiesce/error.hpp>

#include <cstdio>

namespace sycl::detail {
namespace {

/// Exit unloads nothing, and has its own rules for pending work.
constinit std::atomic<bool> process_is_ending{false};

struct library_tasks {
  struct entry {
    quiesce::event task;
    quiesce::location where;
  };
  std::vector<entry> pending;
  std::size_t sweep_at = 0;

  void after_fork() { pending.clear(); }
};

} // namespace

void finish_before_unloading(const quiesce::event& task, quiesce::location where) {
  static const address_range program = quiesce::detail::main_program().memory;
  if (program.contains(where.file)) return;
  [[maybe_unused]] static const int registered = std::atexit([] { process_is_ending = true; });
  const process_wide<library_tasks> all;
  if (all->pending.size() >= all->sweep_at) {
    std::erase_if(all->pending, [](const auto& each) { return is_over(each.task); });
    all->sweep_at = (2 * all->pending.size()) + 64;
  }
  all->pending.push_back({task, where});
}

void before_unloading(const void* address) noexcept {
  if (process_is_ending) return;
  const address_range leaving = quiesce::detail::object_holding(address)->memory;
  for (;;) { // A host task may submit more.
    std::vector<library_tasks::entry> own;
    std::erase_if(process_wide<library_tasks>()->pending, [&](const library_tasks::entry& each) {
      if (!leaving.contains(each.where.file)) return false;
      own.push_back(each);
      return true;
    });
    if (own.empty()) break;
    for (const auto& [task, where] : own) {
      try {
        if (!is_over(task)) task.wait(where);
      } catch (const quiesce::error& cause) {
        std::fprintf(stderr, "quiesce: while a library was unloaded: %s\n", cause.what());
      }
    }
  }
  error_box::outlive(leaving);
}

} // namespace sycl::detail
