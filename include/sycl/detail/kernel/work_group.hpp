// How the items of a running work-group meet.
//
// One thread runs a work-group, item after item in a plain loop. The first item to reach a barrier
// forks the group: the later items get fibers, and all take turns. In a kernel without barriers the
// frame's address goes nowhere, so the compiler drops the frame and can vectorise the loop.
#pragma once

#include <quiesce/detail/export.hpp>

#include <cstddef>
#include <new>
#include <span>

namespace sycl::detail {

inline constexpr std::size_t max_group_size = 1024;
inline constexpr std::size_t max_local_bytes = std::size_t{1} << 20;

#ifdef QUIESCE_SYCL_SUB_GROUP_SIZE
inline constexpr unsigned sub_group_size = QUIESCE_SYCL_SUB_GROUP_SIZE;
#else
inline constexpr unsigned sub_group_size = 32;
#endif
static_assert(sub_group_size >= 1 && sub_group_size <= 64 &&
                  (sub_group_size & (sub_group_size - 1)) == 0,
              "QUIESCE_SYCL_SUB_GROUP_SIZE has to be a power of two, up to 64");

class item_ring;

/// It belongs to the thread that runs the group.
struct group_frame {
  void (*run_item)(group_frame& frame, unsigned index);
  unsigned items;
  unsigned lanes;
  /// Null until the group has forked.
  item_ring* ring = nullptr;
  bool has_own_locals = false;
};

/// An item's place in its work-group or sub-group. A hierarchical kernel has no frame.
struct membership {
  group_frame* frame;
  /// Within the work-group.
  unsigned index;
  bool whole_group;
};

/// What an item brings to a collective. It stays on the item's stack while the item is suspended.
struct contribution {
  const void* kind;
  bool served = false;
};

/// The item that has just left, and where to note that.
struct resumption {
  void* context;
  void** slot;
};

/// These return when the calling item has its next turn.
QUIESCE_API resumption yield_in_group(group_frame& frame, unsigned index);
QUIESCE_API resumption yield_in_sub_group(group_frame& frame, unsigned index);
QUIESCE_API resumption yield_with(membership self, contribution& mine);
/// The contributions of the same kind as `mine`, by local index, now marked as served. An item that
/// does not take part is null.
QUIESCE_API std::span<contribution* const> collect(membership self, const contribution& mine);
/// For the item that forked its group, once it has ended: runs the others to their ends.
QUIESCE_API void join_items() noexcept;

/// Around a run of work-groups on one thread. The end throws what an item on a fiber threw.
QUIESCE_API void begin_groups(std::size_t local_bytes);
QUIESCE_API void end_groups();
/// The memory of the calling thread's work-group, in which each local accessor has its offset.
[[gnu::tls_model(
    "initial-exec")]] QUIESCE_API extern constinit thread_local std::byte* local_memory;

struct local_object {
  void* address;
  /// The caller is the first of its group to ask.
  bool fresh;
};
/// Each item's first call gives the group's first object, and so on.
QUIESCE_API local_object next_local_object(membership self, std::size_t size,
                                           std::size_t alignment);

// The switch comes back straight into the kernel. A return on the way would be mispredicted.
inline void barrier(membership self) {
  if (!self.frame) return;
  const resumption from = self.whole_group ? yield_in_group(*self.frame, self.index)
                                           : yield_in_sub_group(*self.frame, self.index);
  *from.slot = from.context;
}

/// The shares of a collective, by local index.
template <class Share> class shares {
public:
  struct entry : contribution {
    Share share;
  };

  explicit shares(std::span<contribution* const> all) noexcept : all_(all) {}

  /// Null for an item that is not there.
  Share* at(std::size_t index) const noexcept {
    return index < all_.size() && all_[index] ? &static_cast<entry*>(all_[index])->share : nullptr;
  }
  template <class Visit> void for_each(Visit visit) const {
    for (std::size_t index = 0; index < all_.size(); ++index) {
      if (Share* const each = at(index)) visit(*each);
    }
  }

private:
  std::span<contribution* const> all_;
};

/// A barrier, after which the first item to go on calls `serve` on everybody's shares. So a
/// collective takes one switch for each item. Returns the caller's share.
template <class Share, class Serve> Share meet(membership self, Share mine, Serve serve) {
  static constexpr char kind = 0;
  typename shares<Share>::entry entry{{&kind}, mine};
  if (self.frame) {
    const resumption from = yield_with(self, entry);
    *from.slot = from.context;
    if (!entry.served) serve(shares<Share>(collect(self, entry)));
  } else {
    contribution* const only = &entry;
    serve(shares<Share>({&only, 1}));
  }
  return entry.share;
}

/// Gives every item what one call of `compute` returns.
template <class Result, class Compute> Result once(membership self, Compute compute) {
  union slot {
    char none;
    Result value;
  };
  return meet(self, slot{},
              [&](shares<slot> all) {
                const Result result = compute();
                all.for_each([&](slot& each) { ::new (&each.value) Result(result); });
              })
      .value;
}

/// Gives each item the value of the one at `source`, or its own if that one is not there.
template <class T> T value_from(membership self, const T& value, std::size_t source) {
  struct share {
    T offered;
    T taken;
    std::size_t source;
  };
  return meet(self, share{value, value, source},
              [](shares<share> all) {
                all.for_each([&](share& each) {
                  if (const share* const other = all.at(each.source)) each.taken = other->offered;
                });
              })
      .taken;
}

} // namespace sycl::detail
