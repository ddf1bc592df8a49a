#include "frontends/linalg/spectral/normalisation.hpp"

#include "frontends/linalg/routines/copy.hpp"
#include "frontends/linalg/tiles/local_tiles.hpp"

#include <fmt/format.h>

#include <cmath>

namespace quiesce::linalg {
namespace {

template <class T> void shift_exponents(int by, matrix_view<T> a) noexcept {
  for (std::size_t j = 0; j < a.columns() && by != 0; ++j) {
    auto* const parts = reinterpret_cast<real_t<T>*>(&a(0, j));
    for (real_t<T>& each : std::span(parts, a.rows() * (is_complex<T> ? 2 : 1)))
      each = std::scalbn(each, by);
  }
}

} // namespace

template <class T>
normalisation<T>::normalisation(const host_tasks& call, const char* name, matrix<T>& a,
                                std::optional<triangle> part)
    : call_(call), exponent_(call.in(), a.grid(), 0, 0, call.where()) {
  using real = real_t<T>;
  const data<real> largest = part
                                 ? hermitian_norm(call.in(), norm_kind::max, *part, a, call.where())
                                 : norm(call.in(), norm_kind::max, a, call.where());
  if (exponent_.is_root()) {
    call.run("normalise", {write(exponent_.own()), read(largest)}, [name](arguments x) {
      const real size = x.array<const real>(1)[0];
      if (!std::isfinite(size)) {
        throw not_finite(fmt::format("{} has an element that is {}", name,
                                     std::isnan(size) ? "NaN" : "infinite in magnitude"));
      }
      // Scaling down loses the smallest elements, so it goes only as far as the sums need.
      constexpr int top = std::numeric_limits<real>::max_exponent;
      const int exponent = size > 0 ? std::ilogb(size) : 0;
      x.array<int>(0)[0] = exponent < -top / 8 ? exponent : std::max(exponent - (top - 32), 0);
    });
  }
  exponent_.broadcast();
  for_each_local(a, [&](std::size_t i, std::size_t j) {
    if (window_of(a, i, j, part).empty()) return;
    call.run("normalise", {update(a.tile(i, j)), read(exponent_.own())},
             [](arguments x) { shift_exponents(-x.array<const int>(1)[0], x.matrix<T>(0)); });
  });
}

template <class T>
event normalisation<T>::deliver(const data<double, 2>& values, std::size_t first,
                                matrix<real_t<T>>& w) const {
  using real = real_t<T>;
  const grid& ranks = call_.ranks();
  const collective_int outcome(call_.in(), ranks, 0, 0, call_.where());
  matrix<real> column(call_.in().owner(),
                      is_distributed(ranks) ? ranks.only(rank(ranks.owner(0, 0))) : ranks, w.rows(),
                      1, std::max<std::size_t>(w.rows(), 1), call_.where());
  access_list list{write(outcome.at_root()), read(exponent_.at_root()), read(values)};
  if (w.rows() > 0) list.push_back(write(column.transient_tile(0, 0)));
  call_.run("values", std::move(list), [first](arguments x) {
    x.array<int>(0)[0] = 0;
    if (x.size() < 4) return;
    const int exponent = x.array<const int>(1)[0];
    const double* const found = &x.matrix<const double>(2)(first, 0);
    const matrix_view<real> result = x.matrix<real>(3);
    for (std::size_t i = 0; i < result.rows(); ++i)
      result(i, 0) = std::scalbn(static_cast<real>(found[i]), exponent);
  });
  outcome.broadcast();
  tile_tasks<real> tasks(call_.in(), ranks, call_.where());
  conclude_with(tasks, outcome.own());
  submit_copy(tasks, {}, column, w);
  return tasks.finish();
}

template <class T>
void normalisation<T>::restore_solution(const normalisation& of_a, matrix<T>& x) const {
  for_each_local(x, [&](std::size_t i, std::size_t j) {
    call_.run("normalise",
              {update(x.tile(i, j)), read(exponent_.own()), read(of_a.exponent_.own())},
              [](arguments given) {
                shift_exponents(given.array<const int>(1)[0] - given.array<const int>(2)[0],
                                given.matrix<T>(0));
              });
  });
}

#define QUIESCE_INSTANTIATE(T) template class normalisation<T>;
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
