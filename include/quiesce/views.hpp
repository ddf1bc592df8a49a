// What a body receives for its data, besides std::span: pointers and shapes that own nothing.
#pragma once

#include <cstddef>
#include <type_traits>

#ifdef __CUDACC__
#define QUIESCE_HOST_DEVICE __host__ __device__
#else
#define QUIESCE_HOST_DEVICE
#endif

namespace quiesce {

/// A column-major matrix, in the memory of whichever device runs the body.
template <class T> class matrix_view {
public:
  matrix_view() = default;
  QUIESCE_HOST_DEVICE constexpr matrix_view(T* data, std::size_t rows, std::size_t columns,
                                            std::size_t leading_dimension) noexcept
      : data_(data), rows_(rows), columns_(columns), ld_(leading_dimension) {}
  QUIESCE_HOST_DEVICE constexpr matrix_view(T* data, std::size_t rows, std::size_t columns) noexcept
      : matrix_view(data, rows, columns, rows > 0 ? rows : 1) {}
  template <class U>
    requires std::is_same_v<const U, T>
  QUIESCE_HOST_DEVICE constexpr matrix_view(const matrix_view<U>& other) noexcept
      : matrix_view(other.data(), other.rows(), other.columns(), other.ld()) {}

  QUIESCE_HOST_DEVICE constexpr T* data() const noexcept { return data_; }
  QUIESCE_HOST_DEVICE constexpr std::size_t rows() const noexcept { return rows_; }
  QUIESCE_HOST_DEVICE constexpr std::size_t columns() const noexcept { return columns_; }
  /// The leading dimension: elements from the start of one column to the start of the next.
  QUIESCE_HOST_DEVICE constexpr std::size_t ld() const noexcept { return ld_; }
  QUIESCE_HOST_DEVICE constexpr T& operator()(std::size_t row, std::size_t column) const noexcept {
    return data_[row + (column * ld_)];
  }

private:
  T* data_ = nullptr;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::size_t ld_ = 1;
};

/// A range of device memory. Pass it to a kernel; host code must not index it.
template <class T> class device_span {
public:
  device_span() = default;
  QUIESCE_HOST_DEVICE constexpr device_span(T* data, std::size_t size) noexcept
      : data_(data), size_(size) {}
  template <class U>
    requires std::is_same_v<const U, T>
  QUIESCE_HOST_DEVICE constexpr device_span(const device_span<U>& other) noexcept
      : device_span(other.data(), other.size()) {}

  QUIESCE_HOST_DEVICE constexpr T* data() const noexcept { return data_; }
  QUIESCE_HOST_DEVICE constexpr std::size_t size() const noexcept { return size_; }
  QUIESCE_HOST_DEVICE constexpr std::size_t size_bytes() const noexcept {
    return size_ * sizeof(T);
  }
  QUIESCE_HOST_DEVICE constexpr bool empty() const noexcept { return size_ == 0; }
#ifdef __CUDACC__
  __device__ T& operator[](std::size_t index) const noexcept { return data_[index]; }
#endif

private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

} // namespace quiesce

#undef QUIESCE_HOST_DEVICE
