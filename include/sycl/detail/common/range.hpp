// Extents and positions in an index space of up to three dimensions. The last one varies fastest.
#pragma once

#include <cstddef>
#include <type_traits>

namespace sycl {

template <int Dimensions = 1> class range;
template <int Dimensions = 1> class id;
template <int Dimensions = 1, bool WithOffset = true> class item;

namespace detail {

template <class T>
concept index_scalar =
    std::is_integral_v<T> || (std::is_enum_v<T> && std::is_convertible_v<T, std::size_t>);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators.
#define QUIESCE_INDEX_OPERATOR(op)                                                                 \
  friend constexpr Derived operator op(const Derived& a, const Derived& b) noexcept {              \
    Derived result;                                                                                \
    for (int d = 0; d < Dimensions; ++d) result[d] = static_cast<std::size_t>(a[d] op b[d]);       \
    return result;                                                                                 \
  }                                                                                                \
  template <index_scalar T> friend constexpr Derived operator op(const Derived& a, T b) noexcept { \
    return a op filled(b);                                                                         \
  }                                                                                                \
  template <index_scalar T> friend constexpr Derived operator op(T a, const Derived& b) noexcept { \
    return filled(a) op b;                                                                         \
  }
#define QUIESCE_INDEX_ARITHMETIC(op, assign)                                                       \
  QUIESCE_INDEX_OPERATOR(op)                                                                       \
  friend constexpr Derived& operator assign(Derived& a, const Derived& b) noexcept {               \
    return a = a op b;                                                                             \
  }                                                                                                \
  template <index_scalar T> friend constexpr Derived& operator assign(Derived& a, T b) noexcept {  \
    return a = a op b;                                                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// What `range` and `id` share. Scalar operands are templates, so that these operators match better
/// than the built-in ones to which a one-dimensional `id` converts.
template <class Derived, int Dimensions> class coordinates {
  static_assert(Dimensions >= 1 && Dimensions <= 3, "an index space has one to three dimensions");

public:
  static constexpr int dimensions = Dimensions;

  // NOLINTBEGIN(bugprone-crtp-constructor-accessibility): they are inherited.
  constexpr coordinates() = default;
  constexpr coordinates(std::size_t a) noexcept
    requires(Dimensions == 1)
      : values_{a} {}
  constexpr coordinates(std::size_t a, std::size_t b) noexcept
    requires(Dimensions == 2)
      : values_{a, b} {}
  constexpr coordinates(std::size_t a, std::size_t b, std::size_t c) noexcept
    requires(Dimensions == 3)
      : values_{a, b, c} {}
  // NOLINTEND(bugprone-crtp-constructor-accessibility)

  constexpr std::size_t get(int dimension) const noexcept { return values_[dimension]; }
  constexpr std::size_t& operator[](int dimension) noexcept { return values_[dimension]; }
  constexpr std::size_t operator[](int dimension) const noexcept { return values_[dimension]; }

  friend constexpr bool operator==(const Derived& a, const Derived& b) noexcept {
    for (int d = 0; d < Dimensions; ++d) {
      if (a[d] != b[d]) return false;
    }
    return true;
  }
  template <index_scalar T>
    requires(Dimensions == 1)
  friend constexpr bool operator==(const Derived& a, T b) noexcept {
    return a[0] == static_cast<std::size_t>(b);
  }

  QUIESCE_INDEX_ARITHMETIC(+, +=)
  QUIESCE_INDEX_ARITHMETIC(-, -=)
  QUIESCE_INDEX_ARITHMETIC(*, *=)
  QUIESCE_INDEX_ARITHMETIC(/, /=)
  QUIESCE_INDEX_ARITHMETIC(%, %=)
  QUIESCE_INDEX_ARITHMETIC(<<, <<=)
  QUIESCE_INDEX_ARITHMETIC(>>, >>=)
  QUIESCE_INDEX_ARITHMETIC(&, &=)
  QUIESCE_INDEX_ARITHMETIC(|, |=)
  QUIESCE_INDEX_ARITHMETIC(^, ^=)
  QUIESCE_INDEX_OPERATOR(&&)
  QUIESCE_INDEX_OPERATOR(||)
  QUIESCE_INDEX_OPERATOR(<)
  QUIESCE_INDEX_OPERATOR(>)
  QUIESCE_INDEX_OPERATOR(<=)
  QUIESCE_INDEX_OPERATOR(>=)

  friend constexpr Derived operator+(const Derived& a) noexcept { return a; }
  friend constexpr Derived operator-(const Derived& a) noexcept { return 0 - a; }
  friend constexpr Derived& operator++(Derived& a) noexcept { return a += 1; }
  friend constexpr Derived& operator--(Derived& a) noexcept { return a -= 1; }
  friend constexpr Derived operator++(Derived& a, int) noexcept { return ++a - 1; }
  friend constexpr Derived operator--(Derived& a, int) noexcept { return --a + 1; }

protected:
  template <class T> static constexpr Derived filled(T value) noexcept {
    Derived result;
    for (int d = 0; d < Dimensions; ++d) result[d] = static_cast<std::size_t>(value);
    return result;
  }

private:
  std::size_t values_[static_cast<std::size_t>(Dimensions)]{};
};

#undef QUIESCE_INDEX_ARITHMETIC
#undef QUIESCE_INDEX_OPERATOR

} // namespace detail

template <int Dimensions> class range : public detail::coordinates<range<Dimensions>, Dimensions> {
public:
  using detail::coordinates<range, Dimensions>::coordinates;

  constexpr std::size_t size() const noexcept {
    std::size_t product = 1;
    for (int d = 0; d < Dimensions; ++d) product *= this->get(d);
    return product;
  }
};

range(std::size_t) -> range<1>;
range(std::size_t, std::size_t) -> range<2>;
range(std::size_t, std::size_t, std::size_t) -> range<3>;

template <int Dimensions> class id : public detail::coordinates<id<Dimensions>, Dimensions> {
public:
  using detail::coordinates<id, Dimensions>::coordinates;
  constexpr id() = default;
  constexpr id(const range<Dimensions>& extent) noexcept {
    for (int d = 0; d < Dimensions; ++d) (*this)[d] = extent[d];
  }
  template <bool WithOffset>
  constexpr id(const item<Dimensions, WithOffset>& position) noexcept : id(position.get_id()) {}

  constexpr operator std::size_t() const noexcept
    requires(Dimensions == 1)
  {
    return this->get(0);
  }
};

id(std::size_t) -> id<1>;
id(std::size_t, std::size_t) -> id<2>;
id(std::size_t, std::size_t, std::size_t) -> id<3>;

template <int Dimensions = 1> class nd_range {
public:
  static constexpr int dimensions = Dimensions;

  constexpr nd_range(range<Dimensions> global, range<Dimensions> local,
                     id<Dimensions> offset = {}) noexcept
      : global_(global), local_(local), offset_(offset) {}

  constexpr range<Dimensions> get_global_range() const noexcept { return global_; }
  constexpr range<Dimensions> get_local_range() const noexcept { return local_; }
  constexpr range<Dimensions> get_group_range() const noexcept {
    range<Dimensions> groups;
    for (int d = 0; d < Dimensions; ++d) groups[d] = local_[d] == 0 ? 0 : global_[d] / local_[d];
    return groups;
  }
  constexpr id<Dimensions> get_offset() const noexcept { return offset_; }

  friend constexpr bool operator==(const nd_range&, const nd_range&) = default;

private:
  range<Dimensions> global_;
  range<Dimensions> local_;
  id<Dimensions> offset_;
};

namespace detail {

template <int Dimensions>
constexpr std::size_t linear(const id<Dimensions>& at, const range<Dimensions>& extent) noexcept {
  std::size_t index = at[0];
  if constexpr (Dimensions > 1) index = (index * extent[1]) + at[1];
  if constexpr (Dimensions > 2) index = (index * extent[2]) + at[2];
  return index;
}

template <class Index, int Dimensions>
constexpr id<Dimensions> position(Index index, const range<Dimensions>& extent) noexcept {
  id<Dimensions> at;
  for (int d = Dimensions - 1; d > 0; --d) {
    at[d] = index % static_cast<Index>(extent[d]);
    index /= static_cast<Index>(extent[d]);
  }
  at[0] = index;
  return at;
}

/// Moves to the start of the next row. After the last, the first coordinate is past its end.
template <int Dimensions>
constexpr void next_row(id<Dimensions>& at, const range<Dimensions>& extent) noexcept {
  at[Dimensions - 1] = Dimensions == 1 ? extent[0] : 0;
  if constexpr (Dimensions == 3) {
    if (++at[1] < extent[1]) return;
    at[1] = 0;
  }
  if constexpr (Dimensions > 1) ++at[0];
}

/// The product of `unit` and the extents; false if it does not fit.
template <int Dimensions>
constexpr bool multiply(const range<Dimensions>& extent, std::size_t unit,
                        std::size_t& product) noexcept {
  bool overflow = false;
  product = unit;
  for (int d = 0; d < Dimensions; ++d) {
    if (extent[d] == 0) return product = 0, true;
    overflow = __builtin_mul_overflow(product, extent[d], &product) || overflow;
  }
  return !overflow;
}

} // namespace detail

} // namespace sycl
