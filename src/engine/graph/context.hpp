// Everything that one runtime has. Data, groups and promises count references to it, so it
// outlives the `runtime` object; its threads and devices do not.
#pragma once

#include "base/loader/plugins.hpp"
#include "engine/api/process.hpp"
#include "engine/device/device_catalog.hpp"
#include "engine/graph/commute_locks.hpp"
#include "engine/graph/error_log.hpp"
#include "engine/graph/host_memory.hpp"
#include "engine/graph/loan_registry.hpp"
#include "engine/graph/settings.hpp"
#include "engine/graph/task_scope.hpp"
#include "engine/graph/thread_state.hpp"
#include "engine/schedule/back_pressure.hpp"
#include "engine/schedule/scheduler.hpp"

#include <memory>
#include <unordered_map>
#include <unordered_set>

namespace quiesce::detail {

class device_set;
class cluster_context;
class sequencer;
class tracer;

class core {
public:
  /// Collective, if the options name a cluster.
  core(const options& given, location where);
  core(const core&) = delete;
  ~core();

  /// It was inherited through `fork`: its threads are not here, and its locks may be held for ever.
  bool forked() const noexcept { return generation_ != fork_generation; }
  /// Throws if it is `forked`.
  void check_process() const {
    if (forked()) refuse_forked();
  }
  int rank() const noexcept;
  int ranks() const noexcept;
  /// Whether another rank owns it.
  bool is_elsewhere(const datum& whole) const noexcept;
  /// For code that the runtime is about to point to. False if it is too late to pin its library.
  /// Hold no lock.
  bool keep_loaded(const void* code) const noexcept {
    if (is_pinned(code) || (plugin.contains(code) && !lost_its_plugin)) return true;
    return this_thread.employer ? pin_library_from_worker(code) : pin_library(code);
  }
  bool has_devices() const noexcept { return devices != nullptr; }
  /// Nothing is running or ready, on the CPU or on a device.
  bool idle() const;
  /// Tasks that have been submitted and have not ended.
  std::uint64_t backlog() const noexcept;
  /// Hands `text` to the sink.
  void report(std::string_view text) const noexcept;
  /// Closes the devices, and reports the errors that nobody looked at. Exit and a destructor on
  /// another thread may both call it. With `keep_data`, all data is copied back, not only loans.
  void close(bool close_devices, bool keep_data) noexcept;
  /// The part of that which leaves it working: reports those errors, and flushes the trace.
  void write_out() noexcept;

  /// A host view has been granted, or a promise made; or it has ended.
  void add_holding(node& subject);
  void remove_holding(node& subject) noexcept;
  /// The running tasks, host views and open promises.
  std::vector<activity> activities() const;
  std::vector<handle<node>> host_views() const;

  const settings config;
  const location made_at;
  /// The plug-in that made it, if one did. Its work is finished before that is unloaded.
  const address_range plugin;
  /// That has been unloaded, and with it the functions in `config`.
  std::atomic<bool> lost_its_plugin{false};
  /// Null unless `config.trace` is set, on this rank or another.
  const std::unique_ptr<tracer> trace;
  const bool profiled;
  device_catalog device_list{*this};
  /// Null if there can only be the CPU.
  std::unique_ptr<device_set> devices;
  /// Null if there is only one rank.
  std::unique_ptr<cluster_context> cluster;
  const handle<ledger> tasks;
  /// Exit gave up on its work. Nothing waits for it, or frees what it holds.
  std::atomic<bool> abandoned{false};
  /// When exit last saw it make progress. Only the exiting thread uses it.
  struct {
    std::uint64_t count = 0;
    double since = 0;
  } exit_progress;

  /// Makes a submission atomic. It guards the ledgers' fences, `stopped`, `last_sequence`,
  /// `unsettled_loans`, and some members of each datum.
  alignas(cache_line) spin_lock submission;
  bool stopped = false;
  std::uint64_t last_sequence = 0;
  /// Tasks so far. Written under the lock once the task is linked, and read without it.
  std::atomic<std::uint64_t> submitted{0};
  /// Submissions that have returned. A task may end its runtime before its submission has, so
  /// shutdown waits for this to catch up.
  std::atomic<std::uint64_t> returned{0};
  back_pressure pressure;
  /// The open loans that need the runtime's help to end: those with reductions, or of device
  /// memory.
  std::unordered_set<datum*> unsettled_loans;

  alignas(cache_line) turn_keeper turns;
  /// The helpers of parallel loops that have been submitted and have not started.
  std::atomic<std::size_t> queued_helpers{0};

  alignas(cache_line) std::atomic<std::size_t> references{1};
  std::atomic<std::uint64_t> last_ledger{runtime_ledger};
  /// For owned data.
  std::atomic<std::uint64_t> next_id{0};
  /// A task has come after a pending event of another runtime.
  std::atomic<bool> follows_others{false};
  /// A task of another runtime has submitted one, since exit last looked.
  std::atomic<bool> has_foreign_children{false};
  scheduler workers;
  error_log errors;
  host_memory host;
  loan_registry loans;
  /// Null unless `config.schedule` is set.
  std::unique_ptr<detail::sequencer> sequencer;

private:
  friend class employment;

  struct resources;

  core(resources found, location where);

  const unsigned generation_ = fork_generation;
  std::mutex closing_;
  mutable std::mutex activity_mutex_;
  std::unordered_set<thread_state*> employees_;
  std::unordered_map<node*, double> holdings_;
};

/// Makes the calling thread one of a runtime's own, for as long as it lives.
class employment {
public:
  employment(core& employer, role& duty);
  employment(const employment&) = delete;
  ~employment();
};

} // namespace quiesce::detail
