// The operators of vec, its swizzles and marray, each applied to every element.
#pragma once

#include <sycl/detail/values/shape.hpp>

// Only argument-dependent lookup finds these, as it would hidden friends, but they are declared
// once and not again for each vec and swizzle. Being templates, they yield to a program's own.
namespace sycl::detail::operators {

/// A base of each class that has the operators. It differs for each, so that it takes no room even
/// in an marray of vecs.
template <class Derived> class enabled_for {
  friend Derived;
  enabled_for() = default;
};

template <class A, class B> using joint_t = typename joint_shape<A, B>::type;

/// What an assignment to `A` goes through: the vec or marray itself, or a swizzle's view.
template <class A, class Plain = std::remove_cvref_t<A>>
using target_t =
    std::conditional_t<std::is_base_of_v<whole_t<Plain>, Plain>, whole_t<Plain>&, const Plain&>;

template <class A>
concept writable = std::is_convertible_v<A&, target_t<A>> &&
                   std::is_assignable_v<target_t<A>, whole_t<std::remove_cvref_t<A>>>;

// The default for `B` lets a braced list stand on the right of an assignment.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators.
#define QUIESCE_ARITHMETIC(op, assign)                                                             \
  template <class A, class B, class Whole = joint_t<A, B>>                                         \
    requires requires(element_t<Whole> x) { x op x; }                                              \
  constexpr Whole operator op(const A& a, const B& b) {                                            \
    return detail::elementwise<Whole>([](const auto& x, const auto& y) { return x op y; },         \
                                      detail::spread<Whole>(a), detail::spread<Whole>(b));         \
  }                                                                                                \
  template <writable A, class Whole = whole_t<std::remove_cvref_t<A>>, class B = Whole>            \
    requires operand_of<B, Whole> && requires(element_t<Whole> x) { x op x; }                      \
  constexpr target_t<A> operator assign(A&& a, const B& b) {                                       \
    return static_cast<target_t<A>>(a) =                                                           \
               operators::operator op(detail::spread<Whole>(a), detail::spread<Whole>(b));         \
  }

#define QUIESCE_TEST(op)                                                                           \
  template <class A, class B, class Whole = joint_t<A, B>>                                         \
    requires requires(element_t<Whole> x) { x op x; }                                              \
  constexpr mask_t<Whole> operator op(const A& a, const B& b) {                                    \
    return detail::elementwise<mask_t<Whole>>(                                                     \
        [](const auto& x, const auto& y) { return detail::truth<Whole>(x op y); },                 \
        detail::spread<Whole>(a), detail::spread<Whole>(b));                                       \
  }

#define QUIESCE_STEP(op)                                                                           \
  template <writable A, class Whole = whole_t<std::remove_cvref_t<A>>>                             \
    requires requires(element_t<Whole> x) { op x; }                                                \
  constexpr target_t<A> operator op(A&& a) {                                                       \
    return static_cast<target_t<A>>(a) =                                                           \
               detail::elementwise<Whole>([](auto x) { return op x; }, a);                         \
  }                                                                                                \
  template <writable A, class Whole = whole_t<std::remove_cvref_t<A>>>                             \
    requires requires(element_t<Whole> x) { op x; }                                                \
  constexpr Whole operator op(A&& a, int) {                                                        \
    const Whole old = a;                                                                           \
    operators::operator op(a);                                                                     \
    return old;                                                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

QUIESCE_ARITHMETIC(+, +=)
QUIESCE_ARITHMETIC(-, -=)
QUIESCE_ARITHMETIC(*, *=)
QUIESCE_ARITHMETIC(/, /=)
QUIESCE_ARITHMETIC(%, %=)
QUIESCE_ARITHMETIC(&, &=)
QUIESCE_ARITHMETIC(|, |=)
QUIESCE_ARITHMETIC(^, ^=)
QUIESCE_ARITHMETIC(<<, <<=)
QUIESCE_ARITHMETIC(>>, >>=)
QUIESCE_TEST(==)
QUIESCE_TEST(!=)
QUIESCE_TEST(<)
QUIESCE_TEST(>)
QUIESCE_TEST(<=)
QUIESCE_TEST(>=)
QUIESCE_TEST(&&)
QUIESCE_TEST(||)
QUIESCE_STEP(++)
QUIESCE_STEP(--)

#undef QUIESCE_ARITHMETIC
#undef QUIESCE_TEST
#undef QUIESCE_STEP

template <shaped A>
  requires requires(typename A::value_type x) { +x; }
constexpr whole_t<A> operator+(const A& a) {
  return a;
}

template <shaped A>
  requires requires(typename A::value_type x) { -x; }
constexpr whole_t<A> operator-(const A& a) {
  return detail::elementwise<whole_t<A>>([](const auto& x) { return -x; }, a);
}

template <shaped A>
  requires requires(typename A::value_type x) { x ^ x; }
constexpr whole_t<A> operator~(const A& a) {
  // Promoted first, since compilers warn of the complement of a bool.
  using promoted = decltype(a[0] | a[0]);
  return detail::elementwise<whole_t<A>>([](const promoted& x) { return ~x; }, a);
}

template <shaped A>
  requires requires(typename A::value_type x) { !x; }
constexpr mask_t<whole_t<A>> operator!(const A& a) {
  return detail::elementwise<mask_t<whole_t<A>>>(
      [](const auto& x) { return detail::truth<whole_t<A>>(!x); }, a);
}

} // namespace sycl::detail::operators
