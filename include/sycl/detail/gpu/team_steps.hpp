// What CUDA's warps and SPIR-V's sub-groups do alike. Only the passes for devices see this.
#pragma once

#include <sycl/detail/common/work_group.hpp>

#include <cstring>

#pragma clang force_cuda_host_device begin
namespace sycl::detail::gpu {

/// A thread's part of a range: every `stride`th number from `first` on, up to `end`.
struct share {
  std::size_t first, end, stride;
};

/// A copy of `value` in which each word has been through `change`.
template <class T, class Change> T by_words(const T& value, Change change) noexcept {
  int words[(sizeof(T) + 3) / 4]{};
  std::memcpy(words, __builtin_addressof(value), sizeof(T));
#pragma unroll
  for (int& each : words) each = change(each);
  T result = value;
  std::memcpy(static_cast<void*>(__builtin_addressof(result)), words, sizeof(T));
  return result;
}

/// Finishes a fold, given the team's scan and the fold of all that comes before the team, if any.
template <fold Kind, class T, class Team, class Op>
T after(const Team& own, const T& scan, bool has_before, const T& before, Op& op) {
  if constexpr (Kind == fold::exclusive) {
    const T earlier = own.template shuffle_by<neighbour::below>(scan, 1);
    return own.lane == 0 ? before : static_cast<T>(op(before, earlier));
  } else {
    const T part = Kind == fold::total ? own.shuffle(scan, own.size - 1) : scan;
    return has_before ? static_cast<T>(op(before, part)) : part;
  }
}

} // namespace sycl::detail::gpu
#pragma clang force_cuda_host_device end
