// What can be asked of platforms, devices, contexts, queues, events and kernels.
#pragma once

#include <sycl/detail/common/axes.hpp>
#include <sycl/detail/common/memory_model.hpp>
#include <sycl/detail/common/range.hpp>

#include <array>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

namespace sycl {

class context;
class device;
class kernel_id;
class platform;

/// The CPU's is `ext_quiesce`. Those of Level Zero and HIP are there only to be compared with.
enum class backend { ext_quiesce, opencl, ext_oneapi_level_zero, ext_oneapi_cuda, ext_oneapi_hip };

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, backend kind) {
  constexpr const char* names[]{"ext_quiesce", "opencl", "ext_oneapi_level_zero", "ext_oneapi_cuda",
                                "ext_oneapi_hip"};
  return out << names[static_cast<int>(kind)];
}

enum class aspect {
  cpu,
  gpu,
  accelerator,
  custom,
  emulated,
  host_debuggable,
  fp16,
  fp64,
  atomic64,
  image,
  online_compiler,
  online_linker,
  queue_profiling,
  usm_device_allocations,
  usm_host_allocations,
  usm_atomic_host_allocations,
  usm_shared_allocations,
  usm_atomic_shared_allocations,
  usm_system_allocations,
  ext_oneapi_limited_graph,
  ext_oneapi_graph,
  ext_oneapi_clock_sub_group,
  ext_oneapi_clock_work_group,
  ext_oneapi_clock_device,
  ext_intel_free_memory,
  ext_intel_memory_clock_rate,
  ext_intel_memory_bus_width
};

namespace info {

enum class device_type { cpu, gpu, accelerator, custom, automatic, host, all };
enum class partition_property {
  no_partition,
  partition_equally,
  partition_by_counts,
  partition_by_affinity_domain
};
// NOLINTBEGIN(readability-identifier-naming): the specification's spelling.
enum class partition_affinity_domain {
  not_applicable,
  numa,
  L4_cache,
  L3_cache,
  L2_cache,
  L1_cache,
  next_partitionable
};
// NOLINTEND(readability-identifier-naming)
enum class local_mem_type { none, local, global };
enum class fp_config {
  denorm,
  inf_nan,
  round_to_nearest,
  round_to_zero,
  round_to_inf,
  fma,
  correctly_rounded_divide_sqrt,
  soft_float
};
enum class global_mem_cache_type { none, read_only, read_write };
enum class execution_capability { exec_kernel, exec_native_kernel };
enum class event_command_status { submitted, running, complete };

} // namespace info

namespace detail {

struct cache_info {
  std::uint32_t line;
  std::uint64_t size;
};

struct device_info {
  info::device_type type;
  std::string name, vendor, version, driver;
  std::uint32_t vendor_id, compute_units, clock_megahertz, alignment_bits;
  /// The bytes in a vector register.
  std::uint32_t vector_bytes;
  std::uint64_t memory, local_memory;
  /// A function, since the CPU's take milliseconds to find.
  std::function<cache_info()> caches;
  std::size_t group_size, parameter_bytes;
  info::local_mem_type local_kind;
  bool host_unified, corrects_errors;
  std::size_t timer_resolution, printf_bytes;
  std::vector<aspect> aspects;
  std::vector<info::fp_config> fp_config;
  std::vector<memory_order> orders;
  std::vector<memory_scope> scopes;
  /// The most work-groups that the hardware takes in one launch, the last dimension first.
  std::array<std::size_t, 3> groups{INT32_MAX, INT32_MAX, INT32_MAX};
  /// These three are for the devices that have their aspects.
  std::uint32_t memory_megahertz = 0, memory_bus_bits = 0;
  std::function<std::uint64_t()> free_memory{}; // NOLINT(readability-redundant-member-init)
  /// The most bytes in one buffer or allocation, if that is less than `memory`.
  std::uint64_t largest_block = UINT64_MAX;
  /// The sum of the sizes that its sub-groups can have, which are powers of two.
  std::size_t sub_group_sizes = SIZE_MAX;

  bool has_sub_groups(std::size_t size) const noexcept { return (sub_group_sizes & size) != 0; }
};

/// An information descriptor. Each class's `get_info` answers those that belong to it.
template <class T> struct descriptor {
  using return_type = T;
};
/// Those with `from` are answered from a `device_info`.
template <auto Member> struct from_member;
template <class T, T device_info::* Member> struct from_member<Member> : descriptor<T> {
  static T from(const device_info& device) { return device.*Member; }
};
template <class T, T cache_info::* Member> struct from_member<Member> : descriptor<T> {
  static T from(const device_info& device) { return device.caches().*Member; }
};
template <auto Value> struct fixed : descriptor<decltype(Value)> {
  static auto from(const device_info& /*device*/) noexcept { return Value; }
};
/// Zero, or empty.
template <class T> struct none : descriptor<T> {
  static T from(const device_info& /*device*/) { return {}; }
};
template <std::uint32_t Bytes> struct vector_width : descriptor<std::uint32_t> {
  static std::uint32_t from(const device_info& device) {
    return device.vector_bytes < Bytes ? 1 : device.vector_bytes / Bytes;
  }
};

using strings = std::vector<std::string>;

} // namespace detail

namespace info {

namespace platform {

struct name : detail::descriptor<std::string> {};
struct vendor : detail::descriptor<std::string> {};
struct version : detail::descriptor<std::string> {};
struct profile : detail::descriptor<std::string> {};
struct extensions : detail::descriptor<detail::strings> {};

} // namespace platform

namespace device {

struct device_type : detail::from_member<&detail::device_info::type> {};
struct name : detail::from_member<&detail::device_info::name> {};
struct vendor : detail::from_member<&detail::device_info::vendor> {};
struct vendor_id : detail::from_member<&detail::device_info::vendor_id> {};
struct version : detail::from_member<&detail::device_info::version> {};
struct driver_version : detail::from_member<&detail::device_info::driver> {};
struct backend_version : detail::from_member<&detail::device_info::version> {};
struct profile : detail::descriptor<std::string> {};
struct platform : detail::descriptor<sycl::platform> {};
struct aspects : detail::from_member<&detail::device_info::aspects> {};
struct extensions : detail::none<detail::strings> {};
/// From before SYCL 2020. A device that is no sub-device always has one reference.
struct reference_count : detail::fixed<std::uint32_t{1}> {};
struct is_available : detail::fixed<true> {};
struct is_compiler_available : detail::fixed<false> {};
struct is_linker_available : detail::fixed<false> {};
struct is_endian_little : detail::fixed<__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__> {};
struct queue_profiling : detail::fixed<true> {};
struct profiling_timer_resolution : detail::from_member<&detail::device_info::timer_resolution> {};
struct execution_capabilities : detail::descriptor<std::vector<execution_capability>> {};
struct built_in_kernels : detail::none<detail::strings> {};
struct built_in_kernel_ids : detail::none<std::vector<kernel_id>> {};
struct preferred_interop_user_sync : detail::descriptor<bool> {};

struct max_compute_units : detail::from_member<&detail::device_info::compute_units> {};
struct max_clock_frequency : detail::from_member<&detail::device_info::clock_megahertz> {};
struct max_work_item_dimensions : detail::fixed<std::uint32_t{3}> {};
struct max_work_group_size : detail::from_member<&detail::device_info::group_size> {};
template <int Dimensions = 3> struct max_work_item_sizes : detail::descriptor<range<Dimensions>> {
  static range<Dimensions> from(const detail::device_info& device) {
    return range<Dimensions>() + device.group_size;
  }
};
struct max_num_sub_groups : detail::descriptor<std::uint32_t> {};
struct sub_group_sizes : detail::descriptor<std::vector<std::size_t>> {};
struct sub_group_independent_forward_progress : detail::fixed<false> {};
struct max_parameter_size : detail::from_member<&detail::device_info::parameter_bytes> {};
struct printf_buffer_size : detail::from_member<&detail::device_info::printf_bytes> {};

struct preferred_vector_width_char : detail::vector_width<1> {};
struct preferred_vector_width_short : detail::vector_width<2> {};
struct preferred_vector_width_int : detail::vector_width<4> {};
struct preferred_vector_width_long : detail::vector_width<8> {};
struct preferred_vector_width_long_long : detail::vector_width<8> {};
struct preferred_vector_width_half : detail::vector_width<4> {};
struct preferred_vector_width_float : detail::vector_width<4> {};
struct preferred_vector_width_double : detail::vector_width<8> {};
struct native_vector_width_char : detail::vector_width<1> {};
struct native_vector_width_short : detail::vector_width<2> {};
struct native_vector_width_int : detail::vector_width<4> {};
struct native_vector_width_long : detail::vector_width<8> {};
struct native_vector_width_long_long : detail::vector_width<8> {};
struct native_vector_width_half : detail::vector_width<4> {};
struct native_vector_width_float : detail::vector_width<4> {};
struct native_vector_width_double : detail::vector_width<8> {};
struct half_fp_config : detail::from_member<&detail::device_info::fp_config> {};
struct single_fp_config : detail::from_member<&detail::device_info::fp_config> {};
struct double_fp_config : detail::from_member<&detail::device_info::fp_config> {};

struct address_bits : detail::fixed<std::uint32_t{8 * sizeof(void*)}> {};
struct global_mem_size : detail::from_member<&detail::device_info::memory> {};
struct max_mem_alloc_size : detail::descriptor<std::uint64_t> {
  static std::uint64_t from(const detail::device_info& device) {
    return device.largest_block < device.memory ? device.largest_block : device.memory;
  }
};
struct max_constant_buffer_size : detail::from_member<&detail::device_info::memory> {};
struct max_constant_args : detail::fixed<std::uint32_t{INT32_MAX}> {};
struct mem_base_addr_align : detail::from_member<&detail::device_info::alignment_bits> {};
struct global_mem_cache_type : detail::fixed<info::global_mem_cache_type::read_write> {};
struct global_mem_cache_line_size : detail::from_member<&detail::cache_info::line> {};
struct global_mem_cache_size : detail::from_member<&detail::cache_info::size> {};
struct local_mem_type : detail::from_member<&detail::device_info::local_kind> {};
struct local_mem_size : detail::from_member<&detail::device_info::local_memory> {};
struct error_correction_support : detail::from_member<&detail::device_info::corrects_errors> {};
struct host_unified_memory : detail::from_member<&detail::device_info::host_unified> {};
struct atomic_memory_order_capabilities : detail::from_member<&detail::device_info::orders> {};
struct atomic_fence_order_capabilities : detail::from_member<&detail::device_info::orders> {};
struct atomic_memory_scope_capabilities : detail::from_member<&detail::device_info::scopes> {};
struct atomic_fence_scope_capabilities : detail::from_member<&detail::device_info::scopes> {};

struct image_support : detail::fixed<false> {};
struct max_read_image_args : detail::none<std::uint32_t> {};
struct max_write_image_args : detail::none<std::uint32_t> {};
struct max_samplers : detail::none<std::uint32_t> {};
struct image2d_max_width : detail::none<std::size_t> {};
struct image2d_max_height : detail::none<std::size_t> {};
struct image3d_max_width : detail::none<std::size_t> {};
struct image3d_max_height : detail::none<std::size_t> {};
struct image3d_max_depth : detail::none<std::size_t> {};
struct image_max_buffer_size : detail::none<std::size_t> {};

struct parent_device : detail::descriptor<sycl::device> {};
struct partition_max_sub_devices : detail::none<std::uint32_t> {};
struct partition_properties : detail::none<std::vector<partition_property>> {};
struct partition_affinity_domains : detail::none<std::vector<partition_affinity_domain>> {};
struct partition_type_property : detail::none<partition_property> {};
struct partition_type_affinity_domain : detail::none<partition_affinity_domain> {};

} // namespace device

namespace context {

struct platform : detail::descriptor<sycl::platform> {};
struct devices : detail::descriptor<std::vector<sycl::device>> {};
struct atomic_memory_order_capabilities : detail::from_member<&detail::device_info::orders> {};
struct atomic_fence_order_capabilities : detail::from_member<&detail::device_info::orders> {};
struct atomic_memory_scope_capabilities : detail::from_member<&detail::device_info::scopes> {};
struct atomic_fence_scope_capabilities : detail::from_member<&detail::device_info::scopes> {};

} // namespace context

namespace queue {

struct context : detail::descriptor<sycl::context> {};
struct device : detail::descriptor<sycl::device> {};

} // namespace queue

namespace event {

struct command_execution_status : detail::descriptor<event_command_status> {};

} // namespace event

namespace event_profiling {

struct command_submit : detail::descriptor<std::uint64_t> {};
struct command_start : detail::descriptor<std::uint64_t> {};
struct command_end : detail::descriptor<std::uint64_t> {};

} // namespace event_profiling

namespace kernel {

struct num_args : detail::descriptor<std::uint32_t> {};
struct attributes : detail::descriptor<std::string> {};

} // namespace kernel

namespace kernel_device_specific {

struct global_work_size : detail::descriptor<range<3>> {};
struct work_group_size : detail::descriptor<std::size_t> {};
struct compile_work_group_size : detail::descriptor<range<3>> {};
struct preferred_work_group_size_multiple : detail::descriptor<std::size_t> {};
struct private_mem_size : detail::none<std::size_t> {};
struct max_num_sub_groups : detail::descriptor<std::uint32_t> {};
struct compile_num_sub_groups : detail::none<std::uint32_t> {};
struct max_sub_group_size : detail::descriptor<std::uint32_t> {};
struct compile_sub_group_size : detail::descriptor<std::uint32_t> {};

} // namespace kernel_device_specific

} // namespace info

namespace ext::oneapi {

enum class peer_access { access_supported, atomics_supported };

namespace info::device {

struct num_compute_units : detail::descriptor<std::size_t> {
  static std::size_t from(const detail::device_info& device) { return device.compute_units; }
};

} // namespace info::device

namespace experimental::info::device {

template <int Dimensions> struct max_work_groups : detail::descriptor<id<Dimensions>> {
  static id<Dimensions> from(const detail::device_info& device) {
    return detail::from_axes<id<Dimensions>>(device.groups);
  }
};
struct max_global_work_groups : detail::fixed<std::size_t{INT32_MAX}> {};

} // namespace experimental::info::device

} // namespace ext::oneapi

namespace ext::intel::info::device {

struct free_memory : detail::descriptor<std::uint64_t> {
  static constexpr aspect needs = aspect::ext_intel_free_memory;
  static std::uint64_t from(const detail::device_info& device) { return device.free_memory(); }
};
struct memory_clock_rate : detail::from_member<&detail::device_info::memory_megahertz> {
  static constexpr aspect needs = aspect::ext_intel_memory_clock_rate;
};
struct memory_bus_width : detail::from_member<&detail::device_info::memory_bus_bits> {
  static constexpr aspect needs = aspect::ext_intel_memory_bus_width;
};

} // namespace ext::intel::info::device

} // namespace sycl
