// What a work-item of a basic or a hierarchical kernel knows of its place.
#pragma once

#include <sycl/detail/common/exception.hpp>
#include <sycl/detail/common/range.hpp>

namespace sycl {

template <int Dimensions, bool WithOffset> class item {
public:
  static constexpr int dimensions = Dimensions;

  id<Dimensions> get_id() const noexcept { return id_; }
  std::size_t get_id(int dimension) const noexcept { return id_[dimension]; }
  std::size_t operator[](int dimension) const noexcept { return id_[dimension]; }
  range<Dimensions> get_range() const noexcept { return range_; }
  std::size_t get_range(int dimension) const noexcept { return range_[dimension]; }
  id<Dimensions> get_offset() const noexcept
    requires WithOffset
  {
    return offset_;
  }
  std::size_t get_linear_id() const noexcept { return detail::linear(id_ - offset_, range_); }

  template <bool Other>
    requires(Other && !WithOffset)
  operator item<Dimensions, Other>() const noexcept {
    return detail::internals::make<item<Dimensions, true>>(id_, range_);
  }
  operator std::size_t() const noexcept
    requires(Dimensions == 1)
  {
    return id_[0];
  }

  friend bool operator==(const item&, const item&) = default;

private:
  friend struct detail::internals;
  item(id<Dimensions> at, range<Dimensions> extent, id<Dimensions> offset = {}) noexcept
      : id_(at), range_(extent), offset_(offset) {}

  id<Dimensions> id_;
  range<Dimensions> range_;
  id<Dimensions> offset_;
};

template <int Dimensions> class h_item {
  using place = item<Dimensions, false>;

public:
  static constexpr int dimensions = Dimensions;

  place get_global() const noexcept { return global_; }
  place get_local() const noexcept { return logical_; }
  place get_logical_local() const noexcept { return logical_; }
  place get_physical_local() const noexcept { return physical_; }

  range<Dimensions> get_global_range() const noexcept { return global_.get_range(); }
  std::size_t get_global_range(int d) const noexcept { return global_.get_range(d); }
  id<Dimensions> get_global_id() const noexcept { return global_.get_id(); }
  std::size_t get_global_id(int d) const noexcept { return global_[d]; }
  range<Dimensions> get_local_range() const noexcept { return logical_.get_range(); }
  std::size_t get_local_range(int d) const noexcept { return logical_.get_range(d); }
  id<Dimensions> get_local_id() const noexcept { return logical_.get_id(); }
  std::size_t get_local_id(int d) const noexcept { return logical_[d]; }
  range<Dimensions> get_logical_local_range() const noexcept { return logical_.get_range(); }
  std::size_t get_logical_local_range(int d) const noexcept { return logical_.get_range(d); }
  id<Dimensions> get_logical_local_id() const noexcept { return logical_.get_id(); }
  std::size_t get_logical_local_id(int d) const noexcept { return logical_[d]; }
  range<Dimensions> get_physical_local_range() const noexcept { return physical_.get_range(); }
  std::size_t get_physical_local_range(int d) const noexcept { return physical_.get_range(d); }
  id<Dimensions> get_physical_local_id() const noexcept { return physical_.get_id(); }
  std::size_t get_physical_local_id(int d) const noexcept { return physical_[d]; }

  friend bool operator==(const h_item&, const h_item&) = default;

private:
  friend struct detail::internals;
  h_item(place global, place logical, place physical) noexcept
      : global_(global), logical_(logical), physical_(physical) {}

  place global_;
  place logical_;
  place physical_;
};

} // namespace sycl
