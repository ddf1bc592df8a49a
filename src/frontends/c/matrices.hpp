// The objects behind the handles of <quiesce/linalg.h>.
#pragma once

#include "frontends/c/objects.hpp"

#include <quiesce/linalg.hpp>

#include <variant>

namespace quiesce::c {

template <class T> struct typed_matrix {
  linalg::matrix<T> elements;
  /// Of its last factorisation of each kind.
  linalg::pivots swaps{};
  linalg::reflectors<T> q{};
};

struct any_matrix {
  template <class T>
  explicit any_matrix(linalg::matrix<T> made) : typed(typed_matrix<T>{std::move(made)}) {}

  void release(location where) {
    std::visit([where](auto& each) { each.elements.release(where); }, typed);
  }

  std::variant<typed_matrix<float>, typed_matrix<double>, typed_matrix<std::complex<float>>,
               typed_matrix<std::complex<double>>>
      typed;
};

template <> struct handle_traits<qs_grid> : handle_to<linalg::grid, handle_kind::grid> {};
template <> struct handle_traits<qs_matrix> : handle_to<any_matrix, handle_kind::matrix> {};

/// Calls `visit` with the `typed_matrix`.
template <class Visit> auto with_matrix(const qs_matrix* handle, const Visit& visit) {
  return std::visit(visit, object_of(handle).typed);
}

/// Where a letter of either case is in `allowed`. `name` is that of the argument.
std::size_t place_of_letter(char letter, std::string_view allowed, const char* name);

} // namespace quiesce::c
