// The errors of the factorisations, and how they keep their type from one rank to another.
#include <quiesce/detail/error_type.hpp>
#include <quiesce/linalg/factorisations.hpp>
#include <quiesce/packing.hpp>

#include <fmt/core.h>

namespace quiesce::linalg {
namespace {

template <class Error> bool pack_error(const std::exception& error, packer& out) {
  const auto* const failure = dynamic_cast<const Error*>(&error);
  if (failure) out(failure->column());
  return failure != nullptr;
}

template <class Error>
std::exception_ptr unpack_error(const std::string& /*origin*/, unpacker& in) {
  std::size_t column = 0;
  in(column);
  return std::make_exception_ptr(Error(column));
}

// As the library is loaded, because an error may come before this rank has called anything.
[[maybe_unused]] const bool errors_travel = [] {
  quiesce::detail::add_error_type({"not positive definite", pack_error<not_positive_definite>,
                                   unpack_error<not_positive_definite>});
  quiesce::detail::add_error_type(
      {"singular matrix", pack_error<singular_matrix>, unpack_error<singular_matrix>});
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
