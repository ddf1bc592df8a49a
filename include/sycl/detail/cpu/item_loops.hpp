// How a kernel with barriers runs on the CPU where clang has Quiesce's plug-in: as loops over its
// items, from one barrier to the next. The plug-in works on a copy of the kernel, and replaces
// these calls. If it declines a kernel, that runs on fibers.
#pragma once

#include <sycl/detail/common/work_group.hpp>

#include <quiesce/detail/export.hpp>

#include <algorithm>
#include <new>

#if defined(QUIESCE_DETAIL_SYCL_LOOPS) && defined(__OPTIMIZE__) && !defined(__SYCL_DEVICE_ONLY__)
#define QUIESCE_DETAIL_HAS_LOOPS
#endif

extern "C" {

/// The library has these. The last gives the calling thread's block of that number.
[[gnu::const]] QUIESCE_API std::byte* quiesce_loops_local_memory() noexcept;
QUIESCE_API unsigned quiesce_loops_vector_bytes() noexcept;
QUIESCE_API void* quiesce_loops_private_memory(unsigned number, std::size_t bytes,
                                               std::size_t alignment);

#ifdef QUIESCE_DETAIL_HAS_LOOPS
/// Marks a function that runs one item, and that is to run a whole group and return true instead.
/// Its first arguments are the launch; the group's three extents, the innermost first; and whether
/// the program asks for its items' places, in which case a kernel that may do so returns false.
/// Without `may_reorder`, an item runs from one barrier to the next before any other does.
void quiesce_loops_kernel(unsigned dimensions, bool may_reorder) noexcept;
/// Marks a function that is to use the widest vectors of the machine that it runs on.
void quiesce_loops_wide() noexcept;
/// True in the plug-in's copy of a kernel, and only there may the rest be called.
[[gnu::const]] bool quiesce_loops_active() noexcept;
/// Whether all items are known to reach every wait together.
[[gnu::const]] bool quiesce_loops_all_present() noexcept;
[[gnu::const]] unsigned quiesce_loops_id(unsigned axis) noexcept;
[[gnu::const]] unsigned quiesce_loops_items() noexcept;
/// Stands for the group's frame. If anything is left that uses it, that might wait.
[[gnu::const]] sycl::detail::group_frame* quiesce_loops_frame() noexcept;
/// Memory for the whole group: the same for each `key`, and without one for each call.
void* quiesce_loops_object(std::size_t bytes, std::size_t alignment, const void* key,
                           bool is_zeroed) noexcept;
/// `level` is a `wait_level`.
void quiesce_loops_wait(unsigned level) noexcept;
#endif
}

#ifdef QUIESCE_DETAIL_HAS_LOOPS
namespace sycl::detail::loops {

/// The first ends a group function. Items go on from there before any that wait at another level.
enum wait_level : unsigned { collective, sub_group, work_group };

inline void barrier(group_member self) noexcept {
  quiesce_loops_wait(self.whole_group ? work_group : sub_group);
}

/// One item's part in a group function. Functions of one `Kind` exchange values even if they are
/// called in different places, as on fibers.
template <class Kind> class meeting {
public:
  explicit meeting(group_member self) noexcept
      : self_(self), first_(self.whole_group ? 0 : self.index & ~(sub_group_size - 1)),
        size_(self.whole_group ? quiesce_loops_items()
                               : std::min(sub_group_size, quiesce_loops_items() - first_)) {}

  /// Each of the group's items has an element, from the first of this sub-group on.
  template <class T, int Number = 0> T* values() const noexcept {
    return array<T, Number>(false) + first_;
  }
  unsigned rank() const noexcept { return self_.index - first_; }
  unsigned size() const noexcept { return size_; }

  /// Between these two, the items may read what the others have written.
  void begin() const noexcept {
    if (!quiesce_loops_all_present()) flags()[rank()] = true;
    barrier(self_);
  }
  void end() const noexcept {
    quiesce_loops_wait(collective);
    if (!quiesce_loops_all_present()) flags()[rank()] = false;
  }

  bool has(std::size_t other) const noexcept {
    return other < size_ && (quiesce_loops_all_present() || flags()[other]);
  }
  /// Whether this is the first item that is there.
  bool leads() const noexcept {
    unsigned before = rank();
    if (quiesce_loops_all_present()) return before == 0;
    while (before > 0 && !flags()[before - 1]) --before;
    return before == 0;
  }

private:
  template <class T, int Number> T* array(bool is_zeroed) const noexcept {
    static constexpr char keys[2]{};
    return static_cast<T*>(quiesce_loops_object(max_group_size * sizeof(T), alignof(T),
                                                &keys[self_.whole_group], is_zeroed));
  }
  bool* flags() const noexcept { return array<bool, -1>(true) + first_; }

  group_member self_;
  unsigned first_;
  unsigned size_;
};

/// As `member_values` is on fibers.
template <class Value> struct values_of {
  Value* at(std::size_t index) const noexcept {
    return all.has(index) ? all.template values<Value>() + index : nullptr;
  }
  template <class Visit> void for_each(Visit visit) const {
    for (unsigned index = 0; index < all.size(); ++index) {
      if (all.has(index)) visit(all.template values<Value>()[index]);
    }
  }

  meeting<Value> all;
};

template <class Value, class Serve>
Value rendezvous(group_member self, const Value& mine, Serve serve) {
  const meeting<Value> all(self);
  const Value* const own = ::new (all.template values<Value>() + all.rank()) Value(mine);
  all.begin();
  if (all.leads()) serve(values_of<Value>{all});
  all.end();
  return *own;
}

template <class T> T value_from(group_member self, const T& value, std::size_t source) {
  struct kind;
  const meeting<kind> all(self);
  T* const offered = all.template values<T>();
  ::new (offered + all.rank()) T(value);
  all.begin();
  const T taken = offered[all.has(source) ? static_cast<unsigned>(source) : all.rank()];
  all.end();
  return taken;
}

/// All items load the result from one place, which shows the plug-in that they agree.
template <class T, class V, class Op>
T total(group_member self, const V& x, const T* start, Op op) {
  struct kind;
  const meeting<kind> all(self);
  V* const given = all.template values<V>();
  T* const result = all.template values<T, 1>();
  ::new (given + all.rank()) V(x);
  all.begin();
  if (all.leads()) {
    T sum = start ? static_cast<T>(op(*start, x)) : static_cast<T>(x);
    for (unsigned index = all.rank() + 1; index < all.size(); ++index) {
      if (all.has(index)) sum = static_cast<T>(op(sum, given[index]));
    }
    ::new (result) T(sum);
  }
  all.end();
  return *result;
}

template <class T, bool Writes, class Make> T* group_object(group_member self, Make make) {
  void* const room = quiesce_loops_object(sizeof(T), alignof(T), nullptr, false);
  if constexpr (Writes) {
    bool& is_made = *static_cast<bool*>(quiesce_loops_object(1, 1, nullptr, true));
    if (!is_made) make(room);
    is_made = true;
    barrier(self);
  }
  return static_cast<T*>(room);
}

} // namespace sycl::detail::loops
#endif
