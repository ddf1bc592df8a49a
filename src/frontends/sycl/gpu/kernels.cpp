#include "frontends/sycl/gpu/kernels.hpp"

#include "frontends/sycl/gpu/info.hpp"
#include "frontends/sycl/gpu_groups.hpp"

#include <fmt/format.h>

#include <bit>
#include <mutex>

namespace sycl::detail {
namespace {

using triple = std::array<unsigned, 3>;

/// Any kernel can have this many threads in a block, however many registers it takes.
constexpr unsigned usual_threads = 256;
constexpr std::array<std::size_t, 3> largest_grid{0x7fff'ffff, 0xffff, 0xffff};
constexpr std::size_t most_partial_bytes = std::size_t{256} << 20;
/// Each item of the work-groups of a hierarchical kernel may have `private_memory` on the GPU's
/// heap.
constexpr std::size_t most_hierarchical_items = 131'072;

template <class T> std::size_t product(const std::array<T, 3>& axes) noexcept {
  return std::size_t{axes[0]} * axes[1] * axes[2];
}
std::size_t divided_up(std::size_t whole, std::size_t part) noexcept {
  return (whole / part) + (whole % part != 0 ? 1 : 0);
}

CUfunction resolve(const gpu_kernel& kernel, const void* entry, int ordinal) {
  void* function = nullptr;
  if (const int error = entry ? kernel.resolve(&function, entry) : 0; error != 0) {
    // The two APIs number their errors alike. Those from 700 on are faults, which last.
    if (error >= CUDA_ERROR_ILLEGAL_ADDRESS && error < CUDA_ERROR_NOT_PERMITTED)
      fail(errc::runtime,
           fmt::format("cuda:{} has been lost to a fault in an earlier command", ordinal).c_str());
    const char* text = nullptr;
    cuda::api().cuGetErrorString(static_cast<CUresult>(error), &text);
    throw quiesce::device_error(fmt::format(
        "{} (error {} of the CUDA runtime). The driver has to be as new as the toolkit, every "
        "object has to be built with --gpu sm_{}, and the lambdas of a kernel's function must not "
        "depend on __SYCL_DEVICE_ONLY__",
        text ? text : "it was not found", error, capability_of(ordinal)));
  }
  return static_cast<CUfunction>(function);
}

unsigned attribute_of(CUfunction function, CUfunction_attribute which) {
  int value = 0;
  cuda::check(sycl_api().cuFuncGetAttribute(&value, which, function), "asking about a kernel");
  return static_cast<unsigned>(value);
}

/// As much of a block as is useful goes along x, then y.
triple block_for(const std::array<std::size_t, 3>& extent) noexcept {
  triple block{};
  std::size_t left = usual_threads;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t most = axis == 2 ? std::min(left, max_block_depth) : left;
    block[axis] = static_cast<unsigned>(std::bit_ceil(std::min(extent[axis], most)));
    left /= block[axis];
  }
  return block;
}

/// With the bits of `launch_mark`.
std::size_t marked_local_bytes(const command_group& group, const gpu_work& work,
                               const loaded_kernel& loaded) noexcept {
  const bool is_in_parts = !std::ranges::equal(work.extent, largest_grid, std::less_equal());
  const bool has_own_ids = work.kernel->form == kernel_form::nd_range &&
                           (work.kernel->reductions > 0 || work.has_offset || is_in_parts ||
                            work.items[2] > max_block_depth);
  const std::size_t wanted = loaded.with_spare(group.local_bytes, product(work.items));
  const std::size_t bytes = ((wanted + launch_mark::all) & ~std::size_t{launch_mark::all}) |
                            (has_own_ids ? launch_mark::own_ids : 0);
  const bool is_aligned =
      group.has_aligned_rows && !group.has_ragged_rows && bytes < loaded.most_local_bytes;
  return bytes | (is_aligned ? launch_mark::aligned_rows : 0);
}

const constant_table* upload(cuda::context& gpu, const constant_table* table) {
  if (!table) return nullptr;
  const std::vector<flat_constant> flat = flattened(*table, [](const constant_table::entry& each) {
    void* key = nullptr;
    if (!each.anchor || each.locate(&key, each.anchor) != 0)
      fail(errc::kernel_not_supported,
           "a specialization constant was set in a file that was not compiled for this GPU");
    return reinterpret_cast<std::uintptr_t>(key);
  });
  flat_constant* const there = gpu.scratch<flat_constant>(flat.size()).data();
  // The driver has taken pageable memory's bytes when this returns.
  cuda::check(cuda::api().cuMemcpyHtoDAsync(cuda::to_device_pointer(there), flat.data(),
                                            flat.size() * sizeof(flat_constant), gpu.stream()),
              "sending specialization constants");
  return reinterpret_cast<const constant_table*>(there);
}

class launcher {
public:
  launcher(const kernel_launch& plan, cuda::context& gpu, std::byte* image,
           const constant_table* constants)
      : plan_(plan), gpu_(gpu), image_(image), part_{{}, upload(gpu, constants), nullptr, 0, 0} {}

  void over_grid(const std::array<std::size_t, 3>& blocks, triple block) {
    auto& first = part_.first_block;
    const auto size = [&](std::size_t axis) {
      return static_cast<unsigned>(std::min(blocks[axis] - first[axis], largest_grid[axis]));
    };
    for (first[2] = 0; first[2] < blocks[2]; first[2] += size(2)) {
      for (first[1] = 0; first[1] < blocks[1]; first[1] += size(1)) {
        for (first[0] = 0; first[0] < blocks[0]; first[0] += size(0))
          launch(plan_.loaded->function, {size(0), size(1), size(2)}, block, plan_.local_bytes);
      }
    }
  }

  /// The grid is what the GPU can run at once, or less if the partial results would be too large.
  void reduce(std::size_t most_blocks, triple block) {
    const gpu_kernel& kernel = *plan_.kernel;
    part_.threads = static_cast<unsigned>(product(block));
    if (most_blocks > 0) {
      const std::size_t each = kernel.block_bytes + (part_.threads * kernel.thread_bytes);
      const std::size_t fitting =
          std::min(plan_.loaded->resident_blocks(part_.threads, plan_.local_bytes),
                   most_partial_bytes / std::max<std::size_t>(each, 1));
      part_.blocks = static_cast<unsigned>(std::clamp<std::size_t>(fitting, 1, most_blocks));
      part_.partials =
          gpu_.scratch<std::byte>((part_.blocks * each) + (kernel.reductions * partials_alignment))
              .data();
      launch(plan_.loaded->function, {part_.blocks, 1, 1}, block, plan_.local_bytes);
    }
    const auto merging = static_cast<unsigned>(std::clamp<std::size_t>(kernel.widest, 1, 4096));
    launch_merge(merging, most_blocks > 0 && plan_.loaded->merge_waits);
  }

private:
  void launch(CUfunction function, triple grid, triple block, unsigned local_bytes) {
    std::array<void*, 2> parameters{image_, &part_};
    cuda::check(cuda::api().cuLaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1],
                                           block[2], local_bytes, gpu_.stream(), parameters.data(),
                                           nullptr),
                "launching a kernel");
  }

  /// Starting `early`, while the reduction's kernel still ends, saves 2 us.
  void launch_merge(unsigned blocks, bool early) {
    CUlaunchAttribute overlap{};
    overlap.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    overlap.value.programmaticStreamSerializationAllowed = 1;
    const CUlaunchConfig shape{blocks,   1,
                               1,        usual_threads,
                               1,        1,
                               0,        gpu_.stream(),
                               &overlap, early && !gpu_.is_capturing() ? 1U : 0U};
    std::array<void*, 2> parameters{image_, &part_};
    cuda::check(
        sycl_api().cuLaunchKernelEx(&shape, plan_.loaded->merge, parameters.data(), nullptr),
        "launching a kernel");
  }

  const kernel_launch& plan_;
  cuda::context& gpu_;
  std::byte* image_;
  grid_part part_;
};

} // namespace

std::size_t loaded_kernel::with_spare(std::size_t local_bytes, std::size_t items) const noexcept {
  const bool fits =
      local_bytes < most_local_bytes && items + launch_mark::all < most_local_bytes - local_bytes;
  return local_bytes > 0 && fits ? local_bytes + items : local_bytes;
}

std::size_t loaded_kernel::resident_blocks(std::size_t threads, std::size_t local_bytes) const {
  if (local_bytes > most_local_bytes) return 0;
  int each = 0;
  cuda::check(sycl_api().cuOccupancyMaxActiveBlocksPerMultiprocessor(
                  &each, function, static_cast<int>(threads), local_bytes),
              "asking how many work-groups fit");
  return static_cast<std::size_t>(each) * multiprocessors;
}

const loaded_kernel& load(gpu_kernel& kernel, int ordinal) {
  const loaded_kernel* others = kernel.loaded.load(std::memory_order_acquire);
  for (const loaded_kernel* each = others; each; each = each->next) {
    if (each->ordinal == ordinal) return *each;
  }
  // Threads that race here list the same thing twice, which does no harm.
  const cuda::context_scope current(cuda::primary_context(ordinal));
  CUfunction function = resolve(kernel, kernel.entry, ordinal);
  const unsigned for_accessors =
      attribute_of(ordinal, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) -
      attribute_of(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  cuda::check(sycl_api().cuFuncSetAttribute(function,
                                            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                            static_cast<int>(for_accessors)),
              "giving a kernel its local memory");
  CUfunction merge = resolve(kernel, kernel.merge_entry, ordinal);
  auto* const made =
      new loaded_kernel{others,
                        ordinal,
                        function,
                        merge,
                        merge && attribute_of(merge, CU_FUNC_ATTRIBUTE_BINARY_VERSION) >= 90,
                        attribute_of(function, CU_FUNC_ATTRIBUTE_NUM_REGS),
                        attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                        for_accessors,
                        attribute_of(ordinal, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)};
  while (!kernel.loaded.compare_exchange_weak(made->next, made)) {
  }
  return *made;
}

kernel_launch plan_launch(const command_group& group, const gpu_work& work, int ordinal) {
  const auto refuse = [&](errc code, const std::string& reason) {
    group.refuse(code, fmt::format("has a kernel ({}) that {}", group.name, reason));
  };
  if (!work.kernel || !work.kernel->resolve) {
    refuse(errc::kernel_not_supported,
           "was not compiled for GPUs; compile its file with quiesce-c++ --gpu");
  }
  if (!work.kernel->entry) {
    refuse(errc::kernel_argument,
           fmt::format("captures too much for a GPU: {} bytes with its range, of at most {}; put "
                       "large arrays in a buffer or in USM",
                       group.body.size(), max_gpu_kernel_bytes));
  }
  const loaded_kernel* loaded = nullptr;
  try {
    loaded = &load(*work.kernel, ordinal);
  } catch (const quiesce::device_error& error) {
    refuse(errc::kernel_not_supported, fmt::format("the GPU cannot load: {}", error.what()));
  }
  const std::size_t local_bytes = marked_local_bytes(group, work, *loaded);
  if (local_bytes > loaded->most_local_bytes) {
    refuse(errc::memory_allocation,
           fmt::format("needs {} bytes for local accessors, and the GPU has {}", local_bytes,
                       loaded->most_local_bytes));
  }
  kernel_launch plan{
      work.kernel, loaded, work.extent, {1, 1, 1}, static_cast<unsigned>(local_bytes)};
  if (product(work.items) == 0) plan.extent = {};
  if (product(plan.extent) == 0) return plan;
  if (work.kernel->form == kernel_form::nd_range && product(work.items) > loaded->most_items) {
    refuse(errc::nd_range,
           fmt::format("takes {} registers, so its work-groups can have {} items and not {}",
                       loaded->registers, loaded->most_items, product(work.items)));
  }
  if (work.items[2] > max_block_depth) {
    plan.items[0] = static_cast<unsigned>(product(work.items));
  } else {
    for (std::size_t axis = 0; axis < 3; ++axis)
      plan.items[axis] = static_cast<unsigned>(work.items[axis]);
  }
  return plan;
}

void kernel_launch::enqueue(cuda::context& gpu, std::byte* image,
                            const constant_table* constants) const {
  launcher start(*this, gpu, image, constants);
  const std::size_t count = product(extent);
  if (kernel->form == kernel_form::hierarchical) {
    const std::size_t at_once = std::min<std::size_t>(most_hierarchical_items / product(items),
                                                      std::size_t{32} * loaded->multiprocessors);
    start.over_grid({std::min(count, at_once), 1, 1}, {1, 1, 1});
  } else if (kernel->form == kernel_form::nd_range) {
    kernel->reductions > 0 ? start.reduce(count, items) : start.over_grid(extent, items);
  } else if (kernel->reductions > 0) {
    start.reduce(divided_up(count, usual_threads), {usual_threads, 1, 1});
  } else {
    const triple block = block_for(extent);
    start.over_grid({divided_up(extent[0], block[0]), divided_up(extent[1], block[1]),
                     divided_up(extent[2], block[2])},
                    block);
  }
}

} // namespace sycl::detail
