// MATLAB's .mat format.
#pragma once

#include "tools/io/reader.hpp"

namespace quiesce::io {

/// The `wanted` variable, or the only one with numbers. A field of a struct is `name.field`.
std::unique_ptr<reader> open_matlab(input file, const std::optional<std::string>& wanted);

} // namespace quiesce::io
