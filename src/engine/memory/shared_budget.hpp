// Decides whether a device has room for another of the program's allocations. Oversubscribed shared
// memory can hang a GPU, and the driver does not refuse it: it takes no room until it is touched,
// and so does not show as used.
#pragma once

#include <algorithm>
#include <cstddef>

namespace quiesce::detail {

class shared_budget {
public:
  explicit shared_budget(std::size_t cap) noexcept : cap_(cap) {}

  /// The most that one more allocation may have, given what the driver calls free.
  std::size_t room(std::size_t free_now) noexcept {
    // The driver's figure counts none of the shared memory, or all of it, or some.
    whole_ = std::clamp(whole_, free_now + device_, free_now + device_ + shared_);
    const std::size_t limit = std::min(whole_, cap_);
    return std::min(free_now, limit - std::min(limit, device_ + shared_));
  }
  void add(std::size_t bytes, bool shared) noexcept { (shared ? shared_ : device_) += bytes; }
  void remove(std::size_t bytes, bool shared) noexcept { (shared ? shared_ : device_) -= bytes; }

private:
  std::size_t cap_;
  /// What allocations could have in all: the last estimate, moved only as far as the driver proves
  /// it wrong.
  std::size_t whole_ = 0;
  std::size_t device_ = 0;
  std::size_t shared_ = 0;
};

} // namespace quiesce::detail
