// The `reduce` access: tasks fold into private copies, which are merged when the data is next used.
#pragma once

#include <quiesce/access.hpp>

#include <limits>

namespace quiesce {

namespace detail {

/// An operator and its identity, with their types erased.
struct reducer {
  /// Sets `into[i]` to `op(into[i], from[i])`.
  void (*fold)(const void* op, void* into, void* from, std::size_t count);
  /// Bytes, which the engine copies and compares. An object's identity is a new object.
  std::span<const std::byte> op;
  std::span<const std::byte> identity;
  bool in_order;
};

template <class T, int Rank, class Op> class reduction : public access<T, Rank, mode::reduce> {
  static_assert(std::is_trivially_copyable_v<Op> && alignof(Op) <= alignof(std::max_align_t),
                "a reduction's operator is copied as bytes: it may capture only plain values, "
                "pointers and references");
  using base = access<T, Rank, mode::reduce>;
  using identity_type = std::conditional_t<Rank == 0, std::byte, T>;

public:
  reduction(base target, const identity_type& identity, Op op) noexcept
      : base(std::move(target)), identity_(identity), op_(op) {}

  /// Merges each task's own copy in the order of submission, so that results repeat to the bit.
  reduction in_order() && noexcept {
    in_order_ = true;
    return std::move(*this);
  }

  /// Valid while this stays where it is.
  use describe() const noexcept {
    erased_ = {&fold, std::as_bytes(std::span(&op_, std::is_empty_v<Op> ? 0 : 1)),
               std::as_bytes(std::span(&identity_, Rank == 0 ? 0 : 1)), in_order_};
    return {base::describe().target, mode::reduce, &erased_};
  }

private:
  static void fold(const void* erased_op, void* into, void* from, std::size_t count) {
    const Op& op = *static_cast<const Op*>(erased_op);
    T* const total = static_cast<T*>(into);
    T* const part = static_cast<T*>(from);
    if constexpr (Rank == 0) {
      op(*total, std::move(*part));
    } else {
      for (std::size_t i = 0; i < count; ++i) total[i] = static_cast<T>(op(total[i], part[i]));
    }
  }

  identity_type identity_;
  Op op_;
  bool in_order_ = false;
  mutable reducer erased_{};
};

struct sum_operator {
  template <class T> static constexpr T identity() { return T{}; }
  template <class T> constexpr auto operator()(const T& a, const T& b) const { return a + b; }
};

template <bool Least> struct extreme_operator {
  template <class T> static constexpr T identity() {
    using limits = std::numeric_limits<T>;
    static_assert(limits::is_specialized, "give reduce an identity for this type");
    if constexpr (limits::has_infinity) return Least ? limits::infinity() : -limits::infinity();
    return Least ? limits::max() : limits::lowest();
  }
  template <class T> constexpr T operator()(const T& a, const T& b) const {
    return (Least ? b < a : a < b) ? b : a;
  }
};

template <class Data> using element_of = typename std::remove_cvref_t<Data>::value_type;

} // namespace detail

inline constexpr detail::sum_operator sum{};
inline constexpr detail::extreme_operator<true> minimum{};
inline constexpr detail::extreme_operator<false> maximum{};

/// The body folds its results, element by element, into a private copy that starts as `identity`.
/// `op(a, b)` returns the fold of two elements, and is associative and commutative.
template <detail::handle_type Data, class Op>
auto reduce(Data&& x, const detail::element_of<Data>& identity, Op op) noexcept {
  constexpr int rank = std::remove_cvref_t<Data>::rank;
  static_assert(rank > 0, "an object's identity is a new object: call reduce(x, merge)");
  return detail::reduction<detail::element_of<Data>, rank, Op>(
      detail::access_to<detail::mode::reduce>(std::forward<Data>(x)), identity, op);
}

/// For arrays, `op` is `sum`, `minimum` or `maximum`. For an object, each private copy starts
/// default-constructed, and `op(T& total, T&& copy)` merges it.
template <detail::handle_type Data, class Op = detail::sum_operator>
auto reduce(Data&& x, Op op = {}) noexcept {
  using element = detail::element_of<Data>;
  if constexpr (std::remove_cvref_t<Data>::rank > 0) {
    return quiesce::reduce(std::forward<Data>(x), Op::template identity<element>(), op);
  } else {
    static_assert(std::is_default_constructible_v<element> &&
                      !std::is_same_v<Op, detail::sum_operator>,
                  "to reduce an object, give it a default constructor and a function that merges");
    return detail::reduction<element, 0, Op>(
        detail::access_to<detail::mode::reduce>(std::forward<Data>(x)), {}, op);
  }
}

} // namespace quiesce
