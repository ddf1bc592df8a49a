// The errors of the factorisations, and how they keep their type from one rank to another.
#include <quiesce/error_type.hpp>
#include <quiesce/linalg/factorisations.hpp>
#include <quiesce/linalg/spectra.hpp>
#include <quiesce/packing.hpp>

#include <fmt/format.h>

namespace quiesce::linalg {
namespace {

template <class Error> void register_with_column(const char* name) {
  register_error<Error>(
      name, [](packer& out, const Error& error) { out(error.column()); },
      [](unpacker& in) {
        std::size_t column = 0;
        in(column);
        return Error(column);
      });
}

template <class Error> void register_with_message(const char* name) {
  register_error<Error>(
      name, [](packer& out, const Error& error) { out(std::string(error.what())); },
      [](unpacker& in) {
        std::string message;
        in(message);
        return Error(message);
      });
}

// As the library is loaded, because an error may come before this rank has called anything.
[[maybe_unused]] const bool errors_travel = [] {
  register_with_column<not_positive_definite>("quiesce::linalg::not_positive_definite");
  register_with_column<singular_matrix>("quiesce::linalg::singular_matrix");
  register_with_message<not_finite>("quiesce::linalg::not_finite");
  register_with_message<no_convergence>("quiesce::linalg::no_convergence");
  return true;
}();

} // namespace

not_positive_definite::not_positive_definite(std::size_t column)
    : error(fmt::format(
          "the matrix is not positive definite: the pivot in column {} is not a positive number",
          column)),
      column_(column) {}

singular_matrix::singular_matrix(std::size_t column)
    : error(fmt::format("the matrix is singular, or not of full rank: to working precision, column "
                        "{} of its triangular factor is zero or a combination of those before it",
                        column)),
      column_(column) {}

} // namespace quiesce::linalg
