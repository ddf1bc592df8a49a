#include "engine/graph/context.hpp"

#include "base/host/cpu_count.hpp"
#include "base/threads/blas_threads.hpp"
#include "engine/cluster/cluster_context.hpp"
#include "engine/cluster/node_share.hpp"
#include "engine/cluster/traced_transport.hpp"
#include "engine/debug/deterministic_scheduler.hpp"
#include "engine/device/device_set.hpp"
#include "engine/trace/tracer.hpp"

#include <fmt/core.h>

#include <cstdio>

namespace quiesce::detail {

/// What the runtime may use, once the ranks on this machine have shared it out.
struct core::resources {
  explicit resources(const options& given)
      : config(resolve(given)), choice(choose_or_postpone(config.devices, config.devices_setting)) {
    if (const auto& connect = internals::state(given.cluster)) network = connect();
    // The ranks on a machine share its GPUs out together.
    if (network && choice.postponed) choice = choose_devices(std::nullopt, config.devices_setting);
    const node_share share = network ? share_node(*network, choice, config.devices.has_value())
                                     : node_share{usable_cores(), {}, 1};
    if (config.threads == 0) config.threads = share.cores;
    if (network) budget = config.receive_memory.value_or(default_receive_memory(share.ranks));
  }

  settings config;
  device_choice choice;
  std::unique_ptr<transport> network;
  std::size_t budget = 0;
};

core::core(const options& given, location where) : core(resources(given), where) {}

core::core(resources found, location where)
    : config(std::move(found.config)), made_at{lasting_text(where.file), where.line},
      plugin(plugin_holding(where.file)),
      trace(found.network ? trace_cluster(found.network, config.trace, config.trace_setting, where)
            : config.trace.empty() ? nullptr
                                   : tracer::open(config.trace, config.trace_setting, where)),
      profiled(profiler_attached()),
      tasks(handle<ledger>::adopt(new ledger(*this, runtime_ledger, "all the runtime's tasks"))),
      pressure(config.backlog),
      workers(*this, config.threads + (config.schedule ? sequencer::extra_cores : 0)) {
  if (trace) trace->note_threads(config.threads);
  device_list.open(std::move(found.choice));
  find_blas();
  if (config.schedule) sequencer = std::make_unique<detail::sequencer>(*this, *config.schedule);
  if (found.network) {
    errors.serve_cluster();
    cluster = std::make_unique<cluster_context>(*this, std::move(found.network), found.budget);
    cluster->start();
  }
}

int core::rank() const noexcept { return cluster ? cluster->rank : 0; }
int core::ranks() const noexcept { return cluster ? cluster->ranks : 1; }

bool core::is_elsewhere(const datum& whole) const noexcept {
  return whole.rank != no_rank && whole.rank != rank();
}

core::~core() { sequencer.reset(); }

void retain(core* object) noexcept { ++object->references; }

void release(core* object) noexcept {
  if (!object->forked() && --object->references == 0) delete object;
}

std::uint64_t core::backlog() const noexcept {
  const std::uint64_t retired = workers.retired();
  return std::max(submitted.load(), retired) - retired;
}

bool core::idle() const {
  return !(sequencer && sequencer->holds_any()) && !workers.has_work() &&
         workers.busy_threads() == 0 && (!devices || devices->idle());
}

void core::report(std::string_view text) const noexcept {
  try {
    if (config.report && !lost_its_plugin) return config.report(text);
  } catch (...) {
    std::fputs("quiesce: the sink for reports threw, so this one comes here.\n", stderr);
  }
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void core::close(bool close_devices, bool keep_data) noexcept {
  const std::lock_guard lock(closing_);
  device_list.close();
  if (close_devices && devices) devices->stop(keep_data);
  write_out();
}

void core::write_out() noexcept {
  if (const std::string text = errors.take_unseen(); !text.empty()) report(text);
  if (const std::string problem = trace ? trace->flush() : ""; !problem.empty()) {
    report(fmt::format("quiesce: {}\n", problem));
  }
}

void core::add_holding(node& subject) {
  const std::lock_guard lock(activity_mutex_);
  holdings_.emplace(&subject, coarse_now());
}

void core::remove_holding(node& subject) noexcept {
  const std::lock_guard lock(activity_mutex_);
  holdings_.erase(&subject);
}

std::vector<activity> core::activities() const {
  std::vector<activity> all;
  if (devices) devices->list_running(all);
  if (cluster) cluster->progress.list_waits(all);
  const std::lock_guard lock(activity_mutex_);
  for (const auto& [subject, since] : holdings_) {
    all.push_back({handle<node>::share(subject), since, {}});
  }
  for (thread_state* const employee : employees_) {
    const std::lock_guard frames(employee->frames_lock);
    for (const frame* each = employee->frames.load(std::memory_order_acquire); each;
         each = each->outer) {
      const auto same = [each](const activity& known) { return known.subject.get() == each->task; };
      if (each->task->offered && std::ranges::any_of(all, same)) continue; // Its device lists it.
      all.push_back({handle<node>::share(each->task), each->since, "the CPU"});
    }
  }
  return all;
}

std::vector<handle<node>> core::host_views() const {
  std::vector<handle<node>> views;
  const std::lock_guard lock(activity_mutex_);
  for (const auto& [subject, since] : holdings_) {
    if (subject->kind == node_kind::view) views.push_back(handle<node>::share(subject));
  }
  return views;
}

employment::employment(core& employer, role& duty) {
  this_thread.employer = &employer;
  this_thread.duty = &duty;
  const std::lock_guard lock(employer.activity_mutex_);
  employer.employees_.insert(&this_thread);
}

employment::~employment() {
  core& employer = *this_thread.employer;
  this_thread.duty = nullptr;
  const std::lock_guard lock(employer.activity_mutex_);
  employer.employees_.erase(&this_thread);
}

} // namespace quiesce::detail
