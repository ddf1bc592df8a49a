#include "frontends/sycl/opencl/launch.hpp"

#include "frontends/sycl/gpu_groups.hpp"

#include <fmt/format.h>

#include <bit>

namespace sycl::detail::opencl {
namespace {

using axes = std::array<std::size_t, 3>;

constexpr std::size_t most_partial_bytes = std::size_t{256} << 20;

std::size_t product(const axes& all) noexcept { return all[0] * all[1] * all[2]; }
std::size_t divided_up(std::size_t whole, std::size_t part) noexcept {
  return (whole / part) + (whole % part != 0 ? 1 : 0);
}

[[noreturn]] void refuse(const command_group& group, errc code, const std::string& reason) {
  group.refuse(code, fmt::format("has a kernel ({}) that {}", group.name, reason));
}

const spirv::built_kernel& built(const command_group& group, spirv::entry* kernel,
                                 const hardware& device) {
  if (const std::string obstacle = obstacle_to(kernel, device); !obstacle.empty())
    refuse(group, errc::kernel_not_supported, obstacle);
  try {
    return build(*kernel, device);
  } catch (const quiesce::device_error& error) {
    refuse(group, errc::build, fmt::format("the OpenCL driver cannot build: {}", error.what()));
  }
}

/// For a kernel whose work-groups are ours to choose.
std::size_t fitting_items(const spirv::built_kernel& kernel, const hardware& device,
                          std::size_t wanted) {
  const std::size_t each = std::max<std::size_t>(kernel.code->item_bytes, 1);
  return std::bit_floor(std::min({wanted, kernel.most_items, device.info.local_memory / each}));
}

dispatch over_range(const spirv::built_kernel& kernel, axes extent) {
  if (const std::size_t lanes = kernel.code->lanes; lanes > 0)
    return {&kernel, {divided_up(extent[0], lanes), extent[1], extent[2]}, {lanes, 1, 1}};
  // The driver's groups have to divide the range, and the kernel checks its bounds.
  if (const std::size_t step = extent[0] < 1024 ? 16 : 256; extent[0] > step)
    extent[0] = divided_up(extent[0], step) * step;
  return {&kernel, extent, {1, 1, 1}, true};
}

/// The driver keeps it for as long as enqueued work needs it.
unique_buffer buffer_with(cl_context context, std::span<const std::byte> bytes) {
  cl_int result = CL_SUCCESS;
  unique_buffer made(api().clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                          bytes.size(), const_cast<std::byte*>(bytes.data()),
                                          &result));
  check(result, "sending a kernel's arguments");
  return made;
}

unique_buffer upload(cl_context context, const constant_table* table) {
  if (!table) return nullptr;
  const std::vector<flat_constant> flat = flattened(*table, [](const constant_table::entry& each) {
    if (each.spirv_key == 0) {
      fail(errc::kernel_not_supported,
           "a specialization constant was set in a file that was compiled without --gpu spirv");
    }
    return each.spirv_key;
  });
  return buffer_with(context, std::as_bytes(std::span(flat)));
}

class argument_setter {
public:
  explicit argument_setter(cl_kernel kernel) noexcept : kernel_(kernel) {}

  void bytes(unsigned index, std::size_t size, const void* value) const {
    check(api().clSetKernelArg(kernel_, index, size, value), "setting a kernel's argument");
  }
  void buffer(unsigned index, cl_mem value) const {
    bytes(index, sizeof(cl_mem), static_cast<const void*>(&value));
  }
  void number(unsigned index, std::size_t value) const {
    const auto word = static_cast<cl_uint>(value);
    bytes(index, sizeof word, &word);
  }
  void local(unsigned index, std::size_t size) const { bytes(index, size + local_slack, nullptr); }

private:
  cl_kernel kernel_;
};

void start(const dispatch& one, cl_command_queue queue) {
  axes local = one.items;
  if (one.kernel->code->lanes > 0) local = {product(local), 1, 1};
  axes global{};
  std::ranges::transform(one.groups, local, global.begin(), std::multiplies());
  check(api().clEnqueueNDRangeKernel(queue, one.kernel->handle, 3, nullptr, global.data(),
                                     one.is_left_to_driver ? nullptr : local.data(), 0, nullptr,
                                     nullptr),
        "launching a kernel");
}

} // namespace

kernel_launch::kernel_launch(const command_group& group, const gpu_work& work,
                             const hardware& device)
    : accessor_bytes_(group.local_bytes) {
  if (group.body.size() > max_gpu_kernel_bytes) {
    refuse(group, errc::kernel_argument,
           fmt::format("captures too much for an OpenCL device: {} bytes with its range, of at "
                       "most {}; put large arrays in a buffer or in USM",
                       group.body.size(), max_gpu_kernel_bytes));
  }
  const spirv::built_kernel& kernel =
      built(group, work.kernel ? work.kernel->spirv_entry : nullptr, device);
  const gpu_kernel& described = *work.kernel;
  const bool is_empty = product(work.items) == 0 || product(work.extent) == 0;
  if (described.form == kernel_form::nd_range) {
    main_ = {&kernel, work.extent, work.items};
    const bool is_deep = work.items[2] > max_block_depth;
    if (is_deep) main_.items = {product(work.items), 1, 1};
    has_own_ids_ = is_deep || work.has_offset || described.reductions > 0;
  } else if (described.form == kernel_form::hierarchical) {
    const std::size_t at_once = std::size_t{64} * device.info.compute_units;
    main_ = {&kernel, {std::min(product(work.extent), at_once), 1, 1}};
  } else {
    main_ = over_range(kernel, work.extent);
  }
  buffer_count_ = kernel.code->buffers;
  if (described.reductions > 0) {
    merge_.kernel = &built(group, described.spirv_merge_entry, device);
    buffer_count_ = std::max<std::size_t>(buffer_count_, merge_.kernel->code->buffers);
    plan_reduction(work, device);
  }
  if (is_empty) {
    main_ = {nullptr, {0, 1, 1}};
  } else {
    check_limits(group, device);
  }
}

void kernel_launch::plan_reduction(const gpu_work& work, const hardware& device) {
  const gpu_kernel& described = *work.kernel;
  std::size_t groups = product(work.extent);
  if (described.form == kernel_form::range) {
    // On a CPU one item reads its stretch in order; with more, the drivers gather each element.
    const std::size_t items = fitting_items(
        *main_.kernel, device, device.is_cpu() ? std::max(main_.kernel->code->lanes, 1U) : 256);
    main_ = {main_.kernel, {}, {items, 1, 1}};
    groups = divided_up(groups, items * (device.is_cpu() ? 4096 : 1));
  }
  const std::size_t each = std::max<std::size_t>(
      described.block_bytes + (product(main_.items) * described.thread_bytes), 1);
  const std::size_t most = device.is_cpu() ? 4096 : std::size_t{8} * device.info.compute_units;
  groups = std::max<std::size_t>(std::min({groups, most, most_partial_bytes / each}), 1);
  main_.groups = {groups, 1, 1};
  partial_bytes_ = (groups * each) + (described.reductions * partials_alignment);
  merge_.groups = {std::clamp<std::size_t>(described.widest, 1, 4096), 1, 1};
  merge_.items = {fitting_items(*merge_.kernel, device, device.is_cpu() ? 64 : 256), 1, 1};
}

void kernel_launch::check_limits(const command_group& group, const hardware& device) const {
  const spirv::built_kernel& kernel = *main_.kernel;
  const std::size_t items = product(main_.items);
  if (items > kernel.most_items) {
    refuse(group, errc::nd_range,
           fmt::format("can have work-groups of {} items on this device, and not {}",
                       kernel.most_items, items));
  }
  if (device.emulates_sub_groups && items > kernel.code->lanes &&
      (kernel.code->needs & spirv::sub_groups_apart) != 0) {
    refuse(group, errc::kernel_not_supported,
           "may call a sub-group's function in only some of a work-group's items, which PoCL gets "
           "wrong; call it outside any condition on an item's id, or use work-groups of one "
           "sub-group");
  }
  const std::size_t own = kernel.code->object_bytes + (items * kernel.code->item_bytes);
  if (accessor_bytes_ + own > device.info.local_memory) {
    refuse(group, errc::memory_allocation,
           fmt::format(
               "needs {} bytes for local accessors and {} for group functions and objects, and the "
               "device has {}",
               accessor_bytes_, own, device.info.local_memory));
  }
}

void kernel_launch::enqueue(quiesce::opencl::context& device, const launch_inputs& inputs) const {
  using enum spirv::parameter;
  const unique_buffer table = upload(device.native_context(), inputs.constants);
  const unique_buffer whole = inputs.command.size() > spirv::most_direct_bytes
                                  ? buffer_with(device.native_context(), inputs.command)
                                  : nullptr;
  std::array<std::uint64_t, spirv::most_direct_bytes / 8> words{};
  if (!whole) std::memcpy(words.data(), inputs.command.data(), inputs.command.size());
  // Scratch memory starts its buffer.
  cl_mem results =
      partial_bytes_ > 0 ? device.scratch<std::byte>(partial_bytes_).buffer() : nullptr;

  for (const dispatch* const one : {&main_, &merge_}) {
    if (!one->kernel) continue;
    const spirv::kernel_code& code = *one->kernel->code;
    const argument_setter set(one->kernel->handle);
    set.buffer(command, whole.get());
    set.buffer(constants, table.get());
    set.buffer(partials, results);
    const auto report = [&code, tell = inputs.on_failure](int number) {
      tell(code.failures[number - 1]);
    };
    const bool may_stop = (code.needs & spirv::status_buffer) != 0;
    set.buffer(status, may_stop ? device.late_status(report).buffer() : nullptr);
    set.local(accessor_memory, one == &main_ ? accessor_bytes_ : 0);
    set.local(item_memory, product(one->items) * code.item_bytes);
    set.local(object_memory, code.object_bytes);
    set.number(reduced_blocks, main_.groups[0]);
    set.number(reduced_threads, product(main_.items));
    for (unsigned axis = 0; axis < 3; ++axis) set.number(items_x + axis, one->items[axis]);
    set.number(has_own_ids, has_own_ids_ ? 1 : 0);
    for (unsigned i = 0; i < code.buffers; ++i)
      set.buffer(first_buffer + i, i < inputs.buffers.size() ? inputs.buffers[i] : nullptr);
    for (unsigned i = 0; !whole && i * sizeof words[0] < inputs.command.size(); ++i)
      set.bytes(first_buffer + code.buffers + i, sizeof words[i], &words[i]);
    start(*one, device.queue());
  }
}

} // namespace sycl::detail::opencl
