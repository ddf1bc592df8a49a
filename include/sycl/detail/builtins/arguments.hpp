// Which arguments a built-in takes, and the type that it computes in.
//
// Most built-ins are declared with a parameter pack. Overload resolution ranks such a template
// below every other function that fits as well, so under `using namespace sycl` an unqualified
// call goes to the C library, to namespace std or to the program's own function, and is never
// ambiguous. Arguments are passed by value so that a static const member needs no definition.
#pragma once

#include <sycl/detail/values/all.hpp>

#include <concepts>

namespace sycl::detail {

// Overload resolution among these finds the number that a class or an enumeration converts to.
signed char as_number(signed char);
unsigned char as_number(unsigned char);
short as_number(short);
unsigned short as_number(unsigned short);
int as_number(int);
unsigned as_number(unsigned);
long as_number(long);
unsigned long as_number(unsigned long);
long long as_number(long long);
unsigned long long as_number(unsigned long long);
float as_number(float);
double as_number(double);
half as_number(half);
// As under DPC++, only the extension's own functions round their result to bfloat16.
float as_number(ext::oneapi::bfloat16);
char as_number(std::same_as<char> auto);

template <class A> using number_t = decltype(detail::as_number(std::declval<A>()));

/// Integers mix as in C++, and give way to the widest floating-point type among the arguments.
template <class X, class Y>
using wider_t = typename std::conditional_t<
    !floating<X> && !floating<Y>, std::common_type<X, Y>,
    std::conditional<!floating<Y> || (floating<X> && sizeof(X) >= sizeof(Y)), X, Y>>::type;

/// The type that up to three arguments are brought to; absent unless they fit together.
template <class A, class B = A, class C = A> struct common : joint_shape<A, B, C> {};
template <class A, class B, class C>
  requires(!shaped<A> && !shaped<B> && !shaped<C>) && requires {
    typename number_t<A>;
    typename number_t<B>;
    typename number_t<C>;
  }
struct common<A, B, C> {
  using type = wider_t<wider_t<number_t<A>, number_t<B>>, number_t<C>>;
};
template <class... A> using common_t = typename common<A...>::type;

/// As `common_t`, but integer scalars alone compute in double, as in <cmath>.
template <class... A>
using real_t = std::conditional_t<std::is_integral_v<common_t<A...>>, double, common_t<A...>>;

template <std::size_t Count, class... A>
concept numbers = sizeof...(A) == Count && arithmetic<element_t<common_t<A...>>>;
template <std::size_t Count, class... A>
concept reals = sizeof...(A) == Count && floating<element_t<real_t<A...>>>;
template <std::size_t Count, class... A>
concept integers = sizeof...(A) == Count && std::is_integral_v<element_t<common_t<A...>>>;

/// Brings the arguments to the type `Whole` and applies `f` to their elements.
template <class Whole, class Result = Whole, class F, class... A>
constexpr Result apply_as(F f, const A&... args) noexcept {
  return detail::elementwise<Result>(f, detail::spread<Whole>(args)...);
}

} // namespace sycl::detail
