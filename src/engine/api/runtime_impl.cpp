#include "engine/api/runtime_impl.hpp"

#include "base/host/cpu_count.hpp"
#include "base/text/bytes.hpp"
#include "base/threads/blas_threads.hpp"
#include "engine/api/backends.hpp"
#include "engine/api/process.hpp"
#include "engine/api/settings.hpp"
#include "engine/cluster/node_share.hpp"
#include "engine/cluster/traced_transport.hpp"
#include "engine/interfaces/builtin_backends.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

/// Under a cap on host memory, it is a part of that.
std::size_t receive_memory_for(const settings& config, std::size_t ranks_on_machine) {
  const std::size_t cap = config.host_memory.value_or(SIZE_MAX);
  if (!config.receive_memory) return std::min(default_receive_memory(ranks_on_machine), cap / 4);
  if (*config.receive_memory < cap) return *config.receive_memory;
  throw usage_error(fmt::format(
      "QUIESCE_RECEIVE_MEMORY, {}, is a part of QUIESCE_HOST_MEMORY, {}, and so must be less",
      describe_bytes(*config.receive_memory), describe_bytes(cap)));
}

} // namespace

/// What the runtime may use, once the ranks on this machine have shared it out.
struct runtime_impl::resources {
  resources(const options& given, location where) : setup{resolve(given), where} {
    settings& config = setup.config;
    choice = choose_or_postpone(backend_families(), config.devices, config.devices_setting);
    const auto& connect = internals::state(given.cluster);
    if (connect) network = connect();
    // The ranks on a machine share its GPUs out together, even if each has a runtime to itself.
    const bool shares_node =
        network || (connect && host::job_on_this_node().value_or(host::job_on_node{}).ranks > 1);
    if (shares_node && choice.postponed)
      choice = choose_devices(backend_families(), std::nullopt, config.devices_setting);
    const node_share share = shares_node
                                 ? share_node(network.get(), choice, config.devices.has_value())
                                 : node_share{usable_cores(), {}, 1};
    if (config.threads == 0) config.threads = share.cores;
    worker_slots = config.threads + (config.schedule ? deterministic_scheduler::extra_cores : 0);
    setup.has_devices = choice.postponed || !choice.devices.empty();
    setup.profiler = cuda_profiler();
    if (!config.spill.empty())
      config.host_memory =
          cap_with_spill(config.host_memory, share.ranks, static_cast<std::size_t>(config.threads));
    if (network) {
      config.receive_memory = receive_memory_for(config, share.ranks);
      setup.in_cluster = true;
      setup.rank = network->rank();
      setup.ranks = network->ranks();
      setup.trace = trace_cluster(network, config.trace, config.trace_setting, where);
    } else if (!config.trace.empty()) {
      setup.trace = tracer::open(config.trace, config.trace_setting, where);
    }
    find_later = {backend_families, watch_exit_before_drivers};
  }

  context_setup setup;
  int worker_slots = 0;
  device_choice choice;
  device_catalog::search find_later;
  std::unique_ptr<transport> network;
};

runtime_impl::runtime_impl(const options& given, location where)
    : runtime_impl(resources(given, where)) {}

runtime_impl::runtime_impl(resources found)
    : local_runtime(std::move(found.setup), found.worker_slots, std::move(found.choice),
                    found.find_later) {
  if (trace) trace->note_threads(config.threads);
  find_blas();
  if (config.schedule) {
    std::vector<progress_source*> movers{devices.get(), pager.get()};
    std::erase(movers, nullptr);
    deterministic = std::make_unique<deterministic_scheduler>(*this, workers, std::move(movers),
                                                              *config.schedule);
    add_progress_source(*deterministic);
  }
  add_progress_source(segments);
  add_progress_source(run_ahead);
  if (pager) add_progress_source(*pager);
  add_progress_source(workers);
  if (devices) add_progress_source(*devices);
  if (found.network) {
    cluster =
        std::make_unique<cluster_context>(*this, std::move(found.network), *config.receive_memory);
    add_progress_source(cluster->progress);
    add_progress_source(cluster->progress.steps);
    workers.poll_when_idle(cluster->progress);
    cluster->start();
  }
}

void runtime_impl::close(bool close_devices, bool keep_data) noexcept {
  const std::lock_guard lock(closing_);
  device_list.close();
  if (close_devices && devices) devices->stop(keep_data);
  write_out();
}

void runtime_impl::write_out() noexcept {
  if (const std::string text = errors.take_unseen(); !text.empty()) report(text);
  if (const std::string problem = trace ? trace->flush() : ""; !problem.empty()) {
    report(fmt::format("quiesce: {}\n", problem));
  }
}

} // namespace quiesce::detail
