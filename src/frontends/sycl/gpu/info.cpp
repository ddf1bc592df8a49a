#include "frontends/sycl/gpu/info.hpp"

#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/gpu/api.hpp"
#include "frontends/sycl/gpu_device.hpp"

#include <quiesce/runtime.hpp>

#include <fmt/format.h>

namespace sycl::detail {
namespace {

/// Within the runtime's cap.
std::uint64_t free_memory_of(const quiesce::device& place) {
  const cuda::context_scope current(cuda::primary_context(place.ordinal));
  std::size_t free = 0;
  std::size_t total = 0;
  cuda::check(cuda::api().cuMemGetInfo(&free, &total), "asking for the free memory");
  const std::size_t held = quiesce::default_runtime().usage(place).allocated;
  return std::min(free, place.memory - std::min(held, place.memory));
}

} // namespace

unsigned capability_of(int ordinal) {
  return (10 * attribute_of(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
         attribute_of(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

device_info gpu_info(const quiesce::device& place) {
  const int ordinal = place.ordinal;
  const auto ask = [ordinal](CUdevice_attribute which) { return attribute_of(ordinal, which); };
  std::vector aspects{aspect::gpu,
                      aspect::fp16,
                      aspect::fp64,
                      aspect::atomic64,
                      aspect::queue_profiling,
                      aspect::usm_device_allocations,
                      aspect::usm_host_allocations,
                      aspect::ext_oneapi_limited_graph,
                      aspect::ext_oneapi_clock_sub_group,
                      aspect::ext_oneapi_clock_work_group,
                      aspect::ext_oneapi_clock_device,
                      aspect::ext_intel_free_memory,
                      aspect::ext_intel_memory_clock_rate,
                      aspect::ext_intel_memory_bus_width};
  if (ask(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY)) aspects.push_back(aspect::usm_shared_allocations);
  if (ask(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS))
    aspects.push_back(aspect::usm_atomic_shared_allocations);
  if (ask(CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED))
    aspects.push_back(aspect::usm_atomic_host_allocations);
  if (ask(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS))
    aspects.push_back(aspect::usm_system_allocations);

  int driver = 0;
  cuda::check(sycl_api().cuDriverGetVersion(&driver), "asking for the driver's version");
  const unsigned capability = capability_of(ordinal);
  const cache_info caches{128, ask(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)};
  using enum info::fp_config;
  return {.type = info::device_type::gpu,
          .name = place.description,
          .vendor = "NVIDIA Corporation",
          .version = fmt::format("{}.{}", capability / 10, capability % 10),
          .driver = fmt::format("CUDA {}.{}", driver / 1000, driver % 1000 / 10),
          .vendor_id = 0x10de,
          .compute_units = ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .clock_megahertz = ask(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000,
          .alignment_bits = 8 * usm_alignment,
          .vector_bytes = 4,
          .memory = place.memory,
          .local_memory = ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
          .caches = [caches] { return caches; },
          .group_size = ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
          .parameter_bytes = max_gpu_kernel_bytes,
          .local_kind = info::local_mem_type::local,
          .host_unified = ask(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0,
          .corrects_errors = ask(CU_DEVICE_ATTRIBUTE_ECC_ENABLED) != 0,
          .timer_resolution = 500,
          .printf_bytes = std::size_t{1} << 20,
          .aspects = std::move(aspects),
          .fp_config = {denorm, inf_nan, round_to_nearest, round_to_zero, round_to_inf, fma,
                        correctly_rounded_divide_sqrt},
          .orders = {memory_order::relaxed, memory_order::acquire, memory_order::release,
                     memory_order::acq_rel, memory_order::seq_cst},
          .scopes = {memory_scope::work_item, memory_scope::sub_group, memory_scope::work_group,
                     memory_scope::device, memory_scope::system},
          .groups = {ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                     ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                     ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
          .memory_megahertz = ask(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) / 1000,
          .memory_bus_bits = ask(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
          .free_memory = [place] { return translated([&] { return free_memory_of(place); }); }};
}

} // namespace sycl::detail
