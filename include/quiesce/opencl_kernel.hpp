// An OpenCL kernel, the work-items that it runs on, and what can be passed to it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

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

struct kernel_argument {
  enum class form : std::uint8_t { value, local, array, matrix };

  form what;
  /// The value, or the buffer.
  const void* target;
  /// The size and count of a value or of local memory; else the integers that follow the buffer.
  std::array<std::uint64_t, 4> numbers;
};

template <class T> kernel_argument erase_argument(const T& value) noexcept {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> &&
                    !std::is_same_v<T, bool>,
                "a kernel takes an opencl::array, matrix or local, or a plain value other than a "
                "pointer or a bool");
  return {kernel_argument::form::value, &value, {sizeof(T), 1}};
}
template <class T> kernel_argument erase_argument(const opencl::local<T>& memory) noexcept {
  return {kernel_argument::form::local, nullptr, {sizeof(T), memory.size}};
}
template <class T> kernel_argument erase_argument(const opencl::array<T>& x) noexcept {
  return {kernel_argument::form::array, x.buffer(), {x.offset(), x.size()}};
}
template <class T> kernel_argument erase_argument(const opencl::matrix<T>& x) noexcept {
  return {kernel_argument::form::matrix, x.buffer(), {x.offset(), x.rows(), x.columns(), x.ld()}};
}

} // namespace quiesce::detail
