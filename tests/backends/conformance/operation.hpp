// The one kernel that the suite's cases are made of, for the targets that can compile C++.
#pragma once

#include "support/random_parts.hpp"

namespace quiesce::testing {

/// opencl_target.hpp relies on the order.
enum class fold : int { assign, add, multiply, least, greatest };

/// Folds `constant`, plus the element of `in` if that is not empty, into each element of `out`.
struct operation {
  fold how;
  int constant = 0;

  QUIESCE_TEST_ANYWHERE void element(std::size_t index, matrix_view<const int> in,
                                     matrix_view<int> out) const {
    const std::size_t row = index % out.rows();
    const std::size_t column = index / out.rows();
    const int value = constant + (in.rows() > 0 ? in(row, column) : 0);
    int& result = out(row, column);
    switch (how) {
    case fold::assign: result = value; break;
    case fold::add: result += value; break;
    case fold::multiply: result *= value; break;
    case fold::least: result = value < result ? value : result; break;
    case fold::greatest: result = value > result ? value : result; break;
    }
  }
};

/// Any view of 4-byte elements as writable integers, which lets a case break its declaration.
template <class T> matrix_view<int> as_integers(matrix_view<T> x) {
  static_assert(sizeof(T) == sizeof(int));
  return {reinterpret_cast<int*>(const_cast<std::remove_const_t<T>*>(x.data())), x.rows(),
          x.columns(), x.ld()};
}
template <class T> matrix_view<int> as_integers(device_span<T> x) {
  return as_integers(matrix_view<T>(x.data(), x.size(), 1));
}

} // namespace quiesce::testing
