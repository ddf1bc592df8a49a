// What the array layer throws for bad arguments, by the names that Python gives them.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>

namespace quiesce::arrays {

using value_error = std::invalid_argument;
using index_error = std::out_of_range;

struct type_error : std::logic_error {
  using std::logic_error::logic_error;
};

[[noreturn]] inline void refuse_negative_power() {
  throw value_error("integers to negative integer powers are not allowed");
}

[[noreturn]] inline void refuse_index(std::int64_t index, std::int64_t size) {
  throw index_error(fmt::format("index {} is out of bounds for an axis with size {}", index, size));
}

} // namespace quiesce::arrays
