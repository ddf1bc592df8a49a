// A vector of plain values that needs no allocation while it is short.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <utility>

namespace quiesce::arrays {

template <class T, std::size_t Room> class inline_vector {
  static_assert(std::is_trivially_copyable_v<T> && std::is_trivially_default_constructible_v<T>);

public:
  using value_type = T;

  inline_vector() noexcept {} // NOLINT(modernize-use-equals-default): it leaves the room alone.
  inline_vector(std::initializer_list<T> values) {
    for (const T& each : values) push_back(each);
  }
  static inline_vector filled(std::size_t count, T value) {
    inline_vector result;
    while (result.size() < count) result.push_back(value);
    return result;
  }
  inline_vector(const inline_vector& other) { *this = other; }
  inline_vector(inline_vector&& other) noexcept { *this = std::move(other); }
  inline_vector& operator=(const inline_vector& other) {
    if (this == &other) return *this;
    spilled_.reset();
    size_ = std::min(other.size_, Room);
    copy_into_room(other.data(), size_);
    while (size_ < other.size_) push_back(other[size_]);
    return *this;
  }
  inline_vector& operator=(inline_vector&& other) noexcept {
    copy_into_room(other.room_, other.size_);
    spilled_ = std::move(other.spilled_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~inline_vector() = default;

  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  T* data() noexcept { return spilled_ ? spilled_.get() : room_; }
  const T* data() const noexcept { return spilled_ ? spilled_.get() : room_; }
  T* begin() noexcept { return data(); }
  T* end() noexcept { return data() + size_; }
  const T* begin() const noexcept { return data(); }
  const T* end() const noexcept { return data() + size_; }
  T& operator[](std::size_t i) noexcept { return data()[i]; }
  const T& operator[](std::size_t i) const noexcept { return data()[i]; }
  T& back() noexcept { return data()[size_ - 1]; }
  const T& back() const noexcept { return data()[size_ - 1]; }

  void push_back(T value) {
    // The capacity doubles, so it is full at each power of two.
    if (size_ >= Room && (size_ & (size_ - 1)) == 0) grow();
    data()[size_++] = value;
  }
  void pop_back() noexcept { --size_; }

  friend bool operator==(const inline_vector& a, const inline_vector& b) noexcept {
    if (a.size_ != b.size_) return false;
    for (std::size_t i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

private:
  static_assert((Room & (Room - 1)) == 0);

  /// One by one: the values have usually just been stored so, and a wider load would stall on that.
  void copy_into_room(const T* values, std::size_t count) noexcept {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Room; ++i) {
      if (i == count) return;
      room_[i] = values[i];
    }
  }

  [[gnu::noinline]] void grow() {
    auto larger = std::make_unique_for_overwrite<T[]>(2 * size_);
    std::copy_n(data(), size_, larger.get());
    spilled_ = std::move(larger);
  }

  std::size_t size_ = 0;
  std::unique_ptr<T[]> spilled_;
  T room_[Room];
};

} // namespace quiesce::arrays
