#include "frontends/sycl/gpu/commands.hpp"

#include "frontends/sycl/cleanup.hpp"
#include "frontends/sycl/command_task.hpp"
#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/gpu/kernels.hpp"
#include "frontends/sycl/gpu/transfers.hpp"
#include "frontends/sycl/gpu_groups.hpp"
#include "frontends/sycl/stream.hpp"

#include <sycl/detail/queue/interop.hpp>

#include <quiesce/cuda_stream.hpp>

namespace sycl::detail {
namespace {

template <class Storage>
std::byte* address_on_gpu(const Storage& storage, std::size_t requirement) {
  if constexpr (std::is_same_v<Storage, cuda::arguments>) {
    return const_cast<std::byte*>(storage.template array<const std::byte>(requirement).data());
  } else {
    return nullptr; // There are no requirements.
  }
}

void attach(std::byte* image, std::span<const relocation> all, const auto& storage) {
  for (const auto [at, requirement] : all) {
    std::ptrdiff_t offset = 0;
    std::memcpy(&offset, image + at, sizeof(offset));
    const std::byte* const pointer = address_on_gpu(storage, requirement) + offset;
    std::memcpy(image + at, static_cast<const void*>(&pointer), sizeof(pointer));
  }
}

/// The closure of the usual kernel. It has nothing to destroy, so no worker has to see it.
struct plain_kernel {
  static constexpr std::size_t most_bytes = command_body::inline_bytes;
  struct relocation_list {
    std::array<relocation, most_bytes / sizeof(accessor_mark)> items;
    std::size_t size = 0;

    void push_back(relocation one) { items.at(size++) = one; }
  };

  kernel_launch launch;
  async_errors* errors;
  location where;
  relocation_list relocations;
  std::array<std::byte, most_bytes> image;

  void operator()(cuda::context& gpu, const auto& storage) try {
    attach(image.data(), std::span(relocations.items).first(relocations.size), storage);
    launch.enqueue(gpu, image.data(), nullptr);
  } catch (...) {
    keep_error(*errors, where);
  }
};
static_assert(std::is_trivially_destructible_v<plain_kernel>);

class native_command_handles final : public native_handles {
public:
  native_command_handles(cuda::context& gpu, const std::vector<native_buffer>& all) noexcept
      : gpu_(gpu), buffers_(all) {}

  CUstream stream() override { return gpu_.stream(); }
  CUcontext context() override { return cuda::primary_context(ordinal()); }
  int ordinal() const noexcept override { return gpu_.ordinal(); }
  const std::vector<native_buffer>* buffers() const noexcept override { return &buffers_; }

private:
  cuda::context& gpu_;
  const std::vector<native_buffer>& buffers_;
};

/// The closure of any command. The runtime destroys it after the GPU's work and the command's
/// predecessors, and before its event ends: the moment to print its text and to read its times.
class any_command {
public:
  any_command(command_group& group, std::optional<kernel_launch> launch,
              std::vector<relocation> relocations, std::unique_ptr<gpu_clock::stopwatch> watch)
      : kind_(group.kind), body_(std::move(group.body)), launch_(launch),
        relocations_(std::move(relocations)), constants_(std::move(group.constants)),
        logs_(std::move(group.logs)), watch_(std::move(watch)), errors_(group.queue.errors.get()),
        where_(group.where) {
    if (kind_ != command_kind::native) return;
    for (const requirement& each : group.requirements)
      buffers_.push_back({each.target->memory(), nullptr});
  }
  any_command(any_command&&) = default;
  ~any_command() {
    for (const auto& log : logs_) print_log(*log, where_);
  }

  void operator()(cuda::context& gpu, const auto& storage) try { run(gpu, storage); } catch (...) {
    keep_error(*errors_, where_);
  }

  /// Before `run`, if that is not its first.
  void restore(std::span<const std::byte> original) noexcept {
    for (const relocation& each : relocations_)
      std::memcpy(&body_.bytes()[each.at], &original[each.at], sizeof(void*));
  }
  void run(cuda::context& gpu, const auto& storage) {
    attach(body_.bytes().data(), relocations_, storage);
    for (std::size_t i = 0; i < buffers_.size(); ++i)
      buffers_[i].on_gpu = address_on_gpu(storage, i);
    if (watch_) watch_->start(gpu.stream());
    const running_command running(errors_);
    enqueue(gpu);
    if (watch_) watch_->stop(gpu.stream());
  }

private:
  void enqueue(cuda::context& gpu) {
    if (launch_) return launch_->enqueue(gpu, body_.bytes().data(), constants_.get());
    if (kind_ == command_kind::native) {
      native_command_handles handles(gpu, buffers_);
      return body_({nullptr, 0, false, &handles});
    }
    const gpu_work work = body_.work();
    if (work.from) {
      enqueue_copy(*work.to, *work.from, gpu);
    } else if (work.pattern) {
      enqueue_fill(*work.to, {static_cast<const std::byte*>(work.pattern), work.pattern_bytes},
                   gpu);
    } else if (work.to) {
      enqueue_prefetch(*work.to, gpu);
    }
  }

  command_kind kind_;
  command_body body_;
  std::optional<kernel_launch> launch_;
  std::vector<relocation> relocations_;
  std::vector<native_buffer> buffers_;
  std::unique_ptr<constant_table> constants_;
  std::vector<std::shared_ptr<text_log>> logs_;
  std::unique_ptr<gpu_clock::stopwatch> watch_;
  async_errors* errors_;
  location where_;
};

class repeated_command final : public cuda_command {
public:
  repeated_command(command_group& group, std::optional<kernel_launch> launch,
                   std::vector<relocation> relocations)
      : original_(group.body.bytes().begin(), group.body.bytes().end()),
        command_(group, launch, std::move(relocations), nullptr) {}

  void enqueue(cuda::context& gpu, const cuda::arguments& buffers) override {
    command_.restore(original_);
    command_.run(gpu, buffers);
  }

private:
  const std::vector<std::byte> original_;
  any_command command_;
};

/// Specialization constants and wide patterns are sent from memory that does not last.
bool is_repeatable(const command_group& group, const gpu_work& work) noexcept {
  if (group.constants || group.kind == command_kind::native || group.kind == command_kind::prefetch)
    return false;
  return !work.pattern || fills_by_words(*work.to, {static_cast<const std::byte*>(work.pattern),
                                                    work.pattern_bytes});
}

} // namespace

quiesce::event submit_to_gpu(command_group& group, const quiesce::device& place,
                             std::size_t usm_bytes, std::unique_ptr<gpu_clock::stopwatch> watch) {
  const bool awaits_frees = has_to_await_frees(group, place, usm_bytes);
  const gpu_work work = group.body.work();
  // Such a closure runs none of the program's code, also when it is destroyed.
  const bool is_brief = group.kind != command_kind::native && group.body.is_trivial() && !watch &&
                        !group.constants && group.logs.empty();
  CUstream exposed = group.queue.exposed_stream();
  const auto submit = [&, size = size_of(work)]<class Closure>(Closure closure) {
    return submit_as_task(group, [&](auto& task) {
      if (awaits_frees) task.after(cleanup_group().finished());
      if (is_brief && (exposed || is_kernel(group))) task.brief_launch();
      if (is_brief && !std::is_trivially_destructible_v<Closure>) task.brief();
      task.on(place).flops(size);
      return exposed ? task.cuda(cuda::on_stream(exposed, std::move(closure))).submit(group.where)
                     : task.cuda(std::move(closure)).submit(group.where);
    });
  };

  std::optional<kernel_launch> launch;
  if (is_kernel(group)) {
    launch = plan_launch(group, work, place.ordinal);
    if (is_brief && group.body.is_plain()) {
      plain_kernel closure{*launch, group.queue.errors.get(), group.where, {}, {}};
      detach_accessors(group, closure.relocations);
      std::ranges::copy(group.body.bytes(), closure.image.begin());
      return submit(closure);
    }
  }
  std::vector<relocation> relocations = detach_all(group, work);
  return submit(any_command(group, launch, std::move(relocations), std::move(watch)));
}

std::unique_ptr<gpu_command> prepare_for_gpu(command_group& group, const quiesce::device& place) {
  if (!group.logs.empty())
    group.refuse(errc::invalid, "has a stream, which a command of a graph on a GPU cannot");
  check_buffers(group, place);
  const gpu_work work = group.body.work();
  const bool repeats = is_repeatable(group, work);
  const double size = size_of(work);
  const std::optional<kernel_launch> launch =
      is_kernel(group) ? std::optional(plan_launch(group, work, place.ordinal)) : std::nullopt;
  auto made = std::make_unique<repeated_command>(group, launch, detach_all(group, work));
  made->is_repeatable = repeats;
  made->size = size;
  return made;
}

} // namespace sycl::detail
