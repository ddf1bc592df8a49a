// What one GPU thread does for each form of kernel. Only the passes for devices see this.
//
// Without reductions a thread is one item, and a grid beyond CUDA's limits is launched in parts.
// With them, a fixed grid strides over the work, and a second kernel merges its partial results in
// order; so every run on one GPU gives the same bits.
#pragma once

#include <sycl/detail/gpu/work.hpp>
#include <sycl/detail/kernel/collectives.hpp>
#include <sycl/detail/launch/cpu.hpp>

#pragma clang force_cuda_host_device begin
namespace sycl::detail::gpu {

template <int Dimensions, class Axis> id<Dimensions> from_axes(Axis along) noexcept {
  id<Dimensions> at;
#pragma unroll
  for (int d = 0; d < Dimensions; ++d) at[d] = along(Dimensions - 1 - d);
  return at;
}

inline std::size_t block_in_grid(const grid_part& part, int axis) noexcept {
  return part.first_block[static_cast<std::size_t>(axis)] + block_id(axis);
}

/// Takes the reduction's partial results off the front of `room`.
template <class Reduction>
typename Reduction::slot* carve(std::byte*& room, const grid_part& part) noexcept {
  const std::size_t sets = std::size_t{part.blocks} * (Reduction::in_registers ? 1 : part.threads);
  auto* const slots = reinterpret_cast<typename Reduction::slot*>(room);
  room +=
      (sets * Reduction::bytes + partials_alignment - 1) / partials_alignment * partials_alignment;
  return slots;
}

template <class Reduction>
typename Reduction::slot merged_over_block(const Reduction& of, typename Reduction::slot own) {
  using slot = typename Reduction::slot;
  return fold_items<fold::total, slot>({nullptr, thread_in_block(), true}, own, nullptr,
                                       [&](slot into, const slot& from) {
                                         of.merge(into, from);
                                         return into;
                                       });
}

/// What one thread folds into: registers, which its block merges at the end, or else its own set of
/// partial results.
template <class Reduction> class accumulator {
  using slot = typename Reduction::slot;
  static constexpr std::size_t extent = Reduction::extent;

public:
  /// Whether it sums in two levels, to keep rounding errors small. That doubles its registers.
  static constexpr bool has_two_levels =
      Reduction::in_registers && Reduction::longest_chain != SIZE_MAX;

  accumulator(const Reduction& of, std::byte*& room, const grid_part& part)
      : of_(of), partials_(carve<Reduction>(room, part)) {
    const std::size_t block = block_id(0);
    partials_ +=
        extent * (Reduction::in_registers ? block : (block * part.threads) + thread_in_block());
    for (std::size_t i = 0; i < extent; ++i) ::new (slots() + i) slot(of.empty());
    if constexpr (has_two_levels) {
      for (std::size_t i = 0; i < extent; ++i) ::new (earlier_ + i) slot(of.empty());
    }
  }
  accumulator(const accumulator&) = delete;
  ~accumulator() {
    if constexpr (Reduction::in_registers) {
      for (std::size_t i = 0; i < extent; ++i) {
        const slot total = merged_over_block(of_, has_two_levels ? earlier_[i] : own_[i]);
        if (thread_in_block() == 0) ::new (partials_ + i) slot(total);
      }
    }
  }

  typename Reduction::view view() { return of_.reducer_for(slots()); }
  /// It has to be called after the last item too.
  void set_aside() {
    if constexpr (has_two_levels) {
      for (std::size_t i = 0; i < extent; ++i) {
        of_.merge(earlier_[i], own_[i]);
        ::new (own_ + i) slot(of_.empty());
      }
    }
  }

private:
  slot* slots() noexcept { return Reduction::in_registers ? own_ : partials_; }

  const Reduction& of_;
  slot* partials_;
  union {
    slot own_[Reduction::in_registers && extent > 0 ? extent : 1];
  };
  union {
    slot earlier_[has_two_levels && extent > 0 ? extent : 1];
  };
};

/// Calls `visit` for every `stride`th number from `first` on, up to `end`.
template <class Visit, class... Reductions>
void stride_over(std::size_t first, std::size_t end, std::size_t stride, Visit visit,
                 accumulator<Reductions>&... into) {
  constexpr std::size_t chain = std::min({Reductions::longest_chain...});
  for (std::size_t i = first; i < end; (into.set_aside(), ...)) {
    std::size_t stop = end;
    if constexpr ((accumulator<Reductions>::has_two_levels || ...))
      stop = i + std::min(end - i, chain * stride);
    for (; i < stop; i += stride) visit(i);
  }
}

template <class Loop, class... Reductions>
void with_accumulators(const std::tuple<Reductions...>& all, const grid_part& part, Loop loop) {
  std::byte* room = part.partials;
  // clang evaluates arguments from left to right.
  std::apply([&](const Reductions&... each) { loop(accumulator<Reductions>(each, room, part)...); },
             all);
}

template <class Reduction>
void merge_one(const Reduction& of, std::byte*& room, const grid_part& part) {
  const auto* const partials = carve<Reduction>(room, part);
  const std::size_t sets = std::size_t{part.blocks} * (Reduction::in_registers ? 1 : part.threads);
  for (std::size_t i = block_id(0); i < Reduction::extent; i += grid_size(0)) {
    typename Reduction::slot own = of.empty();
    for (std::size_t set = thread_id(0); set < sets; set += block_size(0))
      of.merge(own, partials[(set * Reduction::extent) + i]);
    const auto total = merged_over_block(of, own);
    if (thread_id(0) == 0) of.finish(i, total);
  }
}

template <class... Reductions>
void merge(const std::tuple<Reductions...>& all, const grid_part& part) {
#if __SYCL_CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  std::byte* room = part.partials;
  std::apply([&](const Reductions&... each) { (gpu::merge_one(each, room, part), ...); }, all);
}

template <class Kernel> void run(const single_launch<Kernel>& launch, const grid_part& part) {
  call_kernel(launch.kernel, part.constants);
}

template <int Dimensions, class Kernel, class... Reductions>
void run(const range_launch<Dimensions, Kernel, Reductions...>& launch, const grid_part& part) {
  const auto call = [&](id<Dimensions> at, auto&... into) {
    launch.call(launch.kernel, part.constants, at + launch.offset, launch.extent, launch.offset,
                into.view()...);
  };
  if constexpr (sizeof...(Reductions) == 0) {
    const auto at = from_axes<Dimensions>([&](int axis) { return thread_along(part, axis); });
    for (int d = 0; d < Dimensions; ++d) {
      if (at[d] >= launch.extent[d]) return;
    }
    call(at);
  } else {
    with_accumulators(launch.reductions, part, [&](auto&&... into) {
      const share own = share_of(launch.extent.size());
      gpu::stride_over(
          own.first, own.end, own.stride,
          [&](std::size_t i) { call(position(i, launch.extent), into...); }, into...);
    });
  }
}

template <int Dimensions, class Kernel, class... Reductions>
void run(const group_launch<Dimensions, Kernel, Reductions...>& launch, const grid_part& part) {
  // The hardware's numbers have 32 bits, and the compiler knows it.
  id<Dimensions> local = from_axes<Dimensions>(item_id<Dimensions>);
  range<Dimensions> items;
#pragma unroll
  for (int d = 0; d < Dimensions; ++d) items[d] = block_size(Dimensions - 1 - d);
  if constexpr (Dimensions == 3) {
    const auto size = [&](int d) { return static_cast<unsigned>(launch.items[d]); };
    if (size(0) > max_block_depth) {
      const auto index = static_cast<unsigned>(thread_id(0));
      const unsigned row = index / size(2);
      local = {row / size(1), row % size(1), index % size(2)};
      items = {size(0), size(1), size(2)};
    }
  }
  const auto call = [&](id<Dimensions> at, auto&... into) {
    const auto in = internals::make<group<Dimensions>>(at, launch.groups, local, items, nullptr);
    call_at(launch.kernel, part.constants,
            internals::make<nd_item<Dimensions>>(in, (at * items) + local + launch.offset,
                                                 launch.offset),
            into.view()...);
  };
  if constexpr (sizeof...(Reductions) == 0) {
    call(from_axes<Dimensions>([&](int axis) { return block_in_grid(part, axis); }));
  } else {
    with_accumulators(launch.reductions, part, [&](auto&&... into) {
      const auto run_group = [&](std::size_t i) {
        call(position(i, launch.groups), into...);
        sync_block(); // The next work-group has the same local memory.
      };
      gpu::stride_over(block_id(0), launch.groups.size(), grid_size(0), run_group, into...);
    });
  }
}

/// Only a compiler could share the variables of the work-group's scope among threads, so one thread
/// runs a whole work-group.
template <int Dimensions, class Kernel>
void run(const hierarchical_launch<Dimensions, Kernel>& launch, const grid_part& part) {
  for (std::size_t i = block_id(0); i < launch.groups.size(); i += grid_size(0)) {
    call_at(launch.kernel, part.constants,
            internals::make<group<Dimensions>>(position(i, launch.groups), launch.groups,
                                               id<Dimensions>(), launch.items, nullptr));
  }
}

} // namespace sycl::detail::gpu
#pragma clang force_cuda_host_device end
