// The member functions that a vec and its swizzles have in common.
#pragma once

#include <sycl/detail/values/convert.hpp>
#include <sycl/detail/values/operators.hpp>

#include <utility>

namespace sycl::detail {

/// The index of the fourth element of three, which `hi` and `odd` name: reading it gives any value
/// and writing it does nothing.
inline constexpr int absent_element = -1;

constexpr bool is_vec_size(std::size_t n) noexcept {
  return (n >= 1 && n <= 4) || n == 8 || n == 16;
}

/// A pointer, multi_ptr or accessor to elements of type `T`.
template <class Memory, class T>
concept memory_of = requires(Memory& memory, std::size_t i) {
  requires std::is_same_v<std::remove_cvref_t<decltype(memory[i])>, T>;
};

/// `Self` has `operator[]`, and `view<Index...>()`, which gives a swizzle without checking indices.
template <class Self, class T, int N>
class vec_interface : operators::enabled_for<vec_interface<Self, T, N>> {
  friend Self;
  vec_interface() = default;

  template <int... Index>
  static constexpr bool selects =
      is_vec_size(sizeof...(Index)) && ((Index >= 0 && Index < N) && ...);

public:
  using element_type = T;
  using value_type = T;
  using whole_type = vec<T, N>;

  static constexpr std::size_t size() noexcept { return N; }
  static constexpr std::size_t byte_size() noexcept { return sizeof(T) * (N == 3 ? 4 : N); }
  static constexpr std::size_t get_count() noexcept { return size(); }
  static constexpr std::size_t get_size() noexcept { return byte_size(); }

  constexpr operator T() const noexcept
    requires(N == 1)
  {
    return self()[0];
  }
  /// Only for the casts that the conversion above cannot serve, since two would be ambiguous.
  template <class U>
    requires(N == 1 && !std::is_same_v<T, U> && (std::is_arithmetic_v<U> || std::is_enum_v<U>) &&
             !(std::is_arithmetic_v<T> && std::is_arithmetic_v<U>) &&
             requires(T x) { static_cast<U>(x); })
  explicit constexpr operator U() const noexcept {
    return static_cast<U>(self()[0]);
  }

  template <class U, rounding_mode Mode = rounding_mode::automatic>
  constexpr vec<U, N> convert() const noexcept {
    return elementwise<vec<U, N>>([](T x) { return convert_element<U, Mode>(x); }, self());
  }
  template <class As> constexpr As as() const noexcept {
    return std::bit_cast<As>(spread<whole_type>(self()));
  }

  /// `offset` counts in steps of `N` elements. An address space may be named, and has no effect.
  template <auto... Space, memory_of<T> Memory>
  constexpr void store(std::size_t offset, Memory&& to) const {
    const whole_type value = self();
#pragma GCC unroll 16
    for (int i = 0; i < N; ++i) to[offset * N + static_cast<std::size_t>(i)] = value[i];
  }

  template <int... Index>
    requires selects<Index...>
  constexpr auto swizzle() noexcept {
    return self().template view<Index...>();
  }
  template <int... Index>
    requires selects<Index...>
  constexpr auto swizzle() const noexcept {
    return self().template view<Index...>();
  }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define QUIESCE_MEMBER(name, available, ...)                                                       \
  constexpr decltype(auto) name() noexcept                                                         \
    requires(available)                                                                            \
  {                                                                                                \
    return __VA_ARGS__;                                                                            \
  }                                                                                                \
  constexpr decltype(auto) name() const noexcept                                                   \
    requires(available)                                                                            \
  {                                                                                                \
    return __VA_ARGS__;                                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define QUIESCE_ELEMENT(name, index) QUIESCE_MEMBER(name, N > (index), self()[index])

  QUIESCE_MEMBER(lo, N > 1, every<0, 1>(self(), half_indices()))
  QUIESCE_MEMBER(hi, N > 1, every<(N + 1) / 2, 1>(self(), half_indices()))
  QUIESCE_MEMBER(even, N > 1, every<0, 2>(self(), half_indices()))
  QUIESCE_MEMBER(odd, N > 1, every<1, 2>(self(), half_indices()))

  QUIESCE_MEMBER(x, N <= 4, self()[0])
  QUIESCE_MEMBER(y, N >= 2 && N <= 4, self()[1])
  QUIESCE_MEMBER(z, N == 3 || N == 4, self()[2])
  QUIESCE_MEMBER(w, N == 4, self()[3])
  QUIESCE_MEMBER(r, N == 4, self()[0])
  QUIESCE_MEMBER(g, N == 4, self()[1])
  QUIESCE_MEMBER(b, N == 4, self()[2])
  QUIESCE_MEMBER(a, N == 4, self()[3])
  QUIESCE_ELEMENT(s0, 0)
  QUIESCE_ELEMENT(s1, 1)
  QUIESCE_ELEMENT(s2, 2)
  QUIESCE_ELEMENT(s3, 3)
  QUIESCE_ELEMENT(s4, 4)
  QUIESCE_ELEMENT(s5, 5)
  QUIESCE_ELEMENT(s6, 6)
  QUIESCE_ELEMENT(s7, 7)
  QUIESCE_ELEMENT(s8, 8)
  QUIESCE_ELEMENT(s9, 9)
  // NOLINTBEGIN(readability-identifier-naming): the specification's names.
  QUIESCE_ELEMENT(sA, 10)
  QUIESCE_ELEMENT(sB, 11)
  QUIESCE_ELEMENT(sC, 12)
  QUIESCE_ELEMENT(sD, 13)
  QUIESCE_ELEMENT(sE, 14)
  QUIESCE_ELEMENT(sF, 15)
  // NOLINTEND(readability-identifier-naming)

#ifdef SYCL_SIMPLE_SWIZZLES
// Every word of two to four of the letters p, q, s and t, for vectors of `least` to four elements.
// A macro cannot expand itself, so each length has its own pair.
#define QUIESCE_WORD(least, word, ...)                                                             \
  QUIESCE_MEMBER(word, (N >= (least) && N <= 4 && selects<__VA_ARGS__>), swizzle<__VA_ARGS__>())
#define QUIESCE_WORDS_3(least, p, q, s, t, word, ...)                                              \
  QUIESCE_WORD(least, word, __VA_ARGS__)                                                           \
  QUIESCE_WORD(least, word##p, __VA_ARGS__, 0)                                                     \
  QUIESCE_WORD(least, word##q, __VA_ARGS__, 1)                                                     \
  QUIESCE_WORD(least, word##s, __VA_ARGS__, 2)                                                     \
  QUIESCE_WORD(least, word##t, __VA_ARGS__, 3)
#define QUIESCE_WORDS_2(least, p, q, s, t, word, ...)                                              \
  QUIESCE_WORD(least, word, __VA_ARGS__)                                                           \
  QUIESCE_WORDS_3(least, p, q, s, t, word##p, __VA_ARGS__, 0)                                      \
  QUIESCE_WORDS_3(least, p, q, s, t, word##q, __VA_ARGS__, 1)                                      \
  QUIESCE_WORDS_3(least, p, q, s, t, word##s, __VA_ARGS__, 2)                                      \
  QUIESCE_WORDS_3(least, p, q, s, t, word##t, __VA_ARGS__, 3)
#define QUIESCE_WORDS_1(least, p, q, s, t, word, index)                                            \
  QUIESCE_WORDS_2(least, p, q, s, t, word##p, index, 0)                                            \
  QUIESCE_WORDS_2(least, p, q, s, t, word##q, index, 1)                                            \
  QUIESCE_WORDS_2(least, p, q, s, t, word##s, index, 2)                                            \
  QUIESCE_WORDS_2(least, p, q, s, t, word##t, index, 3)

  QUIESCE_WORDS_1(1, x, y, z, w, x, 0)
  QUIESCE_WORDS_1(1, x, y, z, w, y, 1)
  QUIESCE_WORDS_1(1, x, y, z, w, z, 2)
  QUIESCE_WORDS_1(1, x, y, z, w, w, 3)
  QUIESCE_WORDS_1(4, r, g, b, a, r, 0)
  QUIESCE_WORDS_1(4, r, g, b, a, g, 1)
  QUIESCE_WORDS_1(4, r, g, b, a, b, 2)
  QUIESCE_WORDS_1(4, r, g, b, a, a, 3)

#undef QUIESCE_WORD
#undef QUIESCE_WORDS_1
#undef QUIESCE_WORDS_2
#undef QUIESCE_WORDS_3
#endif
#undef QUIESCE_ELEMENT
#undef QUIESCE_MEMBER

protected:
  template <class Memory> static constexpr whole_type read(std::size_t offset, Memory& from) {
    whole_type value{};
#pragma GCC unroll 16
    for (int i = 0; i < N; ++i) value[i] = from[offset * N + static_cast<std::size_t>(i)];
    return value;
  }

private:
  using half_indices = std::make_integer_sequence<int, (N + 1) / 2>;

  template <int First, int Step, int... Index>
  static constexpr auto every(auto& of, std::integer_sequence<int, Index...>) noexcept {
    return of
        .template view<(First + Step * Index < N ? First + Step * Index : absent_element)...>();
  }

  constexpr Self& self() noexcept { return static_cast<Self&>(*this); }
  constexpr const Self& self() const noexcept { return static_cast<const Self&>(*this); }
};

} // namespace sycl::detail
