// Compares and names the types of elements. Any thread may call these; they take no lock.
#pragma once

#include <quiesce/detail/element_type.hpp>

#include <string>

namespace quiesce::detail {

/// False also if that cannot be told: of bytes of the engine's own, or of two types of which only
/// one was compiled with RTTI.
bool types_differ(element_type a, element_type b) noexcept;

/// The same in every process, which the number is not.
std::uint64_t hash_of_type(element_type type) noexcept;

/// `float`, `uint16_t` or `std::complex<double>`.
std::string describe_type(element_type type, std::size_t size);

} // namespace quiesce::detail
