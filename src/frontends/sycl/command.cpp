// Checks a command group, and submits it as one task.
#include "frontends/sycl/buffer_mutexes.hpp"
#include "frontends/sycl/command_record.hpp"
#include "frontends/sycl/command_task.hpp"
#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/gpu_device.hpp"
#include "frontends/sycl/graph_commands.hpp"
#include "frontends/sycl/placeholders.hpp"
#include "frontends/sycl/plug_ins.hpp"

#include <fmt/format.h>

namespace sycl {

namespace detail {
namespace {

/// The closure of a command's task. Its errors are asynchronous ones, and so fail no task.
struct command {
  command_body body;
  std::unique_ptr<constant_table> constants;
  std::size_t local_bytes;
  bool has_streams;
  async_errors* errors;
  std::shared_ptr<command_record> record;
  location where;
  std::shared_ptr<const buffer_mutexes> mutexes;

  void operator()(auto&&... /*storage*/) { run_with(nullptr); }
  void run_with(host_task_handles* native, opencl_queue* opencl = nullptr) {
    mutexes ? mutexes->hold_during([&] { run(native, opencl); }, where) : run(native, opencl);
  }
  void run(host_task_handles* native, opencl_queue* opencl) {
    if (record) record->started = record->timed ? nanoseconds_now() : 1;
    if (opencl) {
      opencl->run_host_task([&](opencl_handles& handles) { call(nullptr, &handles); }, where);
    } else {
      call(native, nullptr);
    }
    if (native) native->finish(where);
    if (has_streams) {
      flush_item_text();
      std::fflush(stdout);
    }
    if (record && record->timed) record->ended = nanoseconds_now();
  }
  void call(host_task_handles* native, opencl_handles* opencl) try {
    const running_command running(errors);
    body({constants.get(), local_bytes, has_streams, native, opencl});
  } catch (...) {
    errors->add(std::current_exception(), where);
  }
};

struct opencl_host_task {
  command plain;
  std::shared_ptr<opencl_queue> queue;

  void operator()(auto&&... /*storage*/) { plain.run_with(nullptr, queue.get()); }
};

struct gpu_host_task {
  command plain;
  std::shared_ptr<native_stream> stream;

  void operator()(auto&&... /*storage*/) {
    host_task_handles handles(*stream);
    plain.run_with(&handles);
  }
};

quiesce::event submit_to_cpu(command_group& group, const std::shared_ptr<command_record>& record) {
  const std::shared_ptr<const buffer_mutexes> mutexes = buffer_mutexes::of(group);
  const auto closure = [&] {
    return command{std::move(group.body),
                   std::move(group.constants),
                   group.local_bytes,
                   group.has_streams,
                   group.queue.errors.get(),
                   record,
                   group.where,
                   mutexes};
  };
  const auto finish = [&](auto& task) {
    if (group.queue.opencl && group.kind == command_kind::host_task)
      return task.run(opencl_host_task{closure(), group.queue.opencl}, group.where);
    return group.queue.native && group.kind == command_kind::host_task
               ? task.run(gpu_host_task{closure(), group.queue.native}, group.where)
               : task.run(closure(), group.where);
  };
  return submit_as_task(group, finish, mutexes ? &mutexes->commute_token : nullptr);
}

} // namespace

command_group& group_of(handler& of) noexcept { return internals::state(of); }

void command_group::refuse(errc code, std::string_view reason) const {
  throw exception(queue.owner, code,
                  fmt::format("the command group at {} {}", describe(where), reason));
}

void* command_group::require(const std::shared_ptr<buffer_state>& target, use_kind how) {
  void* const memory = target->open_for(how);
  requirements.reserve(4);
  requirements.push_back({target, how});
  return memory;
}

void command_group::require_placeholder(accessor_mark mark, std::uint64_t buffer, use_kind how) {
  if (std::ranges::count(placeholders, mark.serial) > 0) return;
  const std::shared_ptr<buffer_state> target = find_buffer(buffer);
  if (!target) refuse(errc::invalid, "requires an accessor whose buffer has been destroyed");
  require(target, how);
  placeholders.push_back(mark.serial);
}

std::size_t command_group::reserve_local(std::size_t bytes, std::size_t alignment) {
  if (const std::size_t most = queue.gpu ? max_gpu_local_alignment : max_local_alignment;
      alignment > most) {
    refuse(errc::memory_allocation,
           fmt::format("has a local accessor whose elements are aligned to {} bytes, and the "
                       "device aligns local memory to at most {}",
                       alignment, most));
  }
  alignment = std::max(alignment, local_alignment);
  const std::size_t offset = (local_bytes + alignment - 1) / alignment * alignment;
  if (bytes > max_local_bytes || offset > max_local_bytes - bytes) {
    refuse(
        errc::memory_allocation,
        fmt::format("needs more local memory than the {} bytes of a work-group", max_local_bytes));
  }
  has_local_accessors = true;
  local_bytes = offset + bytes;
  return offset;
}

void command_group::check_shape(std::span<const std::size_t> global,
                                std::span<const std::size_t> local) const {
  if (std::ranges::count(global, 0) > 0) return;
  std::size_t items = 1;
  for (const std::size_t each : global) {
    if (__builtin_mul_overflow(items, each, &items))
      refuse(errc::nd_range, "has more work-items than a size_t can count");
  }
  std::size_t group_size = 1;
  for (std::size_t d = 0; d < local.size(); ++d) {
    if (local[d] == 0 || global[d] % local[d] != 0) {
      refuse(errc::nd_range,
             fmt::format("has a global range of {} in dimension {}, which its local range of {} "
                         "does not divide",
                         global[d], d, local[d]));
    }
    group_size *= local[d];
  }
  if (group_size > max_group_size) {
    refuse(errc::nd_range, fmt::format("has work-groups of {} items, and the most is {}",
                                       group_size, max_group_size));
  }
}

void command_group::check_captures() {
  const bool stray_locals = has_local_accessors && kind != command_kind::group_kernel;
  if (kind == command_kind::memory || (!stray_locals && !has_placeholders)) return;
  for_each_mark(body.bytes(), [&](std::size_t /*at*/, accessor_mark mark) {
    if (stray_locals && mark.is(accessor_mark::local)) {
      refuse(errc::kernel_argument,
             "uses a local accessor, which only an nd_range or hierarchical kernel can");
    }
    if (mark.is(accessor_mark::placeholder) && std::ranges::count(placeholders, mark.serial) == 0) {
      refuse(errc::kernel_argument,
             "uses a placeholder accessor that it has not passed to handler::require");
    }
  });
}

event command_group::submit() {
  check_captures();
  if (queue.runtime.is_recording())
    refuse(errc::invalid, "is submitted inside quiesce::runtime::record; use a command_graph");
  if (queue.recording || !after.empty()) {
    if (std::optional<event> recorded = try_to_record(*this)) return *recorded;
  }
  const bool timed = queue.properties.has(property_kind::enable_profiling);
  std::shared_ptr<command_record> record;
  if (timed || !after.empty() || kind == command_kind::host_task)
    record = std::make_shared<command_record>(after, *queue.errors, timed);
  std::optional<command_footprint> footprint;
  if (queue.users->is_listing()) footprint = command_footprint::of(*this);

  CUstream_st* const exposed = queue.exposed_stream();
  if (exposed && translated([&] { return queue.gpu->driver().is_captured(exposed); })) {
    refuse(errc::invalid, "is submitted while a CUDA graph is being captured on its queue's native "
                          "stream; record it in a command_graph instead");
  }
  const bool is_barrier = kind == command_kind::barrier;
  opencl_queue* const own_queue = queue.exposed_opencl_queue();
  // That queue waits for the command that is running, which may wait for this one.
  if (own_queue && !running_command::is_of(*queue.errors)) {
    after.push_back(internals::make<event>(
        event_state{next_serial(),
                    translated([&] { return own_queue->work_before(is_barrier, where); }),
                    {},
                    {}}));
  }
  const bool on_gpu = queue.gpu && !graph && queue.gpu->takes(*this);
  quiesce::event task = translated([&] {
    if (on_gpu) return queue.gpu->submit(*this, record);
    if (exposed) submit_marker(queue, where);
    return graph ? submit_graph(*this, record) : submit_to_cpu(*this, record);
  });
  // Another thread may have asked for that queue meanwhile.
  if (opencl_queue* const now = queue.exposed_opencl_queue())
    translated([&] { now->stand_in_for(task, is_barrier, where); });
  if (footprint) queue.users->add(task, *footprint);
  if (queue.gpu && !requirements.empty()) queue.errors->watch(task, where);
  keep_submitter_loaded(queue.runtime, task, where);
  // Another thread may have asked for the stream meanwhile.
  if (queue.exposed_stream()) {
    translated(
        [&] { catch_up(queue, on_gpu && exposed ? task : submit_marker(queue, where), where); });
  }
  return internals::make<event>(
      event_state{next_serial(), std::move(task), queue.errors, std::move(record)});
}

} // namespace detail

backend handler::own_backend() const noexcept { return state_.queue.target.get_backend(); }

void handler::check_own(const kernel& own) const {
  if (!opencl_kernel_of(own)) {
    state_.refuse(
        errc::feature_not_supported,
        "launches a sycl::kernel that is not from make_kernel; pass its function instead");
  }
  if (own.get_context().get_platform() != state_.queue.target.get_platform())
    state_.refuse(errc::invalid, "launches an OpenCL kernel of another device than its queue's");
}

void handler::check_block(const detail::byte_block& block) const {
  if (!block.first && block.size() > 0)
    state_.refuse(errc::invalid, "copies or fills memory at a null pointer");
}

void handler::update_host_memory(const void* address) {
  std::function<void()> update = [] {};
  for (const detail::requirement& each : state_.requirements) {
    if (!each.target->has_address(address)) continue;
    if (std::function<void()> needed = each.target->host_update()) update = std::move(needed);
  }
  act<detail::host_command<std::function<void()>>>(kind::memory, "update_host", std::move(update),
                                                   own_backend());
}

void handler::use_kernel_bundle(const kernel_bundle<bundle_state::executable>& bundle) {
  if (bundle.get_context() != state_.queue.owner)
    state_.refuse(errc::invalid, "uses a kernel bundle of another context than its queue's");
  if (state_.constants)
    state_.refuse(errc::invalid, "has set constants of its own, and so cannot use a kernel bundle");
  bundle_ = detail::internals::state(bundle);
}

void handler::check_bundle_has(const detail::kernel_record& kernel) const {
  using detail::internals;
  if (!internals::make<kernel_bundle<bundle_state::executable>>(bundle_).has_kernel(
          internals::make<kernel_id>(&kernel))) {
    state_.refuse(errc::kernel_not_supported, "runs a kernel that is not in its kernel bundle");
  }
}

} // namespace sycl
