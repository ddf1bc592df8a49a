// Owns a file descriptor.
#pragma once

#include <unistd.h>

#include <utility>

namespace quiesce::io {

class descriptor {
public:
  descriptor() = default;
  /// Takes what `open` returned, a failure included.
  explicit descriptor(int number) noexcept : number_(number) {}
  descriptor(descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  descriptor& operator=(descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~descriptor() { close(); }

  explicit operator bool() const noexcept { return number_ >= 0; }
  int get() const noexcept { return number_; }
  /// False, with `errno` set, if the system reports a delayed write error.
  bool close() noexcept { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

private:
  int number_ = -1;
};

} // namespace quiesce::io
