// An item's place in its work-group and its sub-group, under the names of gpu/warp.hpp. Only the
// pass for SPIR-V sees this.
#pragma once

#include <sycl/detail/gpu/team_steps.hpp>
#include <sycl/detail/gpu/work.hpp>
#include <sycl/detail/spirv/markers.hpp>

#include <algorithm>

namespace sycl::detail {

namespace spirv {

// The code generator knows OpenCL C's built-in functions by their mangled names.
[[gnu::const]] std::size_t local_id(unsigned axis) asm("_Z12get_local_idj");
[[gnu::const]] std::size_t local_size(unsigned axis) asm("_Z14get_local_sizej");
[[gnu::const]] std::size_t group_id(unsigned axis) asm("_Z12get_group_idj");
[[gnu::const]] std::size_t group_count(unsigned axis) asm("_Z14get_num_groupsj");
[[gnu::const]] std::size_t global_id(unsigned axis) asm("_Z13get_global_idj");
unsigned shuffle(unsigned word, unsigned lane) asm("_Z17sub_group_shufflejj");
[[gnu::const]] __attribute__((opencl_global)) void* to_global(void* plain) asm("__to_global");
[[gnu::const]] __attribute__((opencl_local)) void* to_local(void* plain) asm("__to_local");
void control_barrier(int items, int memory, int semantics) asm("_Z22__spirv_ControlBarrieriii");

inline constexpr int work_group_scope = 2;
inline constexpr int sub_group_scope = 3;
/// Acquire and release, of local and global memory.
inline constexpr int barrier_semantics = 0x8 | 0x100 | 0x200;

} // namespace spirv

namespace gpu {

// A detour through 32 bits would hide from the driver that neighbouring items have neighbouring
// ids.
inline std::size_t block_size(int axis) noexcept {
  if (!quiesce_spirv_is_flat()) return spirv::local_size(axis);
  return axis == 0   ? quiesce_spirv_number(spirv::items_x)
         : axis == 1 ? quiesce_spirv_number(spirv::items_y)
                     : quiesce_spirv_number(spirv::items_z);
}
inline std::size_t thread_id(int axis) noexcept {
  if (!quiesce_spirv_is_flat()) return spirv::local_id(axis);
  const auto index = static_cast<unsigned>(spirv::local_id(0));
  const auto width = static_cast<unsigned>(block_size(0));
  const auto height = static_cast<unsigned>(block_size(1));
  return axis == 0 ? index % width : axis == 1 ? index / width % height : index / width / height;
}
/// The same in a kernel of so many dimensions.
template <int Dimensions> std::size_t item_id(int axis) noexcept {
  return Dimensions == 1 ? spirv::local_id(0) : thread_id(axis);
}
inline std::size_t block_id(int axis) noexcept { return spirv::group_id(axis); }
inline std::size_t grid_size(int axis) noexcept { return spirv::group_count(axis); }

inline unsigned threads_in_block() noexcept {
  return static_cast<unsigned>(spirv::local_size(0) * spirv::local_size(1) * spirv::local_size(2));
}
inline unsigned thread_in_block() noexcept {
  using namespace spirv;
  return static_cast<unsigned>((((local_id(2) * local_size(1)) + local_id(1)) * local_size(0)) +
                               local_id(0));
}
inline std::size_t thread_along(const grid_part& /*part*/, int axis) noexcept {
  return spirv::global_id(axis);
}
inline std::uint64_t thread_in_grid() noexcept {
  const std::uint64_t block =
      (((block_id(2) * grid_size(1)) + block_id(1)) * grid_size(0)) + block_id(0);
  return (block * threads_in_block()) + thread_in_block();
}
inline item_place place_in_grid() noexcept {
  return {nullptr,
          {block_id(0), block_id(1), block_id(2)},
          {thread_id(0), thread_id(1), thread_id(2)},
          {},
          {grid_size(0), grid_size(1), grid_size(2)},
          {block_size(0), block_size(1), block_size(2)}};
}

/// Each work-group has a stretch of its own, which a CPU's caches need.
inline share share_of(std::size_t count) noexcept {
  const std::size_t rows = ((count - 1) / (grid_size(0) * block_size(0))) + 1;
  const std::size_t first = block_id(0) * rows * block_size(0);
  return {first + item_id<1>(0), std::min(count, first + (rows * block_size(0))), block_size(0)};
}

inline void sync_block() noexcept {
  spirv::control_barrier(spirv::work_group_scope, spirv::work_group_scope,
                         spirv::barrier_semantics);
}

/// A sub-group, as the item `index` of the work-group sees it. The last may be short.
struct team {
  unsigned lane;
  unsigned size;

  explicit team(unsigned index) noexcept
      : lane(index % sub_group_size),
        size(std::min(threads_in_block() - (index - lane), sub_group_size)) {}

  static void sync() noexcept {
    quiesce_spirv_lanes(sub_group_size);
    spirv::control_barrier(spirv::sub_group_scope, spirv::sub_group_scope,
                           spirv::barrier_semantics);
  }

  /// The caller's own value if the team has no such lane.
  template <class T> T shuffle(const T& value, std::size_t from) const noexcept {
    quiesce_spirv_lanes(sub_group_size);
    const unsigned source = from < size ? static_cast<unsigned>(from) : lane;
    return by_words(value, [&](int word) { return spirv::shuffle(word, source); });
  }
  template <neighbour Where, class T>
  T shuffle_by(const T& value, std::size_t distance) const noexcept {
    const std::size_t by = distance < sub_group_size ? distance : 0;
    return shuffle(value, Where == neighbour::above   ? lane + by
                          : Where == neighbour::below ? lane - by
                                                      : lane ^ by);
  }

  /// The fold of the values up to and with the caller's, in order.
  template <class T, class Op> T scan(T x, Op& op) const {
#pragma unroll
    for (unsigned step = 1; step < sub_group_size; step *= 2) {
      const T earlier = shuffle_by<neighbour::below>(x, step);
      if (lane >= step) x = static_cast<T>(op(earlier, x));
    }
    return x;
  }
};

} // namespace gpu

} // namespace sycl::detail
