// The header of a .npy file: a version, a length and a Python dictionary.
#pragma once

#include "tools/io/input.hpp"

#include <string>
#include <vector>

namespace quiesce::io {

struct npy_header {
  /// NumPy's name for the element type, such as `<f8`.
  std::string descr;
  bool fortran_order = false;
  std::vector<std::size_t> extents;
};

/// Leaves `file` at the first element.
npy_header read_npy_header(input& file);

} // namespace quiesce::io
