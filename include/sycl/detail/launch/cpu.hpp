// Runs kernels on the CPU: the bodies of their commands, and the loops that are vectorised.
#pragma once

#include <sycl/detail/common/axes.hpp>
#include <sycl/detail/cpu/fibers.hpp>
#include <sycl/detail/cpu/item_loops.hpp>
#include <sycl/detail/kernel/attributes.hpp>
#include <sycl/detail/kernel/nd_item.hpp>
#include <sycl/detail/launch/cpu_reductions.hpp>
#include <sycl/detail/runtime/command.hpp>

#include <climits>
#include <tuple>

// At -O2, g++ vectorises a loop over items only if its function asks for more, has the whole kernel
// in it, and works on its own copy of the kernel. It checks for overlapping arrays as it runs:
// `ivdep` would spare that, but also lets it reorder one item's own loads and stores.
#if defined(__clang__)
#define QUIESCE_ITEM_LOOPS [[gnu::flatten]]
#elif defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define QUIESCE_ITEM_LOOPS [[gnu::flatten, gnu::optimize("O3", "no-trapping-math")]]
#else
#define QUIESCE_ITEM_LOOPS
#endif
#ifdef QUIESCE_DETAIL_HAS_LOOPS
#define QUIESCE_WIDE_VECTORS() quiesce_loops_wide()
#else
#define QUIESCE_WIDE_VECTORS() static_cast<void>(0)
#endif

namespace sycl::detail {

/// Prints what the work-item that has just ended has left in its streams.
QUIESCE_API void flush_item_text() noexcept;

template <class Kernel>
using own_copy =
    std::conditional_t<std::is_trivially_copy_constructible_v<Kernel> && sizeof(Kernel) <= 1024,
                       const Kernel, const Kernel&>;

template <class Kernel, class Index, class... Reducers>
concept takes_index =
    kernel_takes<Kernel, Index, Reducers...> || kernel_takes<Kernel, Index&, Reducers...>;

/// Calls a kernel, with a `kernel_handler` last if it takes one.
template <class Kernel, class... Arguments>
void call_kernel(const Kernel& kernel, const constant_table* constants, Arguments&&... arguments) {
  if constexpr (std::is_invocable_v<const Kernel&, Arguments...>) {
    kernel(std::forward<Arguments>(arguments)...);
  } else {
    static_assert(kernel_takes<Kernel, Arguments...>,
                  "a kernel has a const call operator that takes its item, then a reference to a "
                  "reducer for each reduction, and perhaps a kernel_handler");
    auto handler = internals::make<kernel_handler>(constants);
    kernel(std::forward<Arguments>(arguments)...,
           static_cast<handler_for<Kernel, Arguments...>>(handler));
  }
}

/// The same for a kernel with an index, which it may take by any kind of reference.
template <class Kernel, class Index, class... Reducers>
void call_at(const Kernel& kernel, const constant_table* constants, Index&& index,
             Reducers&&... reducers) {
  call_kernel(kernel, constants, static_cast<index_for<Kernel, Index, Reducers&...>>(index),
              reducers...);
}

/// Whether every index fits an `int`. Loops over those vectorise also where the kernel narrows
/// them.
template <int Dimensions>
bool has_int_indices(const range<Dimensions>& extent, const id<Dimensions>& offset) noexcept {
  return extent[Dimensions - 1] < INT_MAX &&
         offset[Dimensions - 1] < INT_MAX - extent[Dimensions - 1];
}

template <class Kernel> struct single_launch {
  using call_type = kernel_call<Kernel>;

  Kernel kernel;

  void operator()(const launch_context& in) const { call_kernel(kernel, in.constants); }
};

template <int Dimensions, class Kernel, class... Reductions> struct range_launch {
  using call_type = kernel_call<Kernel, item<Dimensions>, typename Reductions::view...>;
  static constexpr int last = Dimensions - 1;
  /// Sums are vectorised by keeping this many apart.
  static constexpr int lanes = sizeof...(Reductions) > 0 && (Reductions::in_lanes && ...) ? 32 : 1;
  template <class Index>
  static constexpr bool takes = takes_index<Kernel, Index, typename Reductions::view&...>;

  range<Dimensions> extent;
  id<Dimensions> offset;
  Kernel kernel;
  [[no_unique_address]] std::tuple<Reductions...> reductions;

  void operator()(const launch_context& in) const {
    const bool in_rows = has_int_indices(extent, offset) && !in.has_streams;
    std::apply(
        [&](const Reductions&... each) {
          const auto run = [&](std::size_t begin, std::size_t end,
                               typename Reductions::slot*... slots) {
            if (in_rows) return run_rows(in.constants, begin, end, each..., slots...);
            for (std::size_t i = begin; i < end; ++i) {
              call(kernel, in.constants, position(i, extent) + offset, extent, offset,
                   each.reducer_for(slots)...);
              if (in.has_streams) flush_item_text();
            }
          };
          // What is left over of each row goes into the first lane.
          const std::size_t even =
              in_rows ? std::clamp<std::size_t>(extent[last] / lanes, 1, lanes) : 1;
          spread(extent.size(), extent.size(), even, run, each...);
        },
        reductions);
  }

  static void call(const Kernel& body, const constant_table* constants, id<Dimensions> at,
                   range<Dimensions> all, id<Dimensions> from,
                   typename Reductions::view&&... into) {
    if constexpr (takes<item<Dimensions>>) {
      call_at(body, constants, internals::make<item<Dimensions>>(at, all, from), into...);
    } else if constexpr (takes<item<Dimensions, false>>) {
      call_at(body, constants, internals::make<item<Dimensions, false>>(at, all), into...);
    } else if constexpr (Dimensions == 1 && !takes<id<Dimensions>>) {
      call_at(body, constants, std::size_t{at[0]}, into...);
    } else {
      call_at(body, constants, id<Dimensions>(at), into...);
    }
  }

  QUIESCE_ITEM_LOOPS void run_rows(const constant_table* constants, std::size_t begin,
                                   std::size_t end, const Reductions&... each,
                                   typename Reductions::slot*... slots) const {
    QUIESCE_WIDE_VECTORS();
    rows(constants, begin, end, accumulator<Reductions, lanes>(each, slots)...);
  }

  void rows(const constant_table* constants, std::size_t begin, std::size_t end,
            accumulator<Reductions, lanes>&&... into) const {
    own_copy<Kernel> body = kernel;
    const range<Dimensions> all = extent;
    const id<Dimensions> from = offset;
    for (id<Dimensions> row = position(begin, all); begin < end; next_row(row, all)) {
      const std::size_t length = std::min(end - begin, all[last] - row[last]);
      begin += length;
      const id<Dimensions> start = row + from;
      const auto run = [&](int x, [[maybe_unused]] int lane) {
        id<Dimensions> at = start;
        at[last] = static_cast<std::size_t>(x);
        call(body, constants, at, all, from, into.in_lane(static_cast<std::size_t>(lane))...);
      };
      int x = static_cast<int>(start[last]);
      const int stop = x + static_cast<int>(length);
      if constexpr (lanes > 1) {
        for (; stop - x >= lanes; x += lanes) {
          for (int lane = 0; lane < lanes; ++lane) run(x + lane, lane);
        }
      }
      for (; x < stop; ++x) run(x, 0);
    }
  }
};

template <int Dimensions, class Kernel, class... Reductions> struct group_launch {
  using call_type = kernel_call<Kernel, nd_item<Dimensions>, typename Reductions::view...>;
  static constexpr int last = Dimensions - 1;

  range<Dimensions> groups;
  range<Dimensions> items;
  id<Dimensions> offset;
  Kernel kernel;
  [[no_unique_address]] std::tuple<Reductions...> reductions;

  /// All that an item on a fiber needs. The items of a group never run at once, so they share
  /// slots.
  struct frame : group_frame {
    const group_launch* launch;
    const constant_table* constants;
    id<Dimensions> group_id;
    std::tuple<typename Reductions::slot*...> slots;

    frame(const frame&) = delete;
    frame(const group_launch& of, unsigned count, const constant_table* table, id<Dimensions> at,
          typename Reductions::slot*... into) noexcept
        : group_frame{run_one, count, sub_group_size}, launch(&of), constants(table), group_id(at),
          slots(into...) {}
    ~frame() {
      if (fibers) join_items();
    }
  };

  void operator()(const launch_context& in) const {
    std::apply(
        [&](const Reductions&... each) {
          const auto run = [&](std::size_t begin, std::size_t end,
                               typename Reductions::slot*... slots) {
            begin_groups(in.local_bytes);
            const bool is_plain = has_int_indices(groups * items, offset) && !in.has_streams;
            const bool is_tracked = tracks_items();
            if (!is_plain || !run_as_loops(is_tracked, in.constants, begin, end, slots...)) {
              is_plain && !is_tracked ? run_groups(in.constants, begin, end, each..., slots...)
                                      : run_item_by_item(in.constants, begin, end, slots...);
            }
            end_groups();
          };
          spread(groups.size(), groups.size() * items.size(), 1, run, each...);
        },
        reductions);
  }

#ifdef QUIESCE_DETAIL_HAS_LOOPS
  /// False if the plug-in has declined the kernel. Then nothing has run.
  bool run_as_loops(bool is_tracked, const constant_table* constants, std::size_t begin,
                    std::size_t end, typename Reductions::slot*... slots) const {
    const auto extent = [this](int axis) {
      return axis <= last ? static_cast<unsigned>(items[last - axis]) : 1;
    };
    for (id<Dimensions> group_id = position(begin, groups); begin < end; ++begin) {
      if (!run_group(*this, extent(0), extent(1), extent(2), is_tracked, constants, group_id[0],
                     group_id[last / 2], group_id[last], slots...))
        return false;
      if (++group_id[last] == groups[last]) next_row(group_id, groups);
    }
    return true;
  }

  /// It is written for one item. Its items share the reductions' slots, so their steps must not
  /// mix.
  [[gnu::noinline]] static bool run_group(const group_launch& self, unsigned x, unsigned y,
                                          unsigned z, bool /*is_tracked*/,
                                          const constant_table* constants, std::size_t first_id,
                                          std::size_t middle_id, std::size_t last_id,
                                          typename Reductions::slot*... slots) {
    quiesce_loops_kernel(Dimensions, sizeof...(Reductions) == 0);
    range<Dimensions> size = self.items;
    id<Dimensions> group_id;
    id<Dimensions> local;
    group_id[last / 2] = middle_id;
    group_id[0] = first_id;
    group_id[last] = last_id;
    local[last] = quiesce_loops_id(0);
    size[last] = x;
    if constexpr (Dimensions > 1) {
      local[last - 1] = quiesce_loops_id(1);
      size[last - 1] = y;
    }
    if constexpr (Dimensions > 2) {
      local[0] = quiesce_loops_id(2);
      size[0] = z;
    }
    id<Dimensions> global = (group_id * size) + self.offset;
    const int along_row = static_cast<int>(global[last]) + static_cast<int>(local[last]);
    global += local;
    global[last] = static_cast<std::size_t>(along_row);
    const auto in = internals::make<group<Dimensions>>(group_id, self.groups, local, size,
                                                       quiesce_loops_frame());
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      call_at(self.kernel, constants, internals::make<nd_item<Dimensions>>(in, global, self.offset),
              std::get<I>(self.reductions).reducer_for(slots)...);
    }(std::index_sequence_for<Reductions...>());
    return true;
  }
#else
  static bool run_as_loops(auto... /*unused*/) noexcept { return false; }
#endif

  void run_item_by_item(const constant_table* constants, std::size_t begin, std::size_t end,
                        typename Reductions::slot*... slots) const {
    item_tracker own;
    for (std::size_t i = begin; i < end; ++i) {
      frame running(*this, static_cast<unsigned>(items.size()), constants, position(i, groups),
                    slots...);
      own.place = {
          &running,      by_axes(running.group_id, 0), {}, by_axes(offset, 0), by_axes(groups),
          by_axes(items)};
      for (own.index = 0; own.index < running.items && !running.fibers; ++own.index) {
        running.run_item(running, own.index);
        flush_item_text();
      }
    }
  }

  static void run_one(group_frame& base, unsigned index) {
    auto& running = static_cast<frame&>(base);
    const group_launch& self = *running.launch;
    const id<Dimensions> local = position(index, self.items);
    const auto in =
        internals::make<group<Dimensions>>(running.group_id, self.groups, local, self.items, &base);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      call_at(self.kernel, running.constants,
              internals::make<nd_item<Dimensions>>(
                  in, (running.group_id * self.items) + local + self.offset, self.offset),
              std::get<I>(self.reductions).reducer_for(std::get<I>(running.slots))...);
    }(std::index_sequence_for<Reductions...>());
  }

  QUIESCE_ITEM_LOOPS void run_groups(const constant_table* constants, std::size_t begin,
                                     std::size_t end, const Reductions&... each,
                                     typename Reductions::slot*... slots) const {
    QUIESCE_WIDE_VECTORS();
    // Only this item's own reducers are private: those on fibers go straight to the block's slots.
    each_group(constants, begin, end, slots..., accumulator<Reductions, 1>(each, slots)...);
  }

  void each_group(const constant_table* constants, std::size_t begin, std::size_t end,
                  typename Reductions::slot*... slots, accumulator<Reductions, 1>&&... into) const {
    own_copy<Kernel> body = kernel;
    const range<Dimensions> all = groups;
    const range<Dimensions> size = items;
    const id<Dimensions> from = offset;
    for (id<Dimensions> group_id = position(begin, all); begin < end; ++begin) {
      frame running(*this, static_cast<unsigned>(size.size()), constants, group_id, slots...);
      const id<Dimensions> origin = (group_id * size) + from;
      const int start = static_cast<int>(origin[last]);
      const int stop = start + static_cast<int>(size[last]);
      for (id<Dimensions> row; row[0] < size[0] && !running.fibers; next_row(row, size)) {
        for (int x = start; x < stop && !running.fibers; ++x) {
          id<Dimensions> local = row;
          id<Dimensions> global = origin + row;
          local[last] = static_cast<std::size_t>(x - start);
          global[last] = static_cast<std::size_t>(x);
          const auto in = internals::make<group<Dimensions>>(group_id, all, local, size, &running);
          call_at(body, constants, internals::make<nd_item<Dimensions>>(in, global, from),
                  into.in_lane(0)...);
        }
      }
      if (++group_id[last] == all[last]) next_row(group_id, all);
    }
  }
};

template <int Dimensions, class Kernel> struct hierarchical_launch {
  using call_type = kernel_call<Kernel, group<Dimensions>>;

  range<Dimensions> groups;
  range<Dimensions> items;
  Kernel kernel;

  void operator()(const launch_context& in) const {
    quiesce::parallel_for(groups.size(), [&](std::size_t begin, std::size_t end) {
      begin_groups(in.local_bytes);
      run_groups(in, begin, end);
      end_groups();
    });
  }

  QUIESCE_ITEM_LOOPS void run_groups(launch_context in, std::size_t begin, std::size_t end) const {
    QUIESCE_WIDE_VECTORS();
    own_copy<Kernel> body = kernel;
    for (std::size_t i = begin; i < end; ++i) {
      call_at(body, in.constants,
              internals::make<group<Dimensions>>(position(i, groups), groups, id<Dimensions>(),
                                                 items, nullptr));
      if (in.has_streams) flush_item_text();
    }
  }
};

} // namespace sycl::detail

#undef QUIESCE_ITEM_LOOPS
#undef QUIESCE_WIDE_VECTORS
