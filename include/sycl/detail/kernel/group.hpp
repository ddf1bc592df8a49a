// Work-groups and sub-groups, as their items see them.
#pragma once

#include <sycl/detail/kernel/atomic_fence.hpp>
#include <sycl/detail/kernel/collectives.hpp>
#include <sycl/detail/kernel/item.hpp>
#include <sycl/detail/kernel/multi_ptr.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>

namespace sycl {

template <int Dimensions = 1> class group;
template <int Dimensions = 1> class nd_item;

/// A group's copy is complete when its call returns, so there is nothing to wait for.
class device_event {
public:
  void wait() noexcept {}

private:
  friend struct detail::internals;
  device_event() = default;
};

namespace detail {

/// The copies that `group` and `nd_item` both offer.
template <class Derived> class group_copies {
public:
  template <class To, access::address_space ToSpace, access::decorated ToHow, class From,
            access::address_space FromSpace, access::decorated FromHow>
    requires(std::is_same_v<To, std::remove_const_t<From>> &&
             (ToSpace == addrspace_local) != (FromSpace == addrspace_local))
  device_event async_work_group_copy(multi_ptr<To, ToSpace, ToHow> to,
                                     multi_ptr<From, FromSpace, FromHow> from, std::size_t count,
                                     std::size_t global_stride = 1) const noexcept {
    const std::size_t to_stride = ToSpace == addrspace_local ? 1 : global_stride;
    const std::size_t from_stride = FromSpace == addrspace_local ? 1 : global_stride;
    distribute(static_cast<const Derived&>(*this).member(), count,
               [&](std::size_t i) { to[i * to_stride] = from[i * from_stride]; });
    return internals::make<device_event>();
  }
  template <class... Events> void wait_for(Events... events) const noexcept {
    (events.wait(), ...);
  }

private:
  friend Derived;
  group_copies() = default;
};

struct group_access {
  template <class Group> static group_member member(const Group& of) noexcept {
    return of.member();
  }
};

} // namespace detail

class sub_group {
public:
  using id_type = id<1>;
  using range_type = range<1>;
  using linear_id_type = std::uint32_t;
  static constexpr int dimensions = 1;
  static constexpr memory_scope fence_scope = memory_scope::sub_group;

  id<1> get_group_id() const noexcept { return get_group_linear_id(); }
  id<1> get_local_id() const noexcept { return get_local_linear_id(); }
  range<1> get_local_range() const noexcept { return get_local_linear_range(); }
  range<1> get_group_range() const noexcept { return get_group_linear_range(); }
  range<1> get_max_local_range() const noexcept { return lanes; }
  std::uint32_t get_group_linear_id() const noexcept { return index_ / lanes; }
  std::uint32_t get_local_linear_id() const noexcept { return index_ % lanes; }
  std::uint32_t get_group_linear_range() const noexcept { return (items_ + lanes - 1) / lanes; }
  std::uint32_t get_local_linear_range() const noexcept {
    return std::min(lanes, items_ - (index_ - get_local_linear_id()));
  }
  bool leader() const noexcept { return get_local_linear_id() == 0; }

  // The spellings from before SYCL 2020.
  void barrier(access::fence_space /*space*/ = {}) const { detail::barrier(member()); }
  template <class T> T shuffle(T x, id<1> from) const {
    return detail::value_from(member(), x, from[0]);
  }
  template <class T> T shuffle_down(T x, std::uint32_t delta) const {
    return detail::value_of_neighbour<detail::neighbour::above>(member(), x, delta);
  }
  template <class T> T shuffle_up(T x, std::uint32_t delta) const {
    return detail::value_of_neighbour<detail::neighbour::below>(member(), x, delta);
  }
  template <class T> T shuffle_xor(T x, id<1> mask) const {
    return detail::value_of_neighbour<detail::neighbour::by_xor>(member(), x, mask[0]);
  }

  friend bool operator==(const sub_group& a, const sub_group& b) noexcept {
    return a.get_group_linear_id() == b.get_group_linear_id() && a.items_ == b.items_;
  }

private:
  friend struct detail::internals;
  friend struct detail::group_access;
  static constexpr std::uint32_t lanes = detail::sub_group_size;

  sub_group(detail::group_member in_group, std::size_t items) noexcept
      : frame_(in_group.frame), index_(in_group.index), items_(static_cast<std::uint32_t>(items)) {}
  detail::group_member member() const noexcept { return {frame_, index_, false}; }

  detail::group_frame* frame_;
  std::uint32_t index_;
  std::uint32_t items_;
};

template <int Dimensions> class group : public detail::group_copies<group<Dimensions>> {
public:
  using id_type = id<Dimensions>;
  using range_type = range<Dimensions>;
  using linear_id_type = std::size_t;
  static constexpr int dimensions = Dimensions;
  static constexpr memory_scope fence_scope = memory_scope::work_group;

  id_type get_group_id() const noexcept { return id_; }
  std::size_t get_group_id(int dimension) const noexcept { return id_[dimension]; }
  std::size_t operator[](int dimension) const noexcept { return id_[dimension]; }
  id_type get_local_id() const noexcept { return local_id_; }
  std::size_t get_local_id(int dimension) const noexcept { return local_id_[dimension]; }
  range_type get_local_range() const noexcept { return items_; }
  std::size_t get_local_range(int dimension) const noexcept { return items_[dimension]; }
  range_type get_max_local_range() const noexcept { return items_; }
  range_type get_group_range() const noexcept { return groups_; }
  std::size_t get_group_range(int dimension) const noexcept { return groups_[dimension]; }
  std::size_t get_group_linear_id() const noexcept { return detail::linear(id_, groups_); }
  std::size_t get_local_linear_id() const noexcept { return detail::linear(local_id_, items_); }
  std::size_t get_group_linear_range() const noexcept { return groups_.size(); }
  std::size_t get_local_linear_range() const noexcept { return items_.size(); }
  bool leader() const noexcept { return get_local_linear_id() == 0; }

  template <class Function> void parallel_for_work_item(const Function& function) const {
    for_each_item(items_, function, [](id_type logical) { return logical; });
  }
  template <class Function>
  void parallel_for_work_item(range_type logical_range, const Function& function) const {
    for_each_item(logical_range, function, [this](id_type logical) { return logical % items_; });
  }

  // The spellings from before SYCL 2020.
  id_type get_id() const noexcept { return id_; }
  std::size_t get_id(int dimension) const noexcept { return id_[dimension]; }
  std::size_t get_linear_id() const noexcept { return get_group_linear_id(); }
  range_type get_global_range() const noexcept { return groups_ * items_; }
  std::size_t get_global_range(int dimension) const noexcept {
    return groups_[dimension] * items_[dimension];
  }
  template <access_mode = access_mode::read_write>
  void mem_fence(access::fence_space /*space*/ = {}) const noexcept {
    atomic_fence(memory_order::acq_rel, memory_scope::device);
  }

  friend bool operator==(const group& a, const group& b) noexcept {
    return a.id_ == b.id_ && a.groups_ == b.groups_ && a.items_ == b.items_;
  }

private:
  friend struct detail::internals;
  friend struct detail::group_access;
  friend class detail::group_copies<group>;

  group(id_type at, range_type groups, id_type local_id, range_type items,
        detail::group_frame* frame) noexcept
      : id_(at), groups_(groups), local_id_(local_id), items_(items), frame_(frame) {}
  detail::group_member member() const noexcept {
    return {frame_, static_cast<unsigned>(get_local_linear_id()), true};
  }

  template <class Function, class Physical>
  void for_each_item(range_type extent, const Function& function, Physical physical_of) const {
    using detail::internals;
    using place = item<Dimensions, false>;
    using given = std::conditional_t<std::is_invocable_v<const Function&, h_item<Dimensions>>,
                                     h_item<Dimensions>&&, h_item<Dimensions>&>;
    if (extent.size() == 0) return;
    for (id_type row; row[0] < extent[0]; detail::next_row(row, extent)) {
      for (std::size_t x = 0; x < extent[Dimensions - 1]; ++x) {
        id_type logical = row;
        logical[Dimensions - 1] = x;
        const id_type physical = physical_of(logical);
        auto own = internals::make<h_item<Dimensions>>(
            internals::make<place>((id_ * items_) + physical, groups_ * items_),
            internals::make<place>(logical, extent), internals::make<place>(physical, items_));
        function(static_cast<given>(own));
      }
    }
  }

  id_type id_;
  range_type groups_;
  id_type local_id_;
  range_type items_;
  detail::group_frame* frame_;
};

template <class T> struct is_group : std::false_type {};
template <int Dimensions> struct is_group<group<Dimensions>> : std::true_type {};
template <> struct is_group<sub_group> : std::true_type {};
template <class T> inline constexpr bool is_group_v = is_group<T>::value;

/// In a hierarchical kernel: one value for each physical work-item.
template <class T, int Dimensions = 1> class private_memory {
public:
  private_memory(const group<Dimensions>& of) : size_(of.get_local_linear_range()) {
#ifdef __SPIRV__
    values_ = reinterpret_cast<T*>(room_);
#elif defined(__SYCL_DEVICE_ONLY__)
    values_ = static_cast<T*>(std::malloc(size_ * sizeof(T)));
    if (!values_) std::__throw_length_error("private_memory has filled the GPU's heap");
#else
    values_ = std::allocator<T>().allocate(size_);
#endif
    std::uninitialized_default_construct_n(values_, size_);
  }
  private_memory(const private_memory&) = delete;
  ~private_memory() {
    std::destroy_n(values_, size_);
#ifndef __SYCL_DEVICE_ONLY__
    std::allocator<T>().deallocate(values_, size_);
#elif !defined(__SPIRV__)
    std::free(values_);
#endif
  }

  T& operator()(const h_item<Dimensions>& owner) {
    return values_[owner.get_physical_local().get_linear_id()];
  }

private:
  std::size_t size_;
  T* values_;
#ifdef __SPIRV__ // It has no heap.
  alignas(T) std::byte room_[detail::max_group_size * sizeof(T)];
#endif
};

} // namespace sycl
