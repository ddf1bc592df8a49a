// Gives each kernel its entry points in SPIR-V. Both the host's pass and that for SPIR-V see this.
#pragma once

#include <sycl/detail/memory/buffer_window.hpp>
#include <sycl/detail/runtime/kernel_id.hpp>
#include <sycl/detail/spirv/code.hpp>

#ifdef __SPIRV__
#include <sycl/detail/launch/gpu.hpp>
#elif !defined(__GXX_RTTI)
#error "--gpu spirv finds kernels by the names of their types, so it cannot go with -fno-rtti"
#else
#include <typeinfo>

/// quiesce-c++ links it into the host's pass, as the file's own.
extern "C" const sycl::detail::spirv::unit quiesce_spirv_unit;
#endif

namespace sycl::detail::spirv {

/// The host knows an entry point by the name of this type, and the plug-in by that of its function.
/// With a size and a spelling in it, a kernel whose two passes disagree about those is not found,
/// rather than misread or taken for another.
template <class Launch, std::size_t Size, std::uint32_t Spelling, bool Merges> struct key {
  static void anchor() {}
};
template <class Launch, bool Merges>
using key_for = key<Launch, sizeof(Launch), hash_of_spelling<decltype(Launch::kernel)>(), Merges>;

#ifdef __SPIRV__

template <class Launch, bool Merges> void quiesce_sycl_run() {
  const grid_part part{{},
                       static_cast<const constant_table*>(quiesce_spirv_pointer(constants)),
                       static_cast<std::byte*>(quiesce_spirv_pointer(partials)),
                       quiesce_spirv_number(reduced_blocks),
                       quiesce_spirv_number(reduced_threads)};
  const auto& launch = *static_cast<const Launch*>(quiesce_spirv_pointer(command));
  if constexpr (Merges) {
    gpu::merge(launch.reductions, part);
  } else if (requires { launch.offset; } ||
             (local_id(0) & quiesce_spirv_number(has_own_ids)) == 0) {
    // That always holds, but makes every kernel depend on its item. In one that does not, Intel's
    // runtime for CPUs vectorises the loops instead, and crashes on some with math functions.
    gpu::run(launch, part);
  }
}

template <class Launch, bool Merges, std::size_t Reductions>
[[clang::sycl_kernel_entry_point(key_for<Launch, Merges>)]] void quiesce_sycl_kernel() {
  using kernel = decltype(Launch::kernel);
  constexpr std::size_t accessors = (sizeof(kernel) / sizeof(buffer_window<1>)) + Reductions;
  constexpr const char* spelling = spelt<kernel>.data();
  quiesce_spirv_kernel(&key_for<Launch, Merges>::anchor, spelling, sizeof(Launch), alignof(Launch),
                       accessors < most_buffers ? accessors : most_buffers);
  quiesce_sycl_run<Launch, Merges>();
}

#endif

/// quiesce-c++ compares the captures of the two passes in the functions named `quiesce_sycl_`.
template <class Launch, bool Merges, std::size_t Reductions> entry* quiesce_sycl_entry() noexcept {
  if constexpr (Merges && Reductions == 0) {
    return nullptr;
  } else {
#ifdef __SPIRV__
    static_cast<void>(&quiesce_sycl_kernel<Launch, Merges, Reductions>);
    return nullptr;
#elif defined(__SYCL_DEVICE_ONLY__)
    return nullptr;
#else
    static entry only{&quiesce_spirv_unit, typeid(key_for<Launch, Merges>).name()};
    return &only;
#endif
  }
}

} // namespace sycl::detail::spirv
