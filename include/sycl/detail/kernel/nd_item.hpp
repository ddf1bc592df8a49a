// What a work-item of an `nd_range` kernel knows of its place.
#pragma once

#include <sycl/detail/kernel/group.hpp>

namespace sycl {

template <int Dimensions> class nd_item : public detail::group_copies<nd_item<Dimensions>> {
public:
  static constexpr int dimensions = Dimensions;

  id<Dimensions> get_global_id() const noexcept { return global_id_; }
  std::size_t get_global_id(int dimension) const noexcept { return global_id_[dimension]; }
  std::size_t get_global_linear_id() const noexcept {
    return detail::linear(global_id_ - offset_, get_global_range());
  }
  id<Dimensions> get_local_id() const noexcept { return group_.get_local_id(); }
  std::size_t get_local_id(int dimension) const noexcept { return group_.get_local_id(dimension); }
  std::size_t get_local_linear_id() const noexcept { return group_.get_local_linear_id(); }

  group<Dimensions> get_group() const noexcept { return group_; }
  std::size_t get_group(int dimension) const noexcept { return group_[dimension]; }
  std::size_t get_group_linear_id() const noexcept { return group_.get_group_linear_id(); }
  sub_group get_sub_group() const noexcept {
    return detail::internals::make<sub_group>(member(), group_.get_local_linear_range());
  }

  range<Dimensions> get_group_range() const noexcept { return group_.get_group_range(); }
  std::size_t get_group_range(int d) const noexcept { return group_.get_group_range(d); }
  range<Dimensions> get_global_range() const noexcept { return group_.get_global_range(); }
  std::size_t get_global_range(int d) const noexcept { return group_.get_global_range(d); }
  range<Dimensions> get_local_range() const noexcept { return group_.get_local_range(); }
  std::size_t get_local_range(int d) const noexcept { return group_.get_local_range(d); }
  id<Dimensions> get_offset() const noexcept { return offset_; }
  nd_range<Dimensions> get_nd_range() const noexcept {
    return {get_global_range(), get_local_range(), offset_};
  }

  // The spellings from before SYCL 2020.
  void barrier(access::fence_space /*space*/ = {}) const { detail::barrier(member()); }
  template <access_mode = access_mode::read_write>
  void mem_fence(access::fence_space space = {}) const noexcept {
    group_.mem_fence(space);
  }

  friend bool operator==(const nd_item& a, const nd_item& b) noexcept {
    return a.group_ == b.group_ && a.global_id_ == b.global_id_ && a.offset_ == b.offset_;
  }

private:
  friend struct detail::internals;
  friend class detail::group_copies<nd_item>;

  nd_item(const group<Dimensions>& in, id<Dimensions> global_id, id<Dimensions> offset) noexcept
      : group_(in), global_id_(global_id), offset_(offset) {}
  detail::group_member member() const noexcept { return detail::group_access::member(group_); }

  group<Dimensions> group_;
  id<Dimensions> global_id_;
  id<Dimensions> offset_;
};

} // namespace sycl
