// What `solve` and `multiply` share: operands from files, and the check of a result.
#pragma once

#include "tools/cli/matrices/dense.hpp"
#include "tools/cli/terminal/stage.hpp"
#include "tools/io/error.hpp"
#include "tools/io/reader.hpp"
#include "tools/io/scalar.hpp"

#include <algorithm>

namespace quiesce::cli {

/// Such as "3 x 4".
inline std::string describe(const io::shape& size) {
  if (size.vector) return fmt::format("vector of {}", size.rows);
  return fmt::format("{} x {}", size.rows, size.columns);
}

/// Such as "a.mtx (3 x 4)".
inline std::string describe(const io::reader& file) {
  return fmt::format("{} ({})", file.name(), describe(file.shape()));
}

/// `size` has as many elements as the file. Without a file the result is empty.
template <class T>
dense<T> load(io::reader* file, const io::shape& size, const file_gauge& done, const char* name) {
  const stage reading(fmt::format("reading {}", name), done);
  dense<T> result(file ? size : io::shape{});
  if (file) file->read(result.elements());
  return result;
}

template <class T> void require_finite(const dense<T>& result, std::string_view what) {
  if (!std::ranges::all_of(result.elements(), io::is_finite<T>)) {
    throw io::error("{} is not finite: it overflows double precision; scale the input", what);
  }
}

} // namespace quiesce::cli
