// A thread's place in its block and its warp. Only the compiler's pass for the GPU sees this.
#pragma once

#include <sycl/detail/gpu/team_steps.hpp>
#include <sycl/detail/gpu/work.hpp>

#include <cstdint>

// Any function may call these, and these may call the GPU's built-ins.
#pragma clang force_cuda_host_device begin
namespace sycl::detail::gpu {

inline constexpr unsigned warp_size = 32;

/// By CUDA's axes, of which 0 is x.
inline unsigned thread_id(int axis) noexcept {
  return static_cast<unsigned>(axis == 0   ? __nvvm_read_ptx_sreg_tid_x()
                               : axis == 1 ? __nvvm_read_ptx_sreg_tid_y()
                                           : __nvvm_read_ptx_sreg_tid_z());
}
template <int> unsigned item_id(int axis) noexcept { return thread_id(axis); }
inline unsigned block_size(int axis) noexcept {
  return static_cast<unsigned>(axis == 0   ? __nvvm_read_ptx_sreg_ntid_x()
                               : axis == 1 ? __nvvm_read_ptx_sreg_ntid_y()
                                           : __nvvm_read_ptx_sreg_ntid_z());
}
inline unsigned block_id(int axis) noexcept {
  return static_cast<unsigned>(axis == 0   ? __nvvm_read_ptx_sreg_ctaid_x()
                               : axis == 1 ? __nvvm_read_ptx_sreg_ctaid_y()
                                           : __nvvm_read_ptx_sreg_ctaid_z());
}
inline unsigned grid_size(int axis) noexcept {
  return static_cast<unsigned>(axis == 0   ? __nvvm_read_ptx_sreg_nctaid_x()
                               : axis == 1 ? __nvvm_read_ptx_sreg_nctaid_y()
                                           : __nvvm_read_ptx_sreg_nctaid_z());
}

inline unsigned threads_in_block() noexcept {
  return block_size(0) * block_size(1) * block_size(2);
}
inline unsigned thread_in_block() noexcept {
  return (((thread_id(2) * block_size(1)) + thread_id(1)) * block_size(0)) + thread_id(0);
}
inline std::size_t thread_along(const grid_part& part, int axis) noexcept {
  const std::size_t block = part.first_block[static_cast<std::size_t>(axis)] + block_id(axis);
  return (block * block_size(axis)) + thread_id(axis);
}
inline std::uint64_t thread_in_grid() noexcept {
  const std::uint64_t block =
      (((std::uint64_t{block_id(2)} * grid_size(1)) + block_id(1)) * grid_size(0)) + block_id(0);
  return (block * max_group_size) + thread_in_block();
}
inline item_place place_in_grid() noexcept {
  item_place place;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    const auto at = static_cast<std::size_t>(axis);
    place.group[at] = block_id(axis);
    place.local[at] = thread_id(axis);
    place.groups[at] = grid_size(axis);
    place.items[at] = block_size(axis);
  }
  return place;
}

inline share share_of(std::size_t count) noexcept {
  return {(std::size_t{block_id(0)} * block_size(0)) + thread_id(0), count,
          std::size_t{grid_size(0)} * block_size(0)};
}

inline void sync_block() noexcept { __syncthreads(); }

/// Aligned lanes of one warp, as the thread `index` of the block sees them. The last such group of
/// the block may have fewer than `Lanes`.
template <unsigned Lanes> struct team {
  static_assert(Lanes <= warp_size, "a sub-group on a GPU has at most 32 items");

  unsigned lane;
  unsigned size;
  /// The warp's lane that is the team's first.
  unsigned first;

  explicit team(unsigned index) noexcept
      : lane(index % Lanes), size(threads_in_block() - (index - lane)),
        first((index - lane) % warp_size) {
    if (size > Lanes) size = Lanes;
  }

  /// It may name lanes that the block lacks, which count as having exited. A constant mask spares
  /// each shuffle a test and a barrier.
  unsigned mask() const noexcept { return ~0U >> (warp_size - Lanes) << first; }

  template <class T> T shuffle(const T& value, unsigned from) const noexcept {
    return by_words(value, [&](int word) {
      return __nvvm_shfl_sync_idx_i32(mask(), word, static_cast<int>(first + from), warp_size - 1);
    });
  }
  /// The caller's own value if the team has no such lane.
  template <neighbour Where, class T>
  T shuffle_by(const T& value, std::size_t distance) const noexcept {
    const int by = distance < Lanes ? static_cast<int>(distance) : 0;
    // The bits of a lane's number that are its team's, and then the last lane that it may read.
    const auto limit =
        static_cast<int>(((warp_size - Lanes) << 8) | (Where == neighbour::below ? 0 : size - 1));
    return by_words(value, [&](int word) {
      return Where == neighbour::above   ? __nvvm_shfl_sync_down_i32(mask(), word, by, limit)
             : Where == neighbour::below ? __nvvm_shfl_sync_up_i32(mask(), word, by, limit)
                                         : __nvvm_shfl_sync_bfly_i32(mask(), word, by, limit);
    });
  }

  /// The fold of the values up to and with the caller's, in order.
  template <class T, class Op> T scan(T x, Op& op) const {
#pragma unroll
    for (unsigned step = 1; step < Lanes; step *= 2) {
      const T earlier = shuffle_by<neighbour::below>(x, step);
      if (lane >= step) x = static_cast<T>(op(earlier, x));
    }
    return x;
  }
};

} // namespace sycl::detail::gpu
#pragma clang force_cuda_host_device end
