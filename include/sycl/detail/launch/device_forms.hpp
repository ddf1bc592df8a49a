// Describes each form of kernel to the library, with the entry points that the build has given it.
#pragma once

#include <sycl/detail/gpu/work.hpp>
#include <sycl/detail/launch/cpu.hpp>
#include <sycl/detail/runtime/kernel_id.hpp>

#ifdef QUIESCE_DETAIL_SYCL_GPU
#include <sycl/detail/launch/gpu_entries.hpp>
#endif
#ifdef QUIESCE_DETAIL_SYCL_SPIRV
#include <sycl/detail/launch/spirv_entries.hpp>
#endif

namespace sycl::detail {

namespace gpu {

template <class Launch, kernel_form Form, class... Reductions> struct compiled {
  static gpu_kernel& kernel() noexcept {
    constexpr std::size_t count = sizeof...(Reductions);
    static gpu_kernel only{
#ifdef QUIESCE_DETAIL_SYCL_GPU
        .entry = entries<Launch, count>::entry(),
        .merge_entry = entries<Launch, count>::merge_entry(),
        .resolve = resolve,
#endif
#ifdef QUIESCE_DETAIL_SYCL_SPIRV
        .spirv_entry = spirv::quiesce_sycl_entry<Launch, false, count>(),
        .spirv_merge_entry = spirv::quiesce_sycl_entry<Launch, true, count>(),
#endif
        .form = Form,
        .reductions = count,
        .block_bytes = (0 + ... + (Reductions::in_registers ? Reductions::bytes : 0)),
        .thread_bytes = (0 + ... + (Reductions::in_registers ? 0 : Reductions::bytes)),
        .widest = std::max({std::size_t{0}, Reductions::extent...})};
    return only;
  }
};

} // namespace gpu

template <class Kernel>
struct for_gpus<single_launch<Kernel>> : gpu::compiled<single_launch<Kernel>, kernel_form::range> {
  static void describe(const single_launch<Kernel>& /*launch*/, gpu_work& work) {
    work.kernel = &for_gpus::kernel();
  }
};

template <int Dimensions, class Kernel, class... Reductions>
struct for_gpus<range_launch<Dimensions, Kernel, Reductions...>>
    : gpu::compiled<range_launch<Dimensions, Kernel, Reductions...>, kernel_form::range,
                    Reductions...> {
  static void describe(const auto& launch, gpu_work& work) {
    work = {&for_gpus::kernel(), by_axes(launch.extent)};
  }
};

template <int Dimensions, class Kernel, class... Reductions>
struct for_gpus<group_launch<Dimensions, Kernel, Reductions...>>
    : gpu::compiled<group_launch<Dimensions, Kernel, Reductions...>, kernel_form::nd_range,
                    Reductions...> {
  static void describe(const auto& launch, gpu_work& work) {
    work = {&for_gpus::kernel(), by_axes(launch.groups), by_axes(launch.items),
            launch.offset != id<Dimensions>()};
  }
};

template <int Dimensions, class Kernel>
struct for_gpus<hierarchical_launch<Dimensions, Kernel>>
    : gpu::compiled<hierarchical_launch<Dimensions, Kernel>, kernel_form::hierarchical> {
  static void describe(const auto& launch, gpu_work& work) {
    work = {&for_gpus::kernel(), by_axes(launch.groups), by_axes(launch.items)};
  }
};

template <class Name, class Launch>
inline const kernel_listing gpu_listing_of{record_of<Name>, Launch::call_type::attributes,
                                           &for_gpus<Launch>::kernel()};

} // namespace sycl::detail
