// The stacks on which work-items wait at barriers. A pool belongs to one thread.
#pragma once

#include <cstddef>
#include <vector>

namespace sycl::detail {

class fiber_stacks {
public:
  /// The most that an NVIDIA GPU gives a work-item. Only the pages in use take memory.
  static constexpr std::size_t size = std::size_t{512} * 1024;

  fiber_stacks() = default;
  fiber_stacks(const fiber_stacks&) = delete;
  ~fiber_stacks();

  /// Makes sure that so many can be taken. Throws if the system refuses.
  void reserve(std::size_t count) {
    while (mappings_.size() < count) grow();
  }
  /// The top of the one that was used last, and so is likeliest to be in the cache.
  std::byte* take() noexcept {
    std::byte* const top = free_.back();
    free_.pop_back();
    return top;
  }
  void give_back(std::byte* top) noexcept { free_.push_back(top); }

private:
  void grow();

  std::vector<void*> mappings_;
  std::vector<std::byte*> free_;
  std::size_t guarded_ = 0;
};

} // namespace sycl::detail
