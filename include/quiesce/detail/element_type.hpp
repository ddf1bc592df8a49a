// What the engine knows of the type of an element, so that bytes are never taken for another type.
#pragma once

#include <quiesce/detail/export.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <typeinfo>

namespace quiesce::detail {

/// Together with a size it tells a type. Integers of one size and sign, such as `long` and
/// `long long`, count as one. Each other type gets a number from `first_named` on.
enum class element_type : std::uint16_t {
  unknown,
  signed_integer,
  unsigned_integer,
  floating_point,
  character,
  boolean,
  first_named
};

/// One name has one number in all the libraries of a process. The name is copied.
QUIESCE_API element_type number_type(const char* name) noexcept;

/// Some types, such as `_Float16`, have no `type_info` of their own.
template <class T> struct type_tag {};

template <class T> element_type element_type_of() noexcept {
  if constexpr (!std::is_same_v<T, std::remove_cv_t<T>>) {
    return element_type_of<std::remove_cv_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return element_type::boolean;
  } else if constexpr (std::is_same_v<T, char>) {
    return element_type::character;
  } else if constexpr (std::is_integral_v<T>) {
    return std::is_signed_v<T> ? element_type::signed_integer : element_type::unsigned_integer;
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return element_type::floating_point;
  } else {
#ifdef __cpp_rtti
    static const element_type number = number_type(typeid(type_tag<T>).name());
#else
    static const element_type number = number_type(__PRETTY_FUNCTION__);
#endif
    return number;
  }
}

template <class T>
inline constexpr bool may_have_padding = !std::has_unique_object_representations_v<T> &&
                                         !std::is_same_v<T, float> && !std::is_same_v<T, double>;

/// Zeroes the bits that are no part of a value, where the compiler can tell which those are.
template <class T>
void clear_padding([[maybe_unused]] void* first, [[maybe_unused]] std::size_t count) noexcept {
#if !defined(__CUDACC__) && __has_builtin(__builtin_clear_padding)
  if constexpr (std::is_trivially_copyable_v<T> && may_have_padding<T>) {
    for (std::size_t i = 0; i < count; ++i) __builtin_clear_padding(static_cast<T*>(first) + i);
  }
#endif
}

using padding_clearer = void (*)(void* first, std::size_t count) noexcept;

} // namespace quiesce::detail
