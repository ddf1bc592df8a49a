// Conversion of one element to another type under a rounding mode.
#pragma once

#include <sycl/detail/values/narrow_float.hpp>

#include <cmath>

namespace sycl::detail {

/// As in C++, the result is undefined where an integer type cannot hold the rounded value.
template <class To, rounding_mode Mode, class From> constexpr To convert_element(From x) noexcept {
  using enum rounding_mode;
  if constexpr (std::is_enum_v<From>) {
    return convert_element<To, Mode>(static_cast<std::underlying_type_t<From>>(x));
  } else if constexpr (std::is_enum_v<To>) {
    return static_cast<To>(convert_element<std::underlying_type_t<To>, Mode>(x));
  } else if constexpr (floating<To> && Mode != automatic && Mode != rte) {
    return std::bit_cast<To>(encode<format_of<To>>(x, Mode));
  } else if constexpr (floating<To> || !floating<From> || Mode == automatic || Mode == rtz) {
    return static_cast<To>(x);
  } else if constexpr (Mode == rte) {
    return static_cast<To>(std::rint(widen(x)));
  } else if constexpr (Mode == rtp) {
    return static_cast<To>(std::ceil(widen(x)));
  } else {
    return static_cast<To>(std::floor(widen(x)));
  }
}

} // namespace sycl::detail
