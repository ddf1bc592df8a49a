// What every kind of accessor shares: a block of elements within a larger one, as a container.
#pragma once

#include <sycl/detail/common/property.hpp>
#include <sycl/detail/kernel/atomic.hpp>
#include <sycl/detail/kernel/item.hpp>

#include <compare>
#include <cstdint>

namespace sycl::detail {

/// Goes through a block of more than one dimension, in which rows need not be adjacent.
template <class T, int Dimensions> class block_iterator {
public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = T&;

  block_iterator() = default;
  block_iterator(T* first, range<Dimensions> block, range<Dimensions> whole,
                 std::size_t index) noexcept
      : first_(first), block_(block), whole_(whole), index_(static_cast<difference_type>(index)) {}
  template <std::same_as<value_type> U>
    requires std::is_const_v<T>
  block_iterator(const block_iterator<U, Dimensions>& other) noexcept
      : first_(other.first_), block_(other.block_), whole_(other.whole_), index_(other.index_) {}

  T& operator[](difference_type n) const noexcept {
    const auto index = static_cast<std::size_t>(index_ + n);
    return first_[block_ == whole_ ? index : linear(position(index, block_), whole_)];
  }
  T& operator*() const noexcept { return (*this)[0]; }
  T* operator->() const noexcept { return &(*this)[0]; }

  block_iterator& operator+=(difference_type n) noexcept {
    index_ += n;
    return *this;
  }
  block_iterator& operator-=(difference_type n) noexcept { return *this += -n; }
  block_iterator& operator++() noexcept { return *this += 1; }
  block_iterator& operator--() noexcept { return *this -= 1; }
  block_iterator operator++(int) noexcept { return ++*this - 1; }
  block_iterator operator--(int) noexcept { return --*this + 1; }
  friend block_iterator operator+(block_iterator a, difference_type n) noexcept { return a += n; }
  friend block_iterator operator+(difference_type n, block_iterator a) noexcept { return a += n; }
  friend block_iterator operator-(block_iterator a, difference_type n) noexcept { return a -= n; }
  friend difference_type operator-(const block_iterator& a, const block_iterator& b) noexcept {
    return a.index_ - b.index_;
  }
  friend bool operator==(const block_iterator& a, const block_iterator& b) noexcept {
    return a.index_ == b.index_;
  }
  friend auto operator<=>(const block_iterator& a, const block_iterator& b) noexcept {
    return a.index_ <=> b.index_;
  }

private:
  template <class, int> friend class block_iterator;

  T* first_ = nullptr;
  range<Dimensions> block_;
  range<Dimensions> whole_;
  difference_type index_ = 0;
};

template <class Element> inline constexpr addrspace atomic_space = addrspace_generic;
template <class T, addrspace Space>
inline constexpr addrspace atomic_space<atomic<T, Space>> = Space;

/// `Element` is a reference, or an `atomic`.
template <class Element, class T> Element element_at(T* address) noexcept {
  if constexpr (std::is_reference_v<Element>) {
    return *address;
  } else {
    return Element(multi_ptr<T, atomic_space<Element>>(address));
  }
}

/// What is left of a block after one subscript of several.
template <class Element, class T, int Left> struct slice {
  T* first;
  std::size_t row;

  decltype(auto) operator[](std::size_t index) const noexcept {
    if constexpr (Left == 1) {
      return element_at<Element>(first + index);
    } else {
      return slice<Element, T, 1>{first + (index * row), 1};
    }
  }
};

/// `Derived` has the private members `first()`, the block's first element, and `block()` and
/// `whole()`, which are ranges. Those of no dimensions have one element, or none.
template <class Derived, class T, int Dimensions, class Element = T&> class element_view {
protected:
  static constexpr int rank = Dimensions == 0 ? 1 : Dimensions;
  template <class U> using cursor = std::conditional_t<rank == 1, U*, block_iterator<U, rank>>;

public:
  using value_type = T;
  using reference = T&;
  using const_reference = const T&;
  using iterator = cursor<T>;
  using const_iterator = cursor<const T>;
  using reverse_iterator = std::reverse_iterator<iterator>;
  using const_reverse_iterator = std::reverse_iterator<const_iterator>;
  using difference_type = std::ptrdiff_t;
  using size_type = std::size_t;

  size_type size() const noexcept { return self().block().size(); }
  size_type byte_size() const noexcept { return size() * sizeof(T); }
  size_type max_size() const noexcept { return PTRDIFF_MAX / sizeof(T); }
  size_type get_count() const noexcept { return size(); }
  size_type get_size() const noexcept { return byte_size(); }
  bool empty() const noexcept { return size() == 0; }
  range<rank> get_range() const noexcept { return self().block(); }

  operator Element() const noexcept
    requires(Dimensions == 0)
  {
    return element_at<Element>(self().first());
  }
  Element operator[](id<rank> index) const noexcept
    requires(Dimensions > 0)
  {
    return element_at<Element>(self().first() + linear(index, self().whole()));
  }
  template <bool WithOffset>
    requires(Dimensions > 0)
  Element operator[](const item<rank, WithOffset>& index) const noexcept {
    return (*this)[index.get_id()];
  }
  decltype(auto) operator[](std::size_t index) const noexcept
    requires(Dimensions > 0)
  {
    if constexpr (Dimensions == 1) {
      return element_at<Element>(self().first() + index);
    } else {
      const range<rank> whole = self().whole();
      const std::size_t step = Dimensions == 2 ? whole[1] : whole[1] * whole[rank - 1];
      return slice<Element, T, Dimensions - 1>{self().first() + (index * step), whole[rank - 1]};
    }
  }

  iterator begin() const noexcept { return at(0); }
  iterator end() const noexcept { return at(size()); }
  const_iterator cbegin() const noexcept { return begin(); }
  const_iterator cend() const noexcept { return end(); }
  reverse_iterator rbegin() const noexcept { return reverse_iterator(end()); }
  reverse_iterator rend() const noexcept { return reverse_iterator(begin()); }
  const_reverse_iterator crbegin() const noexcept { return const_reverse_iterator(cend()); }
  const_reverse_iterator crend() const noexcept { return const_reverse_iterator(cbegin()); }

private:
  friend Derived;
  element_view() = default;

  const Derived& self() const noexcept { return static_cast<const Derived&>(*this); }
  iterator at(std::size_t index) const noexcept {
    if constexpr (rank == 1) {
      return self().first() + index;
    } else {
      return {self().first(), self().block(), self().whole(), index};
    }
  }
};

template <class T, access_mode Mode>
using accessed = std::conditional_t<Mode == access_mode::read, const T, T>;

template <class T, access_mode Mode, access::address_space Space>
using accessed_element =
    std::conditional_t<Mode == access_mode::atomic, atomic<T, Space>, accessed<T, Mode>&>;

/// Whether an accessor converts to another, which may do less.
template <class From, access_mode FromMode, class To, access_mode ToMode>
concept narrows_to =
    std::is_same_v<const From, const To> &&
    (FromMode == ToMode || (FromMode == access_mode::read_write && ToMode == access_mode::read));

template <class T> struct serial_hash {
  std::size_t operator()(const T& subject) const noexcept {
    return internals::state(subject).mark.serial;
  }
};

} // namespace sycl::detail
