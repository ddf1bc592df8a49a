// One GPU's memory, for the allocations and copies that the program asks for on its own threads.
// Each call leaves the thread's current context and any graph capture as they were.
#pragma once

#include "base/loader/cuda_resources.hpp"
#include "engine/interfaces/backend.hpp"

#include <mutex>
#include <optional>
#include <vector>

namespace quiesce::cuda {

class gpu_memory final : public detail::addressable_memory {
public:
  explicit gpu_memory(int ordinal) noexcept : ordinal_(ordinal) {}

  void* allocate(std::size_t bytes, allocation_kind kind) override;
  void free(void* address, allocation_kind kind) noexcept override;
  std::size_t free_bytes() override;
  void copy(matrix_view<const std::byte> from, matrix_view<std::byte> to) override;

  /// The first answer of `free_bytes`. The engine asks before it allocates, so this does not depend
  /// on whether the program's allocations or its tasks come first.
  std::size_t initially_free();
  /// Destroys the streams. Later copies make their own.
  void close() noexcept;

private:
  unique_stream take_stream();

  const int ordinal_;
  /// Guards the rest. It is not held across a call that can block.
  std::mutex mutex_;
  std::optional<std::size_t> initially_free_;
  /// A copy has a stream to itself, so that it waits for no other.
  std::vector<unique_stream> idle_streams_;
  bool closed_ = false;
};

} // namespace quiesce::cuda
