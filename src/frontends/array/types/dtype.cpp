#include "frontends/array/types/dtype.hpp"

#include "frontends/array/math/half.hpp"
#include "frontends/array/types/errors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace quiesce::arrays {
namespace {

template <class T> element pack(T first, T second = T()) noexcept {
  const std::array parts{first, second};
  element result{};
  std::memcpy(&result, parts.data(), sizeof parts);
  return result;
}

template <class T> T unpack(const void* address, std::size_t index = 0) noexcept {
  T value;
  std::memcpy(&value, static_cast<const char*>(address) + (index * sizeof(T)), sizeof value);
  return value;
}

number truncated(double value) {
  if (std::isnan(value)) throw value_error("cannot convert float NaN to integer");
  if (value >= -0x1p63 && value < 0x1p63) return number::of(static_cast<std::int64_t>(value));
  const bool is_huge = value < 0 || value >= 0x1p64;
  return {kind::unsigned_integer, is_huge, is_huge ? 0 : static_cast<std::uint64_t>(value), value};
}

std::string integer_text(const number& value) {
  if (value.is_huge) return fmt::format("{:g}", value.real);
  return value.kind == kind::signed_integer ? std::to_string(static_cast<std::int64_t>(value.bits))
                                            : std::to_string(value.bits);
}

element encode_integer(const number& value, dtype type) {
  if (!fits(value, type)) {
    throw std::overflow_error(fmt::format("Python integer {} is out of bounds for {}",
                                          integer_text(value), name_of(type)));
  }
  switch (size_of(type)) {
  case 1: return pack(static_cast<std::uint8_t>(value.bits));
  case 2: return pack(static_cast<std::uint16_t>(value.bits));
  case 4: return pack(static_cast<std::uint32_t>(value.bits));
  default: return pack(value.bits);
  }
}

} // namespace

std::optional<dtype> find_dtype(kind family, std::int64_t size) noexcept {
  for (std::size_t i = 0; i < dtype_count; ++i) {
    if (all_dtypes[i].kind == family && all_dtypes[i].size == size) return static_cast<dtype>(i);
  }
  return {};
}

dtype floating_type(dtype type) noexcept {
  if (is_floating(type)) return type;
  return size_of(type) == 1 ? dtype::float16 : size_of(type) == 2 ? dtype::float32 : dtype::float64;
}

dtype promote(dtype a, dtype b) noexcept {
  if (kind_of(a) == kind_of(b)) return std::max(a, b);
  if (kind_of(a) > kind_of(b)) std::swap(a, b);
  if (a == dtype::boolean) return b;
  if (is_integer(b)) {
    return find_dtype(kind::signed_integer, std::max(2 * size_of(a), size_of(b)))
        .value_or(dtype::float64);
  }
  if (!is_complex(b)) return std::max(floating_type(a), b);
  return floating_type(a) == dtype::float64 ? dtype::complex128 : b;
}

dtype default_type(const number& value) noexcept {
  switch (value.kind) {
  case kind::boolean: return dtype::boolean;
  case kind::unsigned_integer: return dtype::uint64;
  case kind::signed_integer: return dtype::int64;
  case kind::real: return dtype::float64;
  case kind::complex: break;
  }
  return dtype::complex128;
}

dtype promote(dtype type, const number& value) noexcept {
  if (value.kind == kind::boolean) return type;
  if (value.is_integer()) return type == dtype::boolean ? dtype::int64 : type;
  if (!is_floating(type)) return default_type(value);
  return value.kind == kind::real ? type : promote(type, dtype::complex64);
}

bool fits(const number& value, dtype type) noexcept {
  if (value.is_huge) return false;
  if (value.kind == kind::unsigned_integer && value.bits >> 63 != 0) return type == dtype::uint64;
  const bool is_signed = kind_of(type) == kind::signed_integer;
  const auto magnitude_bits = std::min<std::int64_t>((8 * size_of(type)) - (is_signed ? 1 : 0), 63);
  const std::int64_t beyond = static_cast<std::int64_t>(value.bits) >> magnitude_bits;
  return beyond == 0 || (is_signed && beyond == -1);
}

element encode(const number& value, dtype type) {
  if (type == dtype::boolean) return pack<std::uint8_t>(value.real != 0 || value.imag != 0);
  if (value.kind == kind::complex && !is_complex(type))
    throw type_error(fmt::format("cannot convert a complex number to {}", name_of(type)));
  if (is_integer(type))
    return encode_integer(value.kind == kind::real ? truncated(value.real) : value, type);
  if (value.is_huge && std::isinf(value.real))
    throw std::overflow_error("int too large to convert to float");
  if (real_type(type) == dtype::float64) return pack(value.real, value.imag);
  if (type == dtype::float16) return pack(math::converter<math::half, double>::convert(value.real));
  return pack(static_cast<float>(value.real), static_cast<float>(value.imag));
}

number decode(const void* address, dtype type) noexcept {
  const auto complex = [address](auto part) {
    using part_type = decltype(part);
    return number{kind::complex, false, 0, unpack<part_type>(address),
                  unpack<part_type>(address, 1)};
  };
  switch (type) {
  case dtype::boolean: {
    const bool truth = unpack<std::uint8_t>(address) != 0;
    return {kind::boolean, false, truth, truth ? 1.0 : 0.0};
  }
  case dtype::int8: return number::of(unpack<std::int8_t>(address));
  case dtype::int16: return number::of(unpack<std::int16_t>(address));
  case dtype::int32: return number::of(unpack<std::int32_t>(address));
  case dtype::int64: return number::of(unpack<std::int64_t>(address));
  case dtype::uint8: return number::of(unpack<std::uint8_t>(address));
  case dtype::uint16: return number::of(unpack<std::uint16_t>(address));
  case dtype::uint32: return number::of(unpack<std::uint32_t>(address));
  case dtype::uint64: {
    const auto bits = unpack<std::uint64_t>(address);
    return {kind::unsigned_integer, false, bits, static_cast<double>(bits)};
  }
  case dtype::float16: return number::of_real(math::widened(unpack<math::half>(address)));
  case dtype::float32: return number::of_real(unpack<float>(address));
  case dtype::float64: return number::of_real(unpack<double>(address));
  case dtype::complex64: return complex(float());
  case dtype::complex128: break;
  }
  return complex(double());
}

} // namespace quiesce::arrays
