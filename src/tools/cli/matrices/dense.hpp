// A column-major matrix in the command's own memory.
#pragma once

#include "tools/io/buffer.hpp"
#include "tools/io/host_memory.hpp"
#include "tools/io/shape.hpp"

#include <quiesce/views.hpp>

namespace quiesce::cli {

/// It starts as zeros. Call `io::require_memory` before making one.
template <class T> class dense {
public:
  explicit dense(const io::shape& size) : shape_(size), storage_(size.size()) {}

  const io::shape& shape() const noexcept { return shape_; }
  std::span<T> elements() noexcept { return storage_.span(); }
  std::span<const T> elements() const noexcept { return storage_.span(); }
  matrix_view<T> view() noexcept { return {elements().data(), shape_.rows, shape_.columns}; }
  matrix_view<const T> view() const noexcept {
    return {elements().data(), shape_.rows, shape_.columns};
  }

private:
  io::shape shape_;
  io::buffer<T> storage_;
};

/// The bytes of a matrix and of the runtime's records for its tiles, which a tiny `tile` makes the
/// larger part. 0 stands for the automatic tile, whose records are negligible.
inline double tiled_bytes(const io::shape& size, std::size_t element_size, std::size_t tile) {
  constexpr std::size_t record_size = 512;
  if (tile == 0) return size.bytes(element_size);
  const auto tiles = [&](std::size_t extent) {
    return extent == 0 ? 0 : ((extent - 1) / tile) + 1;
  };
  return size.bytes(element_size) +
         io::shape{tiles(size.rows), tiles(size.columns)}.bytes(record_size);
}

} // namespace quiesce::cli
