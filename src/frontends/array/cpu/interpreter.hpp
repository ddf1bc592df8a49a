// Runs a kernel's instructions on one block of indices after another. A block is small enough for
// the values between the instructions to stay in the cache.
#pragma once

#include "frontends/array/cpu/loops.hpp"

namespace quiesce::arrays::cpu {

inline constexpr std::int64_t block_elements = 512;
/// For a kernel whose widest value has so many bytes.
constexpr std::int64_t longest_block(std::int64_t widest) noexcept {
  return widest < 8 ? block_elements * 8 / widest : block_elements;
}

/// Indices count through the kernel's shape in row-major order. It borrows the thread's buffers, so
/// a thread has one at a time.
class interpreter {
public:
  /// No block will have more than `longest` indices.
  interpreter(const kernel& work, const addresses& memory, std::int64_t longest);

  /// Chooses the next block, which starts at `first` and ends at `last` or before; returns its
  /// size.
  std::int64_t seek(std::int64_t first, std::int64_t last) noexcept;
  /// Computes the block's values, and returns the kernel's. They are valid until the next call.
  const std::byte* run() { return run_into(nullptr, steps_.size()); }
  /// Adds the kernel's values to `totals`, if they are products of real numbers, without storing
  /// them. Otherwise it does nothing, and returns false.
  bool add_products(std::byte* totals);
  const std::byte* values_of(std::size_t instruction) const noexcept {
    return steps_[instruction].values;
  }
  /// Computes them, and writes them to operand 0.
  void store();
  /// Where operand 0 starts.
  std::byte* output() const noexcept { return streams_[0].first; }
  /// A buffer of the size of a block, for the caller's totals of the blocks from index `first` on.
  std::byte* spare(std::int64_t first) const noexcept;

private:
  struct stream {
    std::byte* first;
    const std::int64_t* strides;
    /// The distance between neighbours, if it is the same all through the kernel's shape.
    std::int64_t step;
    bool is_even;
  };
  struct step {
    loop apply;
    std::byte* buffer;
    const std::byte* values;
  };

  void assign_buffers();
  /// Runs the instructions before `end`.
  const std::byte* run_into(std::byte* destination, std::size_t end);
  const std::byte* load(const stream& from, std::int64_t size, std::byte* buffer) const noexcept;
  std::int64_t offset_in(const stream& of) const noexcept;
  bool is_contiguous(const stream& of, std::int64_t size) const noexcept;
  template <class Visit> void for_each_run(const stream& of, Visit visit) const noexcept;

  const kernel& work_;
  std::int64_t capacity_;
  small_vector<stream, 8> streams_;
  small_vector<step, 16> steps_;
  std::byte* spare_ = nullptr;
  /// The block: its first index, that as coordinates, and its size.
  std::int64_t first_ = 0;
  dims start_;
  std::int64_t count_ = 0;
  bool all_even_ = true;
};

} // namespace quiesce::arrays::cpu
