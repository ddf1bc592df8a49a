// Spreads a kernel over the cores, and keeps and merges the partial results of its reductions.
#pragma once

#include <quiesce/parallel_for.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>

namespace sycl::detail {

/// A reduction's partial results: a set of them for each part of a loop.
template <class Reduction> class partials {
  using slot = typename Reduction::slot;
  static constexpr std::size_t extent = Reduction::extent;

public:
  partials(const Reduction& of, std::size_t sets)
      : of_(of), sets_(sets), slots_(std::allocator<slot>().allocate(sets * extent)) {
    std::uninitialized_fill_n(slots_, sets * extent, of.empty());
  }
  partials(const partials&) = delete;
  ~partials() {
    std::destroy_n(slots_, sets_ * extent);
    std::allocator<slot>().deallocate(slots_, sets_ * extent);
  }

  slot* at(std::size_t set) const noexcept { return slots_ + (set * extent); }
  /// Leaves the set empty.
  void move_into(slot* earlier, std::size_t set) const {
    for (std::size_t i = 0; i < extent; ++i) {
      of_.merge(earlier[i], at(set)[i]);
      std::destroy_at(at(set) + i);
      std::construct_at(at(set) + i, of_.empty());
    }
  }
  /// Merges the sets in pairs, and gives the variables their results.
  void finish() const {
    for (std::size_t step = 1; step < sets_; step *= 2) {
      for (std::size_t set = 0; set + step < sets_; set += 2 * step) {
        for (std::size_t i = 0; i < extent; ++i) of_.merge(at(set)[i], at(set + step)[i]);
      }
    }
    for (std::size_t i = 0; i < extent; ++i) of_.finish(i, slots_[i]);
  }

private:
  const Reduction& of_;
  std::size_t sets_;
  slot* slots_;
};

/// What one thread folds into while it runs a block: its own slots if they are few, of which there
/// is one for each lane, or else the block's.
template <class Reduction, std::size_t Lanes> class accumulator {
  using slot = typename Reduction::slot;
  static constexpr bool own = Reduction::in_lanes;

public:
  accumulator(const Reduction& of, slot* block) : of_(of), block_(block) {
    if constexpr (own) lanes_.fill(of.empty());
  }
  accumulator(const accumulator&) = delete;
  ~accumulator() {
    if constexpr (own) {
      for (const slot& each : lanes_) of_.merge(*block_, each);
    }
  }

  typename Reduction::view in_lane(std::size_t lane) {
    if constexpr (own) {
      return of_.reducer_for(&lanes_[lane]);
    } else {
      return of_.reducer_for(block_);
    }
  }

private:
  const Reduction of_;
  slot* block_;
  std::array<slot, own ? Lanes : 0> lanes_;
};

/// Runs a block in pieces of `piece` units, and merges their results in pairs, so that the rounding
/// error grows only with the logarithm of its length. Like a binary counter, it keeps a result for
/// each bit that is set in the number of pieces so far.
template <class Run, class... Reductions>
void run_in_pieces(std::size_t begin, std::size_t end, std::size_t piece, const Run& run,
                   typename Reductions::slot*... into, const partials<Reductions>&... stack) {
  std::size_t top = 0;
  for (std::size_t done = 1; begin < end; begin += piece, ++done, ++top) {
    run(begin, std::min(end, begin + piece), stack.at(top)...);
    for (std::size_t bits = done; bits % 2 == 0; bits /= 2, --top)
      (stack.move_into(stack.at(top - 1), top), ...);
  }
  for (; top > 1; --top) (stack.move_into(stack.at(top - 2), top - 1), ...);
  (stack.move_into(into, 0), ...);
}

/// Shares `count` units, which have `items` in all, among the cores, as `run(begin, end,
/// slots...)`. `run` spreads its items evenly over that many `lanes`. With reductions the blocks
/// depend on the count alone and are merged in a fixed order, so every run gives the same bits.
template <class Run, class... Reductions>
void spread(std::size_t count, [[maybe_unused]] std::size_t items,
            [[maybe_unused]] std::size_t lanes, const Run& run, const Reductions&... reductions) {
  if constexpr (sizeof...(Reductions) == 0) {
    quiesce::parallel_for(count, run);
  } else {
    constexpr std::size_t bytes = (1 + ... + Reductions::bytes);
    constexpr std::size_t most = std::clamp<std::size_t>((std::size_t{1} << 24) / bytes, 16, 1024);
    // Each piece costs a step for every element.
    constexpr std::size_t chain =
        std::max(std::min({Reductions::longest_chain...}), 8 * (0 + ... + Reductions::extent));
    const std::size_t blocks = std::min({count, most, std::max<std::size_t>(64, items / 16384)});
    const auto run_block = [&](std::size_t begin, std::size_t end,
                               typename Reductions::slot*... slots) {
      if constexpr (chain != SIZE_MAX) {
        const std::size_t piece = std::max<std::size_t>(chain * lanes / (items / count), 1);
        if (end - begin > piece) {
          const std::size_t depth = std::bit_width((end - begin) / piece) + 1;
          return run_in_pieces<Run, Reductions...>(begin, end, piece, run, slots...,
                                                   partials<Reductions>(reductions, depth)...);
        }
      }
      run(begin, end, slots...);
    };
    [&](const partials<Reductions>&... results) {
      const auto start_of = [&](std::size_t block) {
        return (block * (count / blocks)) + std::min(block, count % blocks);
      };
      quiesce::parallel_for(blocks, [&](std::size_t begin, std::size_t end) {
        for (std::size_t block = begin; block < end; ++block)
          run_block(start_of(block), start_of(block + 1), results.at(block)...);
      });
      (results.finish(), ...);
    }(partials<Reductions>(reductions, std::max<std::size_t>(blocks, 1))...);
  }
}

} // namespace sycl::detail
