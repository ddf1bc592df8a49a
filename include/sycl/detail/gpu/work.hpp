// What the library needs to know of a command to run it on a GPU. All passes of all compilers see
// it.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>

namespace sycl::detail {

class constant_table;
struct byte_block;
struct loaded_kernel;
namespace spirv {
struct entry;
} // namespace spirv

enum class kernel_form { range, nd_range, hierarchical };

/// CUDA takes 32,764 bytes of parameters. But they follow up to 896 bytes of its own, and an
/// indexed read of what then lies past 32 KiB gives zero, with the assembler of CUDA 13.0.
inline constexpr std::size_t max_gpu_kernel_bytes = std::size_t{31} * 1024;

/// The second parameter of every kernel. The first is the bytes of its command.
struct grid_part {
  /// By CUDA's axes: the block of the whole grid that is this launch's first.
  std::array<std::size_t, 3> first_block;
  /// A list of `flat_constant`, or null.
  const constant_table* constants;
  /// Room for the partial results of reductions, and the shape of the launch that fills it.
  std::byte* partials;
  unsigned blocks;
  unsigned threads;
};

/// Each reduction's partial results start at a multiple of this.
inline constexpr std::size_t partials_alignment = 256;
/// CUDA's limit on a block's z. A deeper work-group lies flat along x.
inline constexpr std::size_t max_block_depth = 64;

/// What any function of a kernel may have to know of its launch. These are added to the size of its
/// dynamic shared memory, the one launch parameter that such a function can read.
namespace launch_mark {

/// Every row of its local accessors starts at `local_alignment`.
inline constexpr unsigned aligned_rows = 1;
/// The items' ids are not the hardware's.
inline constexpr unsigned own_ids = 2;
inline constexpr unsigned all = 3;

} // namespace launch_mark

/// One for each kernel that was compiled for GPUs or to SPIR-V.
struct gpu_kernel {
  /// The host's handles for the kernel, and for the one that merges its reductions. The first is
  /// null if it captures too much, and the second if it has no reductions.
  const void* entry = nullptr;
  const void* merge_entry = nullptr;
  /// `cudaGetFuncBySymbol`, of the CUDA runtime that the kernel was linked with. Null if it was
  /// not compiled for CUDA.
  int (*resolve)(void** function, const void* entry) = nullptr;
  /// The same two for OpenCL devices.
  spirv::entry* spirv_entry = nullptr;
  spirv::entry* spirv_merge_entry = nullptr;
  kernel_form form;
  std::size_t reductions;
  /// The bytes of partial results that each block, and each thread, leaves.
  std::size_t block_bytes;
  std::size_t thread_bytes;
  /// The elements of its largest reduction.
  std::size_t widest;
  /// A list, with an entry for each GPU that has loaded it.
  std::atomic<const loaded_kernel*> loaded{nullptr};
};

/// A kernel, a copy, a fill, or none of them.
struct gpu_work {
  gpu_kernel* kernel = nullptr;
  /// By CUDA's axes. The extent is in work-groups, or in items for a basic kernel.
  std::array<std::size_t, 3> extent{1, 1, 1};
  std::array<std::size_t, 3> items{1, 1, 1};
  bool has_offset = false;

  /// These point into the command.
  byte_block* to = nullptr;
  byte_block* from = nullptr;
  const void* pattern = nullptr;
  std::size_t pattern_bytes = 0;
};

} // namespace sycl::detail
