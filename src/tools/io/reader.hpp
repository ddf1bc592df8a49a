// Reads a matrix in two steps, so that its size is known before memory is taken for it.
#pragma once

#include "tools/io/input.hpp"
#include "tools/io/shape.hpp"

#include <complex>
#include <memory>
#include <span>
#include <string>

namespace quiesce::io {

/// A file whose header has been read. Whatever is wrong with a file throws `io::error`.
class reader {
public:
  reader(const reader&) = delete;
  reader& operator=(const reader&) = delete;
  virtual ~reader() = default;

  const std::string& name() const noexcept { return file_.name(); }
  const io::shape& shape() const noexcept { return shape_; }
  bool is_complex() const noexcept { return complex_; }
  io::order order() const noexcept { return order_; }

  /// Reads the next `block` into a column-major array of zeros. That is all of the matrix, or else,
  /// if the file has an order, the next from `for_each_block`. A complex file needs the second.
  /// Every element comes out finite.
  virtual void read(const io::shape& block, std::span<double> zeros) = 0;
  virtual void read(const io::shape& block, std::span<std::complex<double>> zeros) = 0;

protected:
  explicit reader(input file) : file_(std::move(file)) {}

  input file_;
  io::shape shape_;
  bool complex_ = false;
  io::order order_ = io::order::any;
};

/// What a file's contents cannot tell.
struct reading {
  /// Which of the arrays in an archive or a MATLAB file.
  std::optional<std::string> member;
  /// A table's decimal mark, or 0 if it is not known.
  char decimal = 0;
  /// One column is then a vector. Else the lines `4,1` and `2,5` are a square matrix, and not two
  /// numbers.
  bool often_a_vector = false;
};

/// Tells the format and the compression from the contents, and reads the header.
std::unique_ptr<reader> open_matrix(input file, const reading& how = {});

} // namespace quiesce::io
