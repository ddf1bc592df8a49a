#include "frontends/sycl/graph/graph_command.hpp"

#include "frontends/sycl/buffer.hpp"
#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/gpu_groups.hpp"
#include "frontends/sycl/stream.hpp"

#include <quiesce/error.hpp>

namespace sycl::detail {

graph_command::graph_command(command_group& group)
    : name(group.name.empty() ? "empty node" : group.name), where(group.where),
      gpu_(group.queue.gpu && group.queue.gpu->takes(group) ? group.queue.gpu : nullptr),
      local_bytes_(group.local_bytes), has_streams_(group.has_streams) {
  for (const auto& [target, how] : group.requirements) {
    if (target->properties.mutex)
      group.refuse(errc::invalid,
                   "uses a buffer with use_mutex, which a command of a graph cannot");
    buffers_.emplace_back(target->data(), how);
  }
  if (gpu_) {
    on_gpu_ = translated([&] { return gpu_->prepare(group); });
  } else {
    body_.emplace(std::move(group.body));
    constants_ = std::move(group.constants);
  }
}

void graph_command::run_on_cpu(const async_errors* queue) {
  const running_command running(queue);
  if (body_) (*body_)({constants_.get(), local_bytes_, has_streams_});
  if (!has_streams_) return;
  flush_item_text();
  std::fflush(stdout);
}

quiesce::event graph_command::submit(const quiesce::data<char>& order,
                                     std::span<const quiesce::event> after,
                                     const error_route& errors) {
  quiesce::access_list all;
  for (const auto& [target, how] : buffers_) {
    how == use_kind::read     ? all.push_back(quiesce::read(target))
    : how == use_kind::update ? all.push_back(quiesce::update(target))
                              : all.push_back(quiesce::write(target));
  }
  all.push_back(quiesce::read(order));
  auto task = quiesce::default_runtime().task(std::move(all));
  task.name(name).always().unnested().after(after);
  // What a body throws is an asynchronous error, and fails no task.
  const auto on_cpu = [self = shared_from_this(), errors](quiesce::arguments /*buffers*/) {
    try {
      self->run_on_cpu(*errors);
    } catch (...) {
      (*errors)->add(std::current_exception(), self->where);
    }
  };
  if (!gpu_) return task.run(on_cpu, where);
  if (!gpu_->is_cuda()) {
    const auto on_device = [self = shared_from_this(), errors](quiesce::opencl::context& device,
                                                               quiesce::opencl::arguments buffers) {
      auto* const command = static_cast<opencl_command*>(self->on_gpu_.get());
      try {
        if (command) command->enqueue(device, buffers, **errors);
      } catch (...) {
        keep_error(**errors, self->where);
      }
    };
    return task.on(gpu_->place()).opencl(on_device).submit(where);
  }
  const auto on_gpu = [self = shared_from_this(), errors](quiesce::cuda::context& gpu,
                                                          quiesce::cuda::arguments buffers) {
    try {
      auto* const command = static_cast<cuda_command*>(self->on_gpu_.get());
      if (command) translated([&] { command->enqueue(gpu, buffers); });
    } catch (...) {
      // A capture that fails is given up, and the command then runs by itself.
      if (gpu.is_capturing()) throw;
      (*errors)->add(std::current_exception(), self->where);
    }
  };
  if (!on_gpu_ || on_gpu_->is_repeatable) task.repeatable();
  return task.on(gpu_->place()).flops(on_gpu_ ? on_gpu_->size : 0).cuda(on_gpu).submit(where);
}

} // namespace sycl::detail
