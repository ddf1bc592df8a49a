#include "frontends/sycl/opencl/commands.hpp"

#include "frontends/sycl/cleanup.hpp"
#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/gpu_groups.hpp"
#include "frontends/sycl/opencl/launch.hpp"
#include "frontends/sycl/opencl/transfers.hpp"
#include "frontends/sycl/stream.hpp"

#include <fmt/format.h>

namespace sycl::detail::opencl {
namespace {

using quiesce::opencl::arguments;

class native_command_handles final : public opencl_handles {
public:
  /// `on_host` is in the order of `buffers`.
  native_command_handles(quiesce::opencl::context& device, const arguments* buffers,
                         std::span<const std::span<const std::byte>> on_host) noexcept
      : device_(device), buffers_(buffers), on_host_(on_host) {}

  cl_command_queue queue() override { return device_.queue(); }
  cl_context context() override { return device_.native_context(); }
  cl_device_id device() const noexcept override { return device_.native_device(); }

  cl_mem buffer(std::span<const std::byte> wanted) override {
    const auto found = std::ranges::find_if(on_host_, [&](std::span<const std::byte> each) {
      return each.data() == wanted.data() && each.size() >= wanted.size();
    });
    if (found == on_host_.end())
      fail(errc::invalid, "an OpenCL command was given an accessor of another command group");
    const auto whole =
        buffers_->array<const std::byte>(static_cast<std::size_t>(found - on_host_.begin()));
    if (whole.offset() == 0) return whole.buffer();
    const cl_buffer_region part{whole.offset(), whole.size()};
    cl_int result = CL_SUCCESS;
    unique_buffer made(more_api().clCreateSubBuffer(whole.buffer(), 0, CL_BUFFER_CREATE_TYPE_REGION,
                                                    &part, &result));
    check(result, "making a sub-buffer, whose start has to be aligned to mem_base_addr_align");
    return parts_.emplace_back(std::move(made)).get();
  }

private:
  quiesce::opencl::context& device_;
  const arguments* buffers_;
  std::span<const std::span<const std::byte>> on_host_;
  std::vector<unique_buffer> parts_;
};

/// Any command. The runtime destroys it after the device's work and the command's predecessors, and
/// before its event ends: the moment to print its text and to read its times.
class any_command final : public opencl_command {
public:
  any_command(command_group& group, const hardware& device,
              std::unique_ptr<device_clock::stopwatch> watch)
      : device_(device), kind_(group.kind), name_(group.name), where_(group.where),
        launch_(is_kernel(group) ? std::optional(kernel_launch(group, group.body.work(), device))
                                 : std::nullopt),
        relocations_(detach_all(group, group.body.work())), body_(std::move(group.body)),
        constants_(std::move(group.constants)), logs_(std::move(group.logs)),
        watch_(std::move(watch)) {
    if (kind_ == command_kind::native) {
      for (const requirement& each : group.requirements) on_host_.push_back(each.target->memory());
    }
    if (!launch_ || launch_->buffer_count() == 0) return;
    for (const relocation& each : relocations_) {
      if (std::ranges::count(passed_, each.requirement) == 0) passed_.push_back(each.requirement);
    }
    if (passed_.size() > launch_->buffer_count()) {
      group.refuse(errc::kernel_argument,
                   fmt::format("has a kernel ({}) that uses {} buffers, and the most on an OpenCL "
                               "device is {}",
                               name_, passed_.size(), spirv::most_buffers));
    }
  }
  any_command(const any_command&) = delete;
  ~any_command() override {
    for (const auto& log : logs_) print_log(*log, where_);
  }

  void enqueue(quiesce::opencl::context& device, const arguments& buffers,
               async_errors& errors) override {
    run(device, &buffers, errors);
  }
  /// `buffers` is null if it has no requirements.
  void run(quiesce::opencl::context& device, const arguments* buffers, async_errors& errors) {
    if (watch_) watch_->start(device.queue());
    const running_command running(&errors);
    if (launch_) {
      enqueue_kernel(*launch_, device, buffers, errors);
    } else if (kind_ == command_kind::native) {
      native_command_handles handles(device, buffers, on_host_);
      body_({nullptr, 0, false, nullptr, &handles});
    } else {
      enqueue_transfer(device.queue(), buffers);
    }
    if (watch_) watch_->stop(device.queue());
  }

private:
  device_bytes place_of(const relocation& pointer, const arguments* buffers) {
    std::size_t offset = 0;
    std::memcpy(&offset, &body_.bytes()[pointer.at], sizeof(offset));
    const auto whole = buffers->array<const std::byte>(pointer.requirement);
    return {whole.buffer(), whole.offset() + offset, nullptr};
  }

  void enqueue_kernel(const kernel_launch& launch, quiesce::opencl::context& device,
                      const arguments* buffers, async_errors& errors) {
    std::vector<std::byte> command(body_.bytes().begin(), body_.bytes().end());
    std::vector<cl_mem> passed(passed_.size());
    for (const relocation& each : passed_.empty() ? std::span<relocation>() : relocations_) {
      const auto number =
          static_cast<std::size_t>(std::ranges::find(passed_, each.requirement) - passed_.begin());
      const device_bytes place = place_of(each, buffers);
      passed[number] = place.buffer;
      const std::uint64_t held = ((number + 1) << spirv::offset_bits) | place.offset;
      std::memcpy(&command[each.at], &held, sizeof(held));
    }
    const auto report = [this, &errors](const char* reason) {
      const std::string text =
          fmt::format("an item of the kernel ({}) submitted at {} has stopped: {}", name_,
                      describe(where_), reason);
      // The program may never ask for its errors, and the kernel's results are incomplete.
      fmt::print(stderr, "quiesce: {}\n", text);
      errors.add(std::make_exception_ptr(exception(errc::kernel, text)), where_);
    };
    launch.enqueue(device, {command, passed, constants_.get(), report});
  }

  void enqueue_transfer(cl_command_queue queue, const arguments* buffers) {
    const gpu_work work = body_.work();
    if (!work.to || (work.from ? work.from : work.to)->size() == 0) return;
    const auto side = [&](const byte_block& block, std::size_t number) {
      return block.in_buffer ? place_of(relocations_.at(number), buffers)
                             : device_bytes{nullptr, 0, block.first};
    };
    if (work.from) {
      enqueue_copy(device_, queue, side(*work.to, 0), side(*work.from, 1), work.from->size());
    } else if (work.pattern) {
      enqueue_fill(device_, queue, side(*work.to, 0), work.to->size(),
                   {static_cast<const std::byte*>(work.pattern), work.pattern_bytes});
    }
  }

  const hardware& device_;
  const command_kind kind_;
  const std::string_view name_;
  const location where_;
  const std::optional<kernel_launch> launch_;
  std::vector<relocation> relocations_;
  command_body body_;
  const std::unique_ptr<constant_table> constants_;
  const std::vector<std::shared_ptr<text_log>> logs_;
  const std::unique_ptr<device_clock::stopwatch> watch_;
  /// The requirement behind each of a kernel's parameters for buffers.
  std::vector<std::uint16_t> passed_;
  /// Of a native command's requirements.
  std::vector<std::span<const std::byte>> on_host_;
};

void check_blocks(const command_group& group, const hardware& device) {
  for (const requirement& each : group.requirements) {
    if (const std::size_t bytes = each.target->memory().size(); bytes > device.info.largest_block) {
      group.refuse(errc::memory_allocation,
                   fmt::format("has a buffer of {} bytes, and the largest that {} takes has {}",
                               bytes, device.place.name, device.info.largest_block));
    }
  }
}

} // namespace

quiesce::event submit_command(command_group& group, const hardware& device, std::size_t usm_bytes,
                              std::unique_ptr<device_clock::stopwatch> watch) {
  check_blocks(group, device);
  const bool awaits_frees = has_to_await_frees(group, device.place, usm_bytes);
  const double size = size_of(group.body.work());
  // Destroying such a command runs none of the program's code.
  const bool is_brief = group.kind != command_kind::native && group.body.is_trivial() && !watch &&
                        !group.constants && group.logs.empty();
  auto body = [command = std::make_unique<any_command>(group, device, std::move(watch)),
               errors = group.queue.errors.get(), where = group.where]<class Storage>(
                  quiesce::opencl::context& on, const Storage& storage) {
    try {
      if constexpr (std::is_same_v<Storage, arguments>) {
        command->run(on, &storage, *errors);
      } else {
        command->run(on, nullptr, *errors);
      }
    } catch (...) {
      keep_error(*errors, where);
    }
  };
  return submit_as_task(group, [&](auto& task) {
    if (awaits_frees) task.after(cleanup_group().finished());
    if (is_brief) task.brief();
    return task.on(device.place).flops(size).opencl(std::move(body)).submit(group.where);
  });
}

std::unique_ptr<opencl_command> prepare_command(command_group& group, const hardware& device) {
  if (!group.logs.empty())
    group.refuse(errc::invalid, "has a stream, which a command of a graph on a device cannot");
  check_blocks(group, device);
  check_buffers(group, device.place);
  return std::make_unique<any_command>(group, device, nullptr);
}

} // namespace sycl::detail::opencl
