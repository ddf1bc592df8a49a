// A runtime's place in a cluster of several ranks, as the rest of the engine sees it.
#pragma once

#include "engine/cluster/lost_write_check.hpp"
#include "engine/cluster/progress_engine.hpp"

#include <quiesce/event.hpp>

namespace quiesce::detail {

class cluster_context {
public:
  cluster_context(core& runtime, std::unique_ptr<transport> connection, std::size_t budget);
  /// Once the runtime is whole.
  void start();

  /// The collective end, in two steps with the end of the rank's own tasks in between. Only the
  /// first call of each does anything.
  void begin_finalize() noexcept;
  void finish_finalize() noexcept;
  bool is_finalizing() const noexcept { return finalizing_; }

  /// Makes sure that the program submits and waits for the cluster from one thread at a time, and
  /// not from a task. Throws `usage_error`.
  class submit_guard {
  public:
    submit_guard(cluster_context& cluster, const char* what, location where);
    submit_guard(const submit_guard&) = delete;
    ~submit_guard() { cluster_.busy_.store(false, std::memory_order_release); }

  private:
    cluster_context& cluster_;
  };

  core& owner;
  const int rank;
  const int ranks;
  /// Tells this runtime's events from another's.
  const std::uint32_t number;
  progress_engine progress;
  lost_write_check views;
  /// What a use points to until its copy has arrived.
  handle<datum> placeholder;

private:
  bool finalize_with_transport() noexcept;

  std::atomic<bool> busy_{false};
  std::atomic<bool> finalizing_{false};
  std::mutex finalize_mutex_;
  bool finalized_ = false;
};

/// For a task with a rank or with owned data. Defined in distribute.cpp.
event submit_to_cluster(const task_settings& settings, int runner, std::span<const use> accesses,
                        const body_table& table, void* closure, location where);

/// `runtime::wait`, and `runtime::acquire` of owned data, which gives null to the ranks that get no
/// view.
void collective_wait(cluster_context& cluster, location where);
handle<node> collective_acquire(cluster_context& cluster, use what, std::optional<int> viewer,
                                location where);

} // namespace quiesce::detail
