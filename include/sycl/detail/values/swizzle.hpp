// A view of chosen elements of a vec.
#pragma once

#include <sycl/detail/values/vec_interface.hpp>

namespace sycl::detail {

/// Elements `Index...` of a `Vec`, which is const for a view that only reads. Like a reference, it
/// must not outlive the vec, and assigning to it assigns to the vec.
template <class Vec, int... Index>
class swizzle_view : public vec_interface<swizzle_view<Vec, Index...>, typename Vec::value_type,
                                          sizeof...(Index)> {
  static constexpr int count = sizeof...(Index);
  using base = vec_interface<swizzle_view, typename Vec::value_type, count>;
  using whole = typename base::whole_type;
  friend base;

  // A sum of bits equals their union only if no bit comes twice.
  static constexpr bool writable =
      !std::is_const_v<Vec> && ((1 << (Index + 1)) + ...) == ((1 << (Index + 1)) | ...);

public:
  explicit constexpr swizzle_view(Vec& viewed) noexcept : viewed_(viewed) {}
  swizzle_view(const swizzle_view&) = default;

  constexpr auto& operator[](int index) const noexcept {
    return viewed_[source(index) == absent_element ? 0 : source(index)];
  }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): `assign` works from a copy.
  constexpr const swizzle_view& operator=(const swizzle_view& from) const noexcept
    requires writable
  {
    return assign(from);
  }
  constexpr const swizzle_view& operator=(const whole& from) const noexcept
    requires writable
  {
    return assign(from);
  }
  template <operand_of<whole> A>
    requires writable
  constexpr const swizzle_view& operator=(const A& from) const {
    return assign(spread<whole>(from));
  }

  template <auto... Space, memory_of<typename base::value_type> Memory>
    requires writable
  constexpr void load(std::size_t offset, Memory&& from) const {
    assign(base::read(offset, from));
  }

private:
  static constexpr int source(int index) noexcept {
    constexpr int sources[] = {Index...};
    return index == absent_element ? absent_element : sources[index];
  }

  template <int... Inner> constexpr auto view() const noexcept {
    return swizzle_view<Vec, source(Inner)...>(viewed_);
  }

  constexpr const swizzle_view& assign(const whole& from) const noexcept {
    const whole copy = from; // It may be the viewed vec itself.
#pragma GCC unroll 16
    for (int i = 0; i < count; ++i)
      if (source(i) != absent_element) viewed_[source(i)] = copy[i];
    return *this;
  }

  Vec& viewed_;
};

} // namespace sycl::detail
