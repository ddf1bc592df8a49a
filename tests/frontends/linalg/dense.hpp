// Plain matrices for the tests: the operands that the library borrows, and the references that BLAS
// and LAPACK compute for them, always in double-precision complex arithmetic.
#pragma once

#include "frontends/linalg/cpu/lapacke.hpp"

#include <quiesce/linalg.hpp>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <limits>
#include <vector>

namespace quiesce::linalg::test {

using wide = std::complex<double>;

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr std::array every_op{op::none, op::transpose, op::adjoint};
inline constexpr std::array every_triangle{triangle::lower, triangle::upper};

/// Calls `check` with a zero of each element type.
template <class Check> void for_each_scalar(const Check& check) {
  const auto named = [&](const char* name, auto zero) {
    SCOPED_TRACE(name);
    check(zero);
  };
  named("float", float{});
  named("double", double{});
  named("complex<float>", std::complex<float>{});
  named("complex<double>", wide{});
}

/// Drops the imaginary part if `T` has none.
template <class T> T narrow(wide value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value.real());
  } else {
    return T(value);
  }
}

/// Its leading dimension is larger than it need be. The padding holds a value that nothing
/// computes. One more column follows, since some of OpenBLAS's kernels read a stride too far.
template <class T> class dense {
public:
  dense(std::size_t rows, std::size_t columns, T value = T(0));
  /// Both parts of each element are in [-1, 1], and the same in every run.
  static dense random(std::size_t rows, std::size_t columns, unsigned seed);
  /// Hermitian, positive definite and well conditioned, and so is each of its triangles alone, with
  /// any diagonal from 1 up.
  static dense dominant(std::size_t order, unsigned seed);

  int rows() const { return static_cast<int>(rows_); }
  int columns() const { return static_cast<int>(columns_); }
  int ld() const { return rows() + padding; }
  T* data() { return elements_.data(); }
  const T* data() const { return elements_.data(); }
  matrix_view<T> view() { return {data(), rows_, columns_, rows_ + padding}; }
  matrix_view<const T> view() const { return {data(), rows_, columns_, rows_ + padding}; }
  T& operator()(std::size_t i, std::size_t j) { return view()(i, j); }

  /// Sets the elements that are not in `part`.
  void set_outside(triangle part, T value);
  dense<wide> widened() const;
  /// Whether every element is within `roundings` units of `T`'s precision of `expected`'s (relative
  /// to it, if it is above 1), or is NaN where that is; and whether the padding is intact.
  testing::AssertionResult matches(const dense<wide>& expected, double roundings = 0) const;

private:
  static constexpr int padding = 3;

  std::size_t rows_;
  std::size_t columns_;
  std::vector<T> elements_;
};

/// The `roundings` that a sum of `terms` products may be off by.
double roundings_for(std::size_t terms);

CBLAS_TRANSPOSE to_cblas(op how);
CBLAS_UPLO to_cblas(triangle part);
char letter(op how);
char letter(triangle part);

/// c = alpha op(a) op(b) + beta c.
void reference_gemm(op op_a, op op_b, wide alpha, const dense<wide>& a, const dense<wide>& b,
                    wide beta, dense<wide>& c);

/// Matches a callable that throws a `usage_error` with `text` in it.
inline auto is_refused(const std::string& text) {
  return testing::ThrowsMessage<usage_error>(testing::HasSubstr(text));
}

} // namespace quiesce::linalg::test
