#include "frontends/sycl/opencl/hardware.hpp"

#include <sycl/detail/gpu/work.hpp>

#include <bit>

namespace sycl::detail::opencl {
namespace {

// From OpenCL 3.0.
constexpr cl_device_info device_atomic_capabilities = 0x1063;
constexpr cl_bitfield has_acquire_release = 2, has_sequential = 4, has_device_scope = 32,
                      has_system_scope = 64;

info::device_type type_of(cl_device_id id) {
  const auto type = property<cl_device_type>(id, CL_DEVICE_TYPE);
  return (type & CL_DEVICE_TYPE_GPU) != 0   ? info::device_type::gpu
         : (type & CL_DEVICE_TYPE_CPU) != 0 ? info::device_type::cpu
                                            : info::device_type::accelerator;
}

std::vector<aspect> aspects_of(cl_device_id id) {
  using enum aspect;
  const info::device_type type = type_of(id);
  // A kernel keeps a half as bits, and computes in float.
  std::vector all{type == info::device_type::gpu   ? gpu
                  : type == info::device_type::cpu ? cpu
                                                   : accelerator,
                  fp16, queue_profiling, ext_oneapi_limited_graph};
  if (has_extension(id, "cl_khr_fp64")) all.push_back(fp64);
  if (has_extension(id, "cl_khr_int64_base_atomics") &&
      has_extension(id, "cl_khr_int64_extended_atomics"))
    all.push_back(atomic64);
  if (!quiesce::opencl::has_usm(id)) return all;
  const auto add_if = [&](cl_device_info kind, cl_bitfield ability, aspect named) {
    if ((property<cl_bitfield>(id, kind) & ability) != 0) all.push_back(named);
  };
  constexpr cl_bitfield access = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL;
  constexpr cl_bitfield atomics = CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
  constexpr cl_device_info shared = CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL;
  add_if(CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, access, usm_device_allocations);
  add_if(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, access, usm_host_allocations);
  add_if(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, atomics, usm_atomic_host_allocations);
  add_if(shared, access, usm_shared_allocations);
  add_if(shared, atomics, usm_atomic_shared_allocations);
  add_if(CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, access, usm_system_allocations);
  return all;
}

std::vector<info::fp_config> fp_config_of(cl_device_id id) {
  // SYCL lists them in the order of OpenCL's bits, but for the last two.
  using enum info::fp_config;
  constexpr std::array by_bit{
      denorm,       inf_nan, round_to_nearest, round_to_zero,
      round_to_inf, fma,     soft_float,       correctly_rounded_divide_sqrt};
  const auto bits = property<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG);
  std::vector<info::fp_config> all;
  for (std::size_t bit = 0; bit < by_bit.size(); ++bit) {
    if ((bits >> bit & 1U) != 0) all.push_back(by_bit[bit]);
  }
  return all;
}

std::size_t sub_group_sizes_of(cl_device_id id) {
  if (!has_extension(id, "cl_intel_required_subgroup_size") ||
      !has_extension(id, "cl_khr_subgroup_shuffle"))
    return 0;
  constexpr const char* doing = "asking for the sizes of sub-groups";
  std::size_t bytes = 0;
  check(api().clGetDeviceInfo(id, CL_DEVICE_SUB_GROUP_SIZES_INTEL, 0, nullptr, &bytes), doing);
  std::vector<std::size_t> sizes(bytes / sizeof(std::size_t));
  check(api().clGetDeviceInfo(id, CL_DEVICE_SUB_GROUP_SIZES_INTEL, bytes, sizes.data(), nullptr),
        doing);
  std::size_t all = 0;
  for (const std::size_t each : sizes) all |= std::has_single_bit(each) ? each : 0;
  return all;
}

void add_atomics(device_info& known, cl_device_id id) {
  const cl_bitfield abilities = known.version.starts_with("OpenCL 2.")
                                    ? has_acquire_release | has_sequential | has_device_scope
                                    : property<cl_bitfield>(id, device_atomic_capabilities);
  using enum memory_order;
  if ((abilities & has_acquire_release) != 0) known.orders = {relaxed, acquire, release, acq_rel};
  if ((abilities & has_sequential) != 0) known.orders.push_back(seq_cst);
  if ((abilities & has_device_scope) != 0) known.scopes.push_back(memory_scope::device);
  if ((abilities & has_system_scope) != 0) known.scopes.push_back(memory_scope::system);
}

device_info info_of(const quiesce::device& place, cl_device_id id) {
  const auto number = [id](cl_device_info name) { return property<cl_uint>(id, name); };
  const auto size = [id](cl_device_info name) { return property<std::size_t>(id, name); };
  const cache_info caches{number(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE),
                          size(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)};
  const auto items = property<std::array<std::size_t, 3>>(id, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  device_info known{
      .type = type_of(id),
      .name = text_property(id, CL_DEVICE_NAME),
      .vendor = text_property(id, CL_DEVICE_VENDOR),
      .version = text_property(id, CL_DEVICE_VERSION),
      .driver = text_property(id, CL_DRIVER_VERSION),
      .vendor_id = number(CL_DEVICE_VENDOR_ID),
      .compute_units = number(CL_DEVICE_MAX_COMPUTE_UNITS),
      .clock_megahertz = number(CL_DEVICE_MAX_CLOCK_FREQUENCY),
      .alignment_bits = number(CL_DEVICE_MEM_BASE_ADDR_ALIGN),
      .vector_bytes = 4 * number(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT),
      .memory = place.memory,
      .local_memory = std::min(size(CL_DEVICE_LOCAL_MEM_SIZE) - (3 * local_slack), max_local_bytes),
      .caches = [caches] { return caches; },
      .group_size = std::min({size(CL_DEVICE_MAX_WORK_GROUP_SIZE), items[0], max_group_size}),
      .parameter_bytes = max_gpu_kernel_bytes,
      .local_kind = number(CL_DEVICE_LOCAL_MEM_TYPE) == CL_LOCAL ? info::local_mem_type::local
                                                                 : info::local_mem_type::global,
      .host_unified = number(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
      .corrects_errors = number(CL_DEVICE_ERROR_CORRECTION_SUPPORT) != 0,
      .timer_resolution = size(CL_DEVICE_PROFILING_TIMER_RESOLUTION),
      .printf_bytes = size(CL_DEVICE_PRINTF_BUFFER_SIZE),
      .aspects = aspects_of(id),
      .fp_config = fp_config_of(id),
      .orders = {memory_order::relaxed},
      .scopes = {memory_scope::work_item, memory_scope::sub_group, memory_scope::work_group},
      .largest_block = size(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .sub_group_sizes = sub_group_sizes_of(id)};
  add_atomics(known, id);
  return known;
}

platform_state platform_of(cl_device_id id) {
  const auto text = [platform = property<cl_platform_id>(id, CL_DEVICE_PLATFORM)](cl_uint name) {
    return quiesce::opencl::text_from(
        [&](auto... rest) { return api().clGetPlatformInfo(platform, name, rest...); },
        "examining the driver");
  };
  return {backend::opencl, text(CL_PLATFORM_NAME), text(CL_PLATFORM_VENDOR),
          text(CL_PLATFORM_VERSION)};
}

} // namespace

hardware::hardware(quiesce::device where)
    : place(std::move(where)), id(quiesce::opencl::native_device(place)),
      usm(quiesce::opencl::has_usm(id) ? std::optional(quiesce::opencl::usm_api(id))
                                       : std::nullopt),
      info(info_of(place, id)), platform(platform_of(id)),
      emulates_sub_groups(is_cpu() && platform.name == "Portable Computing Language") {}

unique_queue hardware::make_queue(cl_command_queue_properties properties) const {
  cl_int result = CL_SUCCESS;
  unique_queue queue(api().clCreateCommandQueue(context(), id, properties, &result));
  check(result, "making a command queue");
  return queue;
}

} // namespace sycl::detail::opencl
