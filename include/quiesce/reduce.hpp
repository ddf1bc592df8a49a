// The `reduce` access: tasks fold into private copies, which are merged when the data is next used.
#pragma once

#include <quiesce/access.hpp>
#include <quiesce/detail/by_value.hpp>

#include <functional>
#include <limits>
#include <memory>

namespace quiesce {

namespace detail {

/// An operator and its identity, with their types erased.
struct reducer {
  /// Sets `into[i]` to `op(into[i], from[i])`.
  void (*fold)(const void* op, void* into, void* from, std::size_t count);
  /// Bytes, which the engine copies and compares. Without an identity, it is a new object.
  std::span<const std::byte> op;
  std::span<const std::byte> identity;
  bool in_order;
};

/// Stands for the identity of an object whose private copies are default-constructed.
struct new_object {};

template <class T, class Op> void merge_objects(const Op& op, T& total, T& part) {
  using given = std::conditional_t<std::is_invocable_v<const Op&, T&, T&&>, T&&, T&>;
  static_assert(std::is_invocable_v<const Op&, T&, given>, "a merge takes the total and a copy");
  using result = std::invoke_result_t<const Op&, T&, given>;
  if constexpr (std::is_void_v<result>) {
    static_assert(!copies_argument<0, Op, T&, given>(std::make_index_sequence<2>{}),
                  "a merge that returns nothing has to take the total by reference");
    op(total, static_cast<given>(part));
  } else if constexpr (std::is_same_v<std::remove_cvref_t<result>, T>) {
    auto&& merged = op(total, static_cast<given>(part));
    if (std::addressof(merged) != std::addressof(total)) total = std::forward<result>(merged);
  } else {
    static_assert(std::is_convertible_v<result, T> && !std::is_same_v<result, bool>,
                  "a merge returns the merged value, or changes the total and returns nothing");
    total = static_cast<T>(op(total, static_cast<given>(part)));
  }
}

template <class T, int Rank, class Op, class Identity = T>
class reduction : public access<T, Rank, mode::reduce> {
  static_assert(std::is_trivially_copyable_v<Op> && alignof(Op) <= alignof(std::max_align_t),
                "a reduction's operator is copied as bytes: it may capture only plain values, "
                "pointers and references");
  using base = access<T, Rank, mode::reduce>;

public:
  reduction(base target, const Identity& identity, Op op) noexcept
      : base(std::move(target)), identity_(identity), op_(op) {}

  /// Merges each task's own copy in the order of submission, so that results repeat to the bit.
  reduction in_order() && noexcept {
    in_order_ = true;
    return std::move(*this);
  }
  [[nodiscard]] reduction in_order() const& noexcept { return reduction(*this).in_order(); }

  /// Valid while this stays where it is.
  use describe() const noexcept {
    erased_ = {&fold, std::as_bytes(std::span(&op_, std::is_empty_v<Op> ? 0 : 1)),
               std::as_bytes(std::span(&identity_, std::is_same_v<Identity, T> ? 1 : 0)),
               in_order_};
    return {base::describe().target, mode::reduce, &erased_};
  }

private:
  static void fold(const void* erased_op, void* into, void* from, std::size_t count) {
    const Op& op = *static_cast<const Op*>(erased_op);
    T* const total = static_cast<T*>(into);
    T* const part = static_cast<T*>(from);
    if constexpr (Rank == 0) {
      detail::merge_objects(op, *total, *part);
    } else if constexpr (std::is_void_v<decltype(op(*total, *part))>) {
      static_assert(Rank == 0, "the operator of a reduction returns the fold of two elements");
    } else {
      for (std::size_t i = 0; i < count; ++i) total[i] = static_cast<T>(op(total[i], part[i]));
    }
  }

  Identity identity_;
  Op op_;
  bool in_order_ = false;
  mutable reducer erased_{};
};

struct sum_operator {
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

/// `Op` is `Standard<>` or `Standard<T>`.
template <class Op, template <class> class Standard, class T>
concept standard_operator = std::is_same_v<Op, Standard<void>> || std::is_same_v<Op, Standard<T>>;

/// The identity of an operator that we know, unless that is `T{}`; or else `new_object`.
template <class T, class Op> constexpr auto identity_of() {
  if constexpr (standard_operator<Op, std::multiplies, T>) {
    return T(1);
  } else if constexpr (requires { Op::template identity<T>(); }) {
    return Op::template identity<T>();
  } else {
    return new_object{};
  }
}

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
  static_assert(std::is_trivially_copyable_v<detail::element_of<Data>>,
                "an identity is copied as bytes; for this object call reduce(x, merge), with a "
                "merge whose identity is a default-constructed object");
  return detail::reduction<detail::element_of<Data>, rank, Op>(
      detail::access_to<detail::mode::reduce>(std::forward<Data>(x)), identity, op);
}

/// `op` is `sum`, `minimum`, `maximum`, `std::plus` or `std::multiplies`. For an object it may also
/// be a merge, `op(T& total, T&& copy)`, which changes the total or returns the new one; each
/// private copy then starts default-constructed.
template <detail::handle_type Data, class Op = detail::sum_operator>
auto reduce(Data&& x, Op op = {}) noexcept {
  using element = detail::element_of<Data>;
  if constexpr (!std::is_same_v<decltype(detail::identity_of<element, Op>()), detail::new_object>) {
    return quiesce::reduce(std::forward<Data>(x), detail::identity_of<element, Op>(), op);
  } else if constexpr (std::remove_cvref_t<Data>::rank > 0) {
    static_assert(std::is_same_v<Op, detail::sum_operator> ||
                      detail::standard_operator<Op, std::plus, element>,
                  "the identity of this operator is not known: call reduce(x, identity, op)");
    return quiesce::reduce(std::forward<Data>(x), element{}, op);
  } else {
    static_assert(std::is_default_constructible_v<element>,
                  "to reduce an object, give it a default constructor");
    return detail::reduction<element, 0, Op, detail::new_object>(
        detail::access_to<detail::mode::reduce>(std::forward<Data>(x)), {}, op);
  }
}

} // namespace quiesce
