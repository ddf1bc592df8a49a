// What vec, its swizzles and marray share: they are rows of elements, worked on one by one.
#pragma once

#include <sycl/detail/values/float_format.hpp>

namespace sycl {

// Programs move other types through pointers to vec, a habit that CUDA rewards.
template <class T, int N> class [[gnu::may_alias]] vec;
template <class T, std::size_t N> class marray;

namespace detail {

/// A vec, a swizzle or an marray. Its whole type is the vec or marray that can hold its value.
template <class A>
concept shaped = requires { typename A::whole_type; };
template <class A>
concept unshaped = !shaped<A>;
template <class A> using whole_t = typename A::whole_type;

template <class A, class Whole>
concept shaped_as = std::is_same_v<whole_t<A>, Whole>;

/// Has the shape `Whole`, or is a scalar that can stand for each of its elements.
template <class A, class Whole>
concept operand_of =
    shaped_as<A, Whole> || std::is_convertible_v<const A&, typename Whole::value_type>;

template <class A, class B, class C>
concept leads = shaped<A> && operand_of<B, whole_t<A>> && operand_of<C, whole_t<A>>;

/// The whole type of an operation on up to three operands; absent unless they fit together.
template <class A, class B = A, class C = A> struct joint_shape {};
template <class A, class B, class C>
  requires(leads<A, B, C> || leads<B, A, C> || leads<C, A, B>)
struct joint_shape<A, B, C> {
  using type =
      whole_t<std::conditional_t<leads<A, B, C>, A, std::conditional_t<leads<B, A, C>, B, C>>>;
};

/// Describes a whole type or a scalar: its element, its like with other elements, and the type of
/// a test on it, in which a vec has all bits set for true.
template <class T> struct shape {
  using element = T;
  template <class U> using with = U;
  using mask = bool;
};
template <class T, int N> struct shape<vec<T, N>> {
  using element = T;
  template <class U> using with = vec<U, N>;
  using mask = vec<std::make_signed_t<unsigned_of_size<sizeof(T)>>, N>;
};
template <class T, std::size_t N> struct shape<marray<T, N>> {
  using element = T;
  template <class U> using with = marray<U, N>;
  using mask = marray<bool, N>;
};
template <class Whole> using element_t = typename shape<Whole>::element;
template <class Whole, class U> using with_element_t = typename shape<Whole>::template with<U>;
template <class Whole> using mask_t = typename shape<Whole>::mask;

template <class T> inline constexpr bool is_vec = false;
template <class T, int N> inline constexpr bool is_vec<vec<T, N>> = true;

/// The element of `mask_t<Whole>` for the outcome of a test.
template <class Whole> constexpr element_t<mask_t<Whole>> truth(bool holds) noexcept {
  return static_cast<element_t<mask_t<Whole>>>(holds ? -1 : 0);
}

/// The value of an operand as a `Whole`, which may be a scalar type. Refers to `a` where it can.
template <class Whole, class A> constexpr decltype(auto) spread(const A& a) {
  if constexpr (std::is_base_of_v<Whole, A>)
    return static_cast<const Whole&>(a);
  else if constexpr (shaped_as<A, Whole>)
    return Whole(a);
  else
    return Whole(static_cast<element_t<Whole>>(a));
}

/// Applies `f` to corresponding elements of whole values, or once to scalars.
template <class Result, class F, class... Whole>
constexpr Result elementwise(F f, const Whole&... wholes) {
  if constexpr (shaped<Result>) {
    Result result{};
    constexpr int count = Result::size();
    // Unrolled early, the elements live in registers and the statements merge into vector ones.
#pragma GCC unroll 16
    for (int i = 0; i < count; ++i) result[i] = static_cast<element_t<Result>>(f(wholes[i]...));
    return result;
  } else {
    return static_cast<Result>(f(wholes...));
  }
}

/// A constructor's argument that gives its elements to a `Whole`. Only a lone one may convert.
template <class A, class Whole>
concept section_of =
    is_vec<whole_t<A>> == is_vec<Whole> &&
    (std::is_same_v<typename A::value_type, element_t<Whole>> ||
     (A::size() == 1 && std::is_convertible_v<typename A::value_type, element_t<Whole>>));

template <class A, class Whole> inline constexpr std::size_t elements_given = 1;
template <class A, class Whole>
  requires section_of<A, Whole>
inline constexpr std::size_t elements_given<A, Whole> = A::size();

/// The arguments give the `N` elements of a `Whole` between them.
template <class Whole, std::size_t N, class... A>
concept fills =
    (elements_given<A, Whole> + ... + 0) == N &&
    ((section_of<A, Whole> || std::is_convertible_v<const A&, element_t<Whole>>) && ...);

/// Writes the elements that a constructor's argument gives, and returns the place after them.
template <class Whole, class T, class A> constexpr T* append(T* to, const A& a) {
  if constexpr (section_of<A, Whole>) {
    constexpr int count = A::size();
#pragma GCC unroll 16
    for (int i = 0; i < count; ++i) to[i] = static_cast<T>(a[i]);
    return to + count;
  } else {
    *to = static_cast<T>(a);
    return to + 1;
  }
}

template <class Whole, class T, class... A> constexpr void append_all(T* to, const A&... parts) {
  ((to = detail::append<Whole>(to, parts)), ...);
}

} // namespace detail
} // namespace sycl
