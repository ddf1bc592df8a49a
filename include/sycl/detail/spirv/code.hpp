// The SPIR-V that quiesce-c++ puts in an object, and the parameters of its kernels. The compiler's
// plug-in writes this, and the library reads it.
#pragma once

#include <quiesce/detail/export.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace sycl::detail {

/// Each file that has SPIR-V calls it as it is loaded.
QUIESCE_API void announce_spirv_code();

} // namespace sycl::detail

namespace sycl::detail::spirv {

/// A kernel's parameters, in order. One for each of its buffers follows, and then one for each word
/// of its command. A driver knows that those are the same for all items, unlike a structure's.
enum parameter : unsigned {
  // Buffers, which may be null. The first has the command if that is too large for parameters.
  command,
  constants,
  partials,
  status,
  // Local memory.
  accessor_memory,
  item_memory,
  object_memory,
  // Numbers of 32 bits.
  reduced_blocks,
  reduced_threads,
  items_x,
  items_y,
  items_z,
  has_own_ids,
  first_buffer
};

/// With these two, the parameters fit the 1,024 bytes that every device takes.
inline constexpr std::size_t most_direct_bytes = 384;
inline constexpr unsigned most_buffers = 64;

/// A buffer has no address. An accessor holds the number of its parameter, counted from 1, above
/// this many bits of offset.
inline constexpr unsigned offset_bits = 48;

/// What a kernel needs of a device.
enum need : std::uint32_t {
  fp64 = 1,
  fp16 = 2,
  atomic64 = 4,
  status_buffer = 8,
  /// Some sub-groups of a work-group may call their functions while the others do not.
  sub_groups_apart = 16
};

/// One kernel, as a module of its own. So a driver builds only what runs, and a kernel that one
/// device lacks a feature for does not hold back the others.
struct kernel_code {
  /// As `typeid` names its key. Null ends a list.
  const char* name;
  const std::uint32_t* words;
  std::uint64_t bytes;
  /// If it has no words: what it does that SPIR-V cannot.
  const char* obstacle;
  /// The reasons to stop. A status is a place in this list, counted from 1.
  const char* const* failures;
  std::uint32_t needs;
  std::uint32_t buffers;
  /// What each item takes of `item_memory`.
  std::uint32_t item_bytes;
  /// Of `object_memory`, which has the objects of `group_local_memory`.
  std::uint32_t object_bytes;
  /// The size of its sub-groups; 0 if it has no sub-group functions.
  std::uint32_t lanes;
};
inline constexpr const char* entry_name = "sycl_kernel";

/// The kernels of one source file.
struct unit {
  const kernel_code* own;
  /// Those that call other files, and so were made by the link; or null.
  const kernel_code* linked;
};

struct built_kernel;

/// The host's handle for one entry point.
struct entry {
  const unit* file;
  const char* name;
  /// A list, with one for each device that has built it.
  std::atomic<const built_kernel*> built{nullptr};
};

} // namespace sycl::detail::spirv
