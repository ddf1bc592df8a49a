// How large tiles are, and how many of them a routine works on at once. These are pure functions of
// a description of the machine, so they are tested without a GPU.
#pragma once

#include <cstddef>

namespace quiesce::linalg {

struct machine {
  std::size_t threads = 1;
  /// Those that the kernels can use.
  std::size_t gpus = 0;
  /// Bytes on the smallest of them.
  std::size_t gpu_memory = 0;
};

/// The length of a tile's side along a dimension of `extent` elements. It depends on nothing else
/// about the matrix, so that the operands of a call agree wherever their shapes do.
std::size_t automatic_tile_side(const machine& host, std::size_t element_size, std::size_t extent);

/// A rectangle, counted in tiles or in elements.
struct rectangle {
  std::size_t down = 1;
  std::size_t across = 1;
};

/// The tiles of C that a product finishes before it starts on the next ones. They stay on the GPU
/// while the rows of A and the columns of B that they need stream past. `tile_bytes` is the size of
/// the largest tile of any operand.
rectangle product_block(const machine& host, rectangle tiles, rectangle tile,
                        std::size_t tile_bytes);

/// How many of `lanes` independent lanes, each of `steps` tiles, a triangular solve works on at
/// once.
std::size_t solve_block(const machine& host, std::size_t lanes, std::size_t steps,
                        std::size_t tile_bytes);

constexpr std::size_t divide_up(std::size_t total, std::size_t share) noexcept {
  return (total + share - 1) / share;
}

} // namespace quiesce::linalg
