// The bodies of the commands that copy and fill.
#pragma once

#include <sycl/detail/memory/accessor.hpp>

namespace sycl::detail {

/// Bytes in rows, and rows in planes.
struct byte_block {
  std::byte* first;
  std::size_t row_bytes;
  std::size_t rows = 1;
  std::size_t planes = 1;
  std::size_t row_step = 0;
  std::size_t plane_step = 0;
  /// It is an accessor's, so it has another address on a GPU.
  bool in_buffer = false;

  std::size_t size() const noexcept { return row_bytes * rows * planes; }
};

inline byte_block block_of(const void* first, std::size_t bytes) noexcept {
  return {static_cast<std::byte*>(const_cast<void*>(first)), bytes};
}

template <class T, int Dimensions, access_mode Mode, target Target, access::placeholder Holder>
byte_block block_of(const accessor<T, Dimensions, Mode, Target, Holder>& subject) noexcept {
  const auto& window = internals::state(subject);
  byte_block block = block_of(window.first, subject.byte_size());
  block.in_buffer = true;
  if constexpr (Dimensions > 1) {
    if (window.block == window.whole) return block;
    block.row_bytes = window.block[Dimensions - 1] * sizeof(T);
    block.rows = window.block[Dimensions - 2];
    block.planes = Dimensions == 3 ? window.block[0] : 1;
    block.row_step = window.whole[Dimensions - 1] * sizeof(T);
    block.plane_step = window.whole[Dimensions - 2] * block.row_step;
  }
  return block;
}

/// These use the free cores. A copy is of all the bytes of `from`, and either side may be a GPU's.
QUIESCE_API void copy_block(const byte_block& to, const byte_block& from);
QUIESCE_API void fill_block(const byte_block& to, const void* pattern, std::size_t pattern_bytes);

/// `KeepAlive` holds one of the two sides alive.
template <class KeepAlive> struct copy_command {
  byte_block to;
  byte_block from;
  KeepAlive keep_alive;

  void operator()(const launch_context& /*in*/) const { copy_block(to, from); }
};

template <class T> struct fill_command {
  byte_block to;
  T pattern;

  void operator()(const launch_context& /*in*/) const {
    fill_block(to, std::addressof(pattern), sizeof(T)); // NOLINT(bugprone-sizeof-expression)
  }
};

/// The CPU has nowhere to move memory to.
struct prefetch_command {
  byte_block block;

  void operator()(const launch_context& /*in*/) const {}
};

template <class KeepAlive> struct for_gpus<copy_command<KeepAlive>> {
  static void describe(copy_command<KeepAlive>& copy, gpu_work& work) {
    work.to = &copy.to;
    work.from = &copy.from;
  }
};
template <class T> struct for_gpus<fill_command<T>> {
  static void describe(fill_command<T>& fill, gpu_work& work) {
    work.to = &fill.to;
    work.pattern = std::addressof(fill.pattern);
    work.pattern_bytes = sizeof(T); // NOLINT(bugprone-sizeof-expression)
  }
};
template <> struct for_gpus<prefetch_command> {
  static void describe(prefetch_command& prefetch, gpu_work& work) { work.to = &prefetch.block; }
};

} // namespace sycl::detail
