// Keeps OpenBLAS, MKL and BLIS single-threaded inside tasks, without linking to them.
//
// Where a library has a count for each thread, that is lowered to 1 for the task. Where it has one
// for the whole process, that is lowered while any task of any runtime is running, and is back at
// the application's value before the last such task's event ends.
#pragma once

#include <array>
#include <cstddef>

namespace quiesce::detail {

/// Looks among the libraries that are loaded now. Called as each runtime starts.
void find_blas() noexcept;

class serial_blas_scope {
public:
  static constexpr std::size_t kinds = 4;

  serial_blas_scope() noexcept;
  serial_blas_scope(const serial_blas_scope&) = delete;
  ~serial_blas_scope();

private:
  /// A bit for each library whose count this has lowered, or helps to hold down.
  unsigned entered_ = 0;
  std::array<int, kinds> before_{};
};

} // namespace quiesce::detail
