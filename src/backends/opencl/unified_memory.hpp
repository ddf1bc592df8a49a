// The memory whose addresses the program can use, on a device with Intel's extension for that. It
// is apart from the buffers that hold the data of tasks. Any thread may call any member.
#pragma once

#include "backends/opencl/buffer_table.hpp"
#include "base/loader/opencl_usm.hpp"

#include <optional>

namespace quiesce::opencl {

class unified_memory final : public detail::addressable_memory {
public:
  /// Makes no driver call.
  explicit unified_memory(hardware& device) noexcept : device_(device) {}

  void* allocate(std::size_t bytes, allocation_kind kind) override;
  void free(void* address, allocation_kind kind) noexcept override;
  std::size_t free_bytes() override { return device_.usable_memory(); }
  void copy(matrix_view<const std::byte> from, matrix_view<std::byte> to) override;

  /// Where arenas go back to; null once that has gone.
  void set_table(buffer_table* table) noexcept;

private:
  const usm_api& driver();

  hardware& device_;
  /// Guards the three below, and is held while an arena is freed.
  std::mutex mutex_;
  std::optional<usm_api> driver_;
  buffer_table* table_ = nullptr;
  /// What the driver has given, by the aligned address in it.
  std::map<void*, void*> blocks_;
};

} // namespace quiesce::opencl
