// What the items of a group do together on the CPU. gpu/collectives.hpp has the same functions.
#pragma once

#include <sycl/detail/cpu/fibers.hpp>

#include <new>

namespace sycl::detail {

inline std::byte* group_memory() noexcept { return local_memory; }

/// One object for the work-group, on which one item calls `make` before any gets it.
template <class T, class Site, bool Writes, class Make>
T* group_object(membership self, Make make) {
  const local_object found = next_local_object(self, sizeof(T), alignof(T));
  if (found.fresh) make(found.address);
  return static_cast<T*>(found.address);
}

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

/// Folds the items' values in order. Without `start`, the first value starts.
template <fold Kind, class T, class V, class Op>
T fold_items(membership self, const V& x, const T* start, Op op) {
  struct share {
    V given;
    T result;
  };
  const auto serve = [&](shares<share> all) {
    bool begun = start != nullptr;
    T sum = begun ? *start : static_cast<T>(x);
    all.for_each([&](share& each) {
      if (Kind == fold::exclusive) each.result = sum;
      sum = begun ? static_cast<T>(op(sum, each.given)) : static_cast<T>(each.given);
      begun = true;
      if (Kind == fold::inclusive) each.result = sum;
    });
    if (Kind == fold::total) all.for_each([&](share& each) { each.result = sum; });
  };
  return meet(self, share{x, static_cast<T>(x)}, serve).result;
}

inline bool any_item(membership self, bool holds) {
  return fold_items<fold::total, bool>(self, holds, nullptr, [](bool a, bool b) { return a || b; });
}

/// Calls `visit` once for each index, between barriers.
template <class Visit> void share_out(membership self, std::size_t count, Visit visit) {
  once<bool>(self, [&] {
    for (std::size_t i = 0; i < count; ++i) visit(i);
    return true;
  });
}

/// Folds `get(i)` into `sum`, and returns that. A scan gives its results to `put`, which may
/// overwrite what `get` has read.
template <fold Kind, class T, class Op, class Get, class Put>
T fold_range(membership self, std::size_t count, T sum, Op op, Get get, Put put) {
  return once<T>(self, [&] {
    for (std::size_t i = 0; i < count; ++i) {
      const T next = static_cast<T>(op(sum, get(i)));
      if constexpr (Kind != fold::total) put(i, Kind == fold::inclusive ? next : sum);
      sum = next;
    }
    return sum;
  });
}

} // namespace sycl::detail
