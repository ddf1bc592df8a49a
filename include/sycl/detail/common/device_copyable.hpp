// Which types may be copied to a device as bytes.
#pragma once

#include <array>
#include <optional>
#include <tuple>
#include <variant>

namespace sycl {

template <class T> struct is_device_copyable : std::is_trivially_copyable<T> {};
template <class T> inline constexpr bool is_device_copyable_v = is_device_copyable<T>::value;

template <class T> struct is_device_copyable<const T> : is_device_copyable<T> {};
template <class T> struct is_device_copyable<std::optional<T>> : is_device_copyable<T> {};
template <class T, std::size_t Size>
struct is_device_copyable<std::array<T, Size>>
    : std::bool_constant<Size == 0 || is_device_copyable_v<T>> {};
template <class A, class B>
struct is_device_copyable<std::pair<A, B>> : is_device_copyable<std::tuple<A, B>> {};
template <class... Each>
struct is_device_copyable<std::tuple<Each...>>
    : std::bool_constant<(is_device_copyable_v<Each> && ...)> {};
template <class... Each>
struct is_device_copyable<std::variant<Each...>> : is_device_copyable<std::tuple<Each...>> {};

} // namespace sycl
