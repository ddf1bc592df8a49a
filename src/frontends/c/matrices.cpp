// Grids and matrices for C.
#include "frontends/c/matrices.hpp"

#include <fmt/format.h>

#include <cctype>

namespace quiesce::c {
namespace {

template <class T> std::unique_ptr<any_matrix> wrap_matrix(linalg::matrix<T> made) {
  return std::make_unique<any_matrix>(std::move(made));
}

/// `Void` is `void` or `const void`.
template <class Void>
std::unique_ptr<any_matrix> borrow_matrix(runtime& rt, qs_type type, Void* first, std::size_t rows,
                                          std::size_t columns, std::size_t ld, std::size_t tile,
                                          location where) {
  return with_floating_type(type, [&]<class T>(T) {
    using element = std::conditional_t<std::is_const_v<Void>, const T, T>;
    const matrix_view<element> memory(static_cast<element*>(first), rows, columns, ld);
    return wrap_matrix(linalg::matrix<T>(rt, memory, tile, where));
  });
}

/// An empty view for a null one.
template <class T> matrix_view<T> typed_view(const qs_view* view) {
  if (!view) return {};
  if (view->type != type_of<T>) throw usage_error("the array and the matrix have different types");
  return {static_cast<T*>(view->first), view->rows, view->columns, view->ld};
}

} // namespace

std::size_t place_of_letter(char letter, std::string_view allowed, const char* name) {
  const auto code = static_cast<unsigned char>(letter);
  const std::size_t place = allowed.find(static_cast<char>(std::toupper(code)));
  if (place != std::string_view::npos) return place;
  throw usage_error(fmt::format("{} is one of the letters {}, and not {}", name, allowed,
                                std::isgraph(code) != 0 ? std::string(1, letter)
                                                        : fmt::format("character {}", code)));
}

} // namespace quiesce::c

using namespace quiesce::c;
namespace la = quiesce::linalg;

qs_status qs_grid_create_at(QS_WHERE, qs_runtime* runtime, int rows, char order, qs_grid** made) {
  return created(made, [&] {
    const quiesce::location where = place_of(file, line);
    const bool by_columns = place_of_letter(order, "RC", "order") == 1;
    const la::grid all(object_of(runtime), rows, where);
    return std::make_unique<la::grid>(by_columns ? all.by_columns(all.rows(), all.columns(), where)
                                                 : all);
  });
}

qs_status qs_grid_place(const qs_grid* grid, int* rows, int* columns, int* row, int* column) {
  return guarded([&] {
    const la::grid& ranks = object_of(grid);
    set_if_wanted(rows, ranks.rows());
    set_if_wanted(columns, ranks.columns());
    set_if_wanted(row, ranks.row());
    set_if_wanted(column, ranks.column());
  });
}

qs_status qs_grid_share(const qs_grid* grid, size_t rows, size_t columns, size_t block_height,
                        size_t block_width, size_t* local_rows, size_t* local_columns) {
  return guarded([&] {
    const size_t width = object_of(grid).local_columns(columns, block_width);
    set_if_wanted(local_rows, object_of(grid).local_rows(rows, block_height));
    set_if_wanted(local_columns, width);
  });
}

qs_status qs_grid_destroy(qs_grid* grid) {
  return guarded([&] { destroy(grid); });
}

qs_status qs_matrix_create_at(QS_WHERE, qs_runtime* runtime, const qs_grid* grid, qs_type type,
                              size_t rows, size_t columns, size_t tile, qs_matrix** made) {
  const auto make = [&]<class T>(T) {
    return wrap_matrix(la::matrix<T>(object_of(runtime), grid ? object_of(grid) : la::grid(), rows,
                                     columns, tile, place_of(file, line)));
  };
  return created(made, [&] { return with_floating_type(type, make); });
}

qs_status qs_matrix_borrow_at(QS_WHERE, qs_runtime* runtime, qs_type type, void* first, size_t rows,
                              size_t columns, size_t ld, size_t tile, qs_matrix** made) {
  return created(made, [&] {
    return borrow_matrix(object_of(runtime), type, first, rows, columns, ld, tile,
                         place_of(file, line));
  });
}

qs_status qs_matrix_borrow_const_at(QS_WHERE, qs_runtime* runtime, qs_type type, const void* first,
                                    size_t rows, size_t columns, size_t ld, size_t tile,
                                    qs_matrix** made) {
  return created(made, [&] {
    return borrow_matrix(object_of(runtime), type, first, rows, columns, ld, tile,
                         place_of(file, line));
  });
}

qs_status qs_matrix_borrow_share_at(QS_WHERE, qs_runtime* runtime, const qs_grid* grid, size_t rows,
                                    size_t columns, size_t block_height, size_t block_width,
                                    const qs_view* local, qs_matrix** made) {
  const auto make = [&]<class T>(T) {
    return wrap_matrix(
        la::matrix<T>(object_of(runtime), object_of(grid), rows, columns, typed_view<T>(local),
                      la::block_size{block_height, block_width}, place_of(file, line)));
  };
  return created(made, [&] { return with_floating_type(required(local, "the share").type, make); });
}

qs_status qs_matrix_part_at(QS_WHERE, qs_matrix* whole, size_t row, size_t column, size_t rows,
                            size_t columns, qs_matrix** made) {
  const auto make = [&](auto& a) {
    return wrap_matrix(a.elements.part(row, column, rows, columns, place_of(file, line)));
  };
  return created(made, [&] { return with_matrix(whole, make); });
}

qs_status qs_matrix_tiles(const qs_matrix* matrix, size_t* down, size_t* across) {
  const auto count = [&](const auto& a) {
    set_if_wanted(down, a.elements.tiles_down());
    set_if_wanted(across, a.elements.tiles_across());
  };
  return guarded([&] { with_matrix(matrix, count); });
}

qs_status qs_matrix_tile(const qs_matrix* matrix, size_t i, size_t j, qs_data** made) {
  const auto make = [&](const auto& a) { return wrap(a.elements.tile(i, j)); };
  return created(made, [&] { return with_matrix(matrix, make); });
}

qs_status qs_matrix_destroy_at(QS_WHERE, qs_matrix* matrix) {
  return guarded([&] { release_and_destroy(matrix, place_of(file, line)); });
}

qs_status qs_matrix_pivots_at(QS_WHERE, qs_runtime* runtime, const qs_matrix* factors, int* ipiv,
                              size_t count) {
  const auto give = [&](const auto& a) {
    la::export_pivots(object_of(runtime), a.elements, a.swaps, {&required(ipiv, "ipiv"), count},
                      la::convention::lapack, place_of(file, line));
  };
  return guarded([&] { with_matrix(factors, give); });
}

qs_status qs_matrix_tau_at(QS_WHERE, qs_runtime* runtime, const qs_matrix* factors, void* tau,
                           size_t count) {
  const auto give = [&]<class T>(const typed_matrix<T>& a) {
    la::export_reflectors(object_of(runtime), a.elements, a.q,
                          {&required(static_cast<T*>(tau), "tau"), count}, la::convention::lapack,
                          place_of(file, line));
  };
  return guarded([&] { with_matrix(factors, give); });
}

qs_status qs_scatter_at(QS_WHERE, qs_runtime* runtime, const qs_view* whole, int root,
                        qs_matrix* a) {
  const auto copy = [&]<class T>(typed_matrix<T>& to) {
    la::scatter(object_of(runtime), typed_view<T>(whole), quiesce::rank(root), to.elements,
                place_of(file, line));
  };
  return guarded([&] { with_matrix(a, copy); });
}

qs_status qs_gather_at(QS_WHERE, qs_runtime* runtime, const qs_matrix* a, const qs_view* whole,
                       int root) {
  const auto copy = [&]<class T>(const typed_matrix<T>& from) {
    la::gather(object_of(runtime), from.elements, typed_view<T>(whole), quiesce::rank(root),
               place_of(file, line));
  };
  return guarded([&] { with_matrix(a, copy); });
}
