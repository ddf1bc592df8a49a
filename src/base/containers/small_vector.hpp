// A vector of plain values that needs no allocation while it is short.
#pragma once

// GCC cannot see that a vector which is still in its own storage is no longer than that.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-overread"
#endif
#include <boost/container/small_vector.hpp>
#pragma GCC diagnostic pop

#include <algorithm>
#include <functional>

namespace quiesce::detail {

/// Boost's, but short ones are copied value by value. An operation on arrays copies dozens of
/// shapes and strides, and Boost's call of `memcpy` for each would add a tenth to the front end's
/// work.
template <class T, std::size_t Room>
class small_vector : public boost::container::small_vector<T, Room> {
  using base = boost::container::small_vector<T, Room>;
  static_assert(std::is_trivially_copyable_v<T>);

public:
  using base::base;
  small_vector() noexcept {} // NOLINT(modernize-use-equals-default): it leaves the room alone.
  small_vector(const small_vector& other) : base() { *this = other; }
  small_vector(small_vector&& other) noexcept { *this = std::move(other); }
  small_vector& operator=(const small_vector& other) {
    if (!copy_if_short(other)) copy_long(other);
    return *this;
  }
  small_vector& operator=(small_vector&& other) noexcept {
    if (!copy_if_short(other)) move_long(other);
    other.clear();
    return *this;
  }
  ~small_vector() = default;

  void push_back(T value) {
    if (!this->stable_emplace_back(value)) [[unlikely]]
      push_long(value);
  }

  friend bool operator==(const small_vector& a, const small_vector& b) noexcept {
    return std::equal(a.data(), a.data() + a.size(), b.data(), b.data() + b.size(),
                      std::equal_to<>());
  }

private:
  bool copy_if_short(const small_vector& other) noexcept {
    const std::size_t count = other.size();
    // One whose allocation has been moved away has no capacity at all.
    if (count > Room || count > this->capacity()) return false;
    const T* const from = other.data();
    this->clear();
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Room; ++i) {
      if (i == count) break;
      this->stable_emplace_back(from[i]);
    }
    return true;
  }
  [[gnu::noinline]] void copy_long(const small_vector& other) { base::operator=(other); }
  [[gnu::noinline]] void move_long(small_vector& other) noexcept {
    base::operator=(std::move(other));
  }
  [[gnu::noinline]] void push_long(T value) { base::push_back(value); }
};

} // namespace quiesce::detail
