// Gives each kernel its entry points on the GPU. Both passes of `quiesce-c++ --gpu` see this.
#pragma once

#include <sycl/detail/gpu/work.hpp>
#include <sycl/detail/launch/cpu.hpp>
#include <sycl/detail/memory/local_accessor.hpp>
#include <sycl/detail/runtime/kernel_id.hpp>

#ifdef __SYCL_DEVICE_ONLY__
#include <sycl/detail/launch/gpu.hpp>
#endif

namespace sycl::detail::gpu {

struct grid_extent {
  unsigned x, y, z;
};

} // namespace sycl::detail::gpu

/// clang wants a function of this name for the host's stubs, which are never called. With types of
/// ours it overloads CUDA's own, so a program may include that too.
// NOLINTNEXTLINE(readability-identifier-naming)
int cudaLaunchKernel(const void*, sycl::detail::gpu::grid_extent, sycl::detail::gpu::grid_extent,
                     void**, std::size_t, void*);

namespace sycl::detail {

namespace gpu {

/// gpu/support.hpp defines it. Its name is the error message: any other linker, or a link for other
/// GPUs, reports it as undefined.
[[gnu::visibility("hidden")]] int resolve(void** function, const void* entry) asm(
    "this object has GPU kernels, so link it with quiesce-c++ --gpu " QUIESCE_DETAIL_SYCL_GPU);

/// A command as plain bytes. With its size and its kernel's spelling in its type, a kernel whose
/// two passes disagree about those is not found, rather than misread or taken for another.
template <std::size_t Size, std::size_t Alignment, std::uint32_t Spelling>
struct alignas(Alignment) image {
  std::byte bytes[Size];
};

/// A comment in the GPU's code, from which quiesce-c++ names the kernel in its errors.
template <class Kernel> struct signature {
  static constexpr std::string_view prefix = "// SYCL kernel ";
  static constexpr auto text = [] {
    std::array<char, prefix.size() + spelling_of<Kernel>().size()> all{};
    prefix.copy(all.data(), prefix.size());
    spelling_of<Kernel>().copy(all.data() + prefix.size(), all.size() - prefix.size());
    for (char& each : all) each = each < ' ' || each > '~' || each == '$' ? '?' : each;
    return all;
  }();
};

// The linker keeps the functions whose names have "quiesce_sycl_", and what they reach.
template <class Launch, class Image>
__attribute__((global, used)) void
quiesce_sycl_kernel([[maybe_unused]] __attribute__((grid_constant)) const Image launch,
                    [[maybe_unused]] const grid_part part) {
#ifdef __SYCL_DEVICE_ONLY__
  asm((signature<decltype(Launch::kernel)>::text));
  const auto& whole = *reinterpret_cast<const Launch*>(&launch);
  if constexpr (has_local_rows<decltype(Launch::kernel)>) {
    // In this copy of the kernel the compiler knows it, and loads several elements at once.
    if (has_aligned_rows()) return gpu::run(whole, part);
  }
  gpu::run(whole, part);
#endif
}

template <class Launch, class Image>
__attribute__((global, used)) void
quiesce_sycl_merge([[maybe_unused]] __attribute__((grid_constant)) const Image launch,
                   [[maybe_unused]] const grid_part part) {
#ifdef __SYCL_DEVICE_ONLY__
  asm((signature<decltype(Launch::kernel)>::text));
  gpu::merge(reinterpret_cast<const Launch*>(&launch)->reductions, part);
#endif
}

template <class Launch, std::size_t Reductions> struct entries {
  using bytes =
      image<sizeof(Launch), alignof(Launch), hash_of_spelling<decltype(Launch::kernel)>()>;
  static constexpr bool fits = sizeof(Launch) <= max_gpu_kernel_bytes;

  static const void* entry() noexcept {
    if constexpr (fits) return reinterpret_cast<const void*>(&quiesce_sycl_kernel<Launch, bytes>);
    return nullptr;
  }
  static const void* merge_entry() noexcept {
    if constexpr (fits && Reductions > 0)
      return reinterpret_cast<const void*>(&quiesce_sycl_merge<Launch, bytes>);
    return nullptr;
  }
};

} // namespace gpu

} // namespace sycl::detail
