#include "tools/cli/solve/system.hpp"

namespace quiesce::cli {

using linalg::op;
using linalg::triangle;

template <class T>
linear_system<T>::linear_system(runtime& rt, const linalg::grid& grid, const root_matrix<T>& s,
                                std::size_t tile)
    : rt_(rt), grid_(grid), tile_(tile), s_(lend(rt, grid, s.size, s.memory.view(), tile)) {}

template <class T> void linear_system<T>::factorise(method how) {
  method_ = how;
  factorised_ = false;
  // The tiles of an earlier attempt are overwritten, so they take no more memory.
  if (factors_.rows() == 0)
    factors_ = {rt_, grid_, std::max(rows(), columns()), std::min(rows(), columns()), tile_};
  if (how == method::cholesky) {
    linalg::copy(rt_, triangle::lower, s_, factors_);
    linalg::potrf(rt_, triangle::lower, factors_);
  } else {
    linalg::copy(rt_, rows() < columns() ? op::adjoint : op::none, s_, factors_);
    how == method::lu ? linalg::getrf(rt_, factors_, pivots_)
                      : linalg::geqrf(rt_, factors_, reflectors_);
  }
  rt_.wait();
  factorised_ = true;
}

template <class T> bool linear_system<T>::try_lu() try {
  if (method_ != method::lu) factorise(method::lu);
  return factorised_;
} catch (const linalg::singular_matrix&) {
  return false;
}

template <class T> double linear_system<T>::largest_in_u() {
  const data<double> largest = linalg::triangular_norm(rt_, linalg::norm_kind::max, triangle::upper,
                                                       linalg::diagonal::non_unit, factors_);
  return rt_.acquire(read(largest))[0];
}

template <class T> root_matrix<T> linear_system<T>::solve(op how, const root_matrix<T>& b) {
  root_matrix<T> x({how == op::none ? columns() : rows(), b.size.columns, b.size.vector});
  const auto given = lend(rt_, grid_, b.size, b.memory.view(), tile_);
  overwrite(rt_, grid_, x.size, x.memory.view(), tile_, old_contents::unused,
            [&](linalg::matrix<T>& result) {
              if (method_ == method::qr) {
                linalg::matrix<T> work(rt_, grid_, given.rows(), given.columns(), tile_);
                linalg::copy(rt_, given, work);
                const bool as_factorised = (how == op::none) == (rows() >= columns());
                linalg::geqrs(rt_, as_factorised ? op::none : op::adjoint, factors_, reflectors_,
                              work, result);
                return;
              }
              linalg::copy(rt_, given, result);
              method_ == method::lu ? linalg::getrs(rt_, how, factors_, pivots_, result)
                                    : linalg::potrs(rt_, triangle::lower, factors_, result);
            });
  return x;
}

template <class T>
void linear_system<T>::multiply(op how, const root_matrix<T>& x, double beta, root_matrix<T>& y) {
  const auto factor = lend(rt_, grid_, x.size, x.memory.view(), tile_);
  const auto product = [&](linalg::matrix<T>& result) {
    linalg::gemm(rt_, how, op::none, 1, s_, factor, beta, result);
  };
  // For a few columns, sending S out would take longer than multiplying where it is.
  constexpr std::size_t few = 64;
  overwrite(rt_, x.size.columns <= few ? grid_.only(rank(0)) : grid_, y.size, y.memory.view(),
            tile_, beta == 0 ? old_contents::unused : old_contents::used, product);
}

template class linear_system<double>;
template class linear_system<std::complex<double>>;

} // namespace quiesce::cli
