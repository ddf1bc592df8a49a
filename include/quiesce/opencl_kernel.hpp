// An OpenCL kernel, the work-items that it runs on, and what can be passed to it.
#pragma once

#include <quiesce/detail/element_type.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

// The type behind cl_mem.
struct _cl_mem; // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace quiesce::opencl {

/// A range of a buffer, of which the rest may be other tasks'. A kernel takes it as
/// `QS_ARRAY(type, name)`. The buffer is null if the range is empty.
template <class T> class array {
public:
  array() = default;
  constexpr array(_cl_mem* buffer, std::size_t offset, std::size_t size) noexcept
      : buffer_(buffer), offset_(offset), size_(size) {}
  template <class U>
    requires std::is_same_v<const U, T>
  constexpr array(const array<U>& other) noexcept
      : array(other.buffer(), other.offset(), other.size()) {}

  constexpr _cl_mem* buffer() const noexcept { return buffer_; }
  /// Elements from the start of the buffer to the first of the range.
  constexpr std::size_t offset() const noexcept { return offset_; }
  constexpr std::size_t size() const noexcept { return size_; }
  constexpr bool empty() const noexcept { return size_ == 0; }

private:
  _cl_mem* buffer_ = nullptr;
  std::size_t offset_ = 0;
  std::size_t size_ = 0;
};

/// The same for a column-major matrix. A kernel takes it as `QS_MATRIX(type, name)`.
template <class T> class matrix {
public:
  matrix() = default;
  constexpr matrix(_cl_mem* buffer, std::size_t offset, std::size_t rows, std::size_t columns,
                   std::size_t leading_dimension) noexcept
      : buffer_(buffer), offset_(offset), rows_(rows), columns_(columns), ld_(leading_dimension) {}
  template <class U>
    requires std::is_same_v<const U, T>
  constexpr matrix(const matrix<U>& other) noexcept
      : matrix(other.buffer(), other.offset(), other.rows(), other.columns(), other.ld()) {}

  constexpr _cl_mem* buffer() const noexcept { return buffer_; }
  constexpr std::size_t offset() const noexcept { return offset_; }
  constexpr std::size_t rows() const noexcept { return rows_; }
  constexpr std::size_t columns() const noexcept { return columns_; }
  constexpr std::size_t ld() const noexcept { return ld_; }

private:
  _cl_mem* buffer_ = nullptr;
  std::size_t offset_ = 0;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::size_t ld_ = 1;
};

/// So many elements of local memory for each work-group. A kernel takes it as `local type* name`.
template <class T> struct local {
  std::size_t size;
};

/// A kernel in OpenCL C. The texts need last only as long as a call that is given this.
struct kernel {
  std::string_view source;
  std::string_view name;
  /// For the compiler, such as `-DREAL=float`.
  std::string_view options{}; // NOLINT(readability-redundant-member-init)
};

/// The work-items of a launch. With none, nothing is enqueued.
struct grid {
  constexpr grid(std::size_t x, std::size_t y = 1, std::size_t z = 1) noexcept : items{x, y, z} {}

  /// Sets the size of a work-group. The launch is then rounded up to whole groups, so the kernel
  /// has to check its bounds.
  constexpr grid in_groups(std::size_t x, std::size_t y = 1, std::size_t z = 1) const noexcept {
    grid grouped = *this;
    grouped.group = {x, y, z};
    return grouped;
  }

  std::array<std::size_t, 3> items;
  /// All zero leaves it to the driver.
  std::array<std::size_t, 3> group{};
};

} // namespace quiesce::opencl

namespace quiesce::detail {

/// A value or an element, as far as OpenCL C can tell types apart.
struct kernel_type {
  std::size_t size;
  /// The number that it is, or is a vector of; `unknown`, and 0, for any other type.
  element_type number;
  std::size_t number_size;
};

template <class T> kernel_type kernel_type_of() noexcept {
  const auto vector_of = []<class Number>(std::type_identity<Number>) {
    const kernel_type each = kernel_type_of<std::remove_cvref_t<Number>>();
    return kernel_type{sizeof(T), each.number, each.number_size};
  };
  if constexpr (std::is_integral_v<T> || std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return {sizeof(T), element_type_of<T>(), sizeof(T)};
  } else if constexpr (std::is_same_v<T, std::byte>) {
    return kernel_type_of<char>();
  } else if constexpr (std::is_enum_v<T>) {
    return kernel_type_of<std::underlying_type_t<T>>();
  } else if constexpr (requires(const T& complex) { complex.imag(); }) {
    return vector_of(std::type_identity<decltype(std::declval<const T&>().imag())>{});
  } else if constexpr (requires {
                         requires std::is_array_v<decltype(T::s)> && std::is_union_v<T>;
                       }) {
    return vector_of(std::type_identity<std::remove_extent_t<decltype(T::s)>>{}); // As cl_float4.
  } else if constexpr (requires {
                         typename T::value_type;
                         std::tuple_size<T>::value;
                       }) {
    return vector_of(std::type_identity<typename T::value_type>{});
  } else {
    return {sizeof(T), element_type::unknown, 0};
  }
}

struct kernel_argument {
  enum class form : std::uint8_t { value, local, array, matrix };

  form what;
  /// The value, or the buffer.
  const void* target;
  kernel_type type;
  /// The count of local memory, or the integers that follow the buffer.
  std::array<std::uint64_t, 4> numbers;
};

template <class T> kernel_argument erase_argument(const T& value) noexcept {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> &&
                    !std::is_same_v<T, bool>,
                "a kernel takes an opencl::array, matrix or local, or a plain value other than a "
                "pointer or a bool");
  return {kernel_argument::form::value, &value, kernel_type_of<T>(), {}};
}
template <class T> kernel_argument erase_argument(const opencl::local<T>& memory) noexcept {
  return {
      kernel_argument::form::local, nullptr, kernel_type_of<std::remove_cv_t<T>>(), {memory.size}};
}
template <class T> kernel_argument erase_argument(const opencl::array<T>& x) noexcept {
  return {kernel_argument::form::array,
          x.buffer(),
          kernel_type_of<std::remove_cv_t<T>>(),
          {x.offset(), x.size()}};
}
template <class T> kernel_argument erase_argument(const opencl::matrix<T>& x) noexcept {
  return {kernel_argument::form::matrix,
          x.buffer(),
          kernel_type_of<std::remove_cv_t<T>>(),
          {x.offset(), x.rows(), x.columns(), x.ld()}};
}

} // namespace quiesce::detail
