// Memory of a device whose address the program holds. From `runtime::allocate`.
#pragma once

#include <quiesce/detail/handle.hpp>

#include <cstddef>
#include <cstdint>

namespace quiesce {

enum class allocation_kind : std::uint8_t {
  /// Only the device can use it.
  device,
  /// It migrates between the host and the device: CUDA's managed memory.
  shared,
  /// Page-locked host memory that the device can use. It is outside the device's budget.
  host
};

/// Owns the memory, which is uninitialised, and is never evicted or moved. The runtime does not
/// know which work uses it, so keep it until that has ended; a task's closure can do that. It may
/// outlive its runtime.
class QUIESCE_API allocation {
public:
  static constexpr std::size_t alignment = 256;

  allocation() = default;
  allocation(allocation&& other) noexcept { swap(other); }
  allocation& operator=(allocation&& other) noexcept {
    allocation(std::move(other)).swap(*this);
    return *this;
  }
  ~allocation() { reset(); }

  /// Null if it is empty.
  void* data() const noexcept { return first_; }
  std::size_t size() const noexcept { return size_; }
  allocation_kind kind() const noexcept { return kind_; }

  /// Gives the memory to the runtime's cache, without waiting for the device. True if the cache now
  /// holds more than it is meant to keep, so that `runtime::trim_cache` would free some.
  bool reset() noexcept;

private:
  friend struct detail::internals;

  allocation(detail::handle<detail::context> owner, int device, void* first, std::size_t size,
             allocation_kind kind) noexcept
      : owner_(std::move(owner)), first_(first), size_(size), device_(device), kind_(kind) {}
  void swap(allocation& other) noexcept {
    std::swap(owner_, other.owner_);
    std::swap(first_, other.first_);
    std::swap(size_, other.size_);
    std::swap(device_, other.device_);
    std::swap(kind_, other.kind_);
  }

  detail::handle<detail::context> owner_;
  void* first_ = nullptr;
  std::size_t size_ = 0;
  int device_ = 0;
  allocation_kind kind_ = allocation_kind::device;
};

} // namespace quiesce
