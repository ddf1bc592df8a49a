// The singular value decomposition, and least squares by it: gesvd and gelsd.
#include "frontends/linalg/routines/checks.hpp"
#include "frontends/linalg/routines/copy.hpp"
#include "frontends/linalg/spectral/divide_and_conquer.hpp"
#include "frontends/linalg/spectral/normalisation.hpp"
#include "frontends/linalg/spectral/on_one_gpu.hpp"
#include "frontends/linalg/spectral/one_stage.hpp"
#include "frontends/linalg/spectral/singular_vectors.hpp"
#include "frontends/linalg/tiles/local_tiles.hpp"

#include <quiesce/linalg/spectra.hpp>

#include <fmt/format.h>

namespace quiesce::linalg {
namespace {

/// A = U S V^H. A wide A is reduced as its adjoint, which swaps the sides.
template <class T> class decomposition {
public:
  decomposition(tile_tasks<T>& tasks, const matrix<T>& a, bool has_left, bool has_right,
                bool is_thin = true)
      : call(tasks.in(), a.grid(), tasks.where()),
        sizes(sizes_for(tasks, a, false, has_left || has_right)), u(tasks, call, sizes),
        v(tasks, call, sizes), is_wide_(a.rows() < a.columns()), work_(tall_copy(tasks, a)),
        scaling(call, "A", work_) {
    singular_vectors<T>* left = has_left ? &u : nullptr;
    singular_vectors<T>* right = has_right ? &v : nullptr;
    if (is_wide_) std::swap(left, right);
    if (sizes.has_qr) {
      tall_qr<T> unused(tasks, call, sizes.tile);
      work_ = (left ? left->reduction.first : unused).factorise(std::move(work_), is_thin);
    }
    const rectangle size{work_.rows(), work_.columns()};
    const std::size_t left_vectors = !left && !right ? 0 : is_thin ? size.across : size.down;
    if (sizes.may_use_cusolver && suits_one_gpu(tasks, size, left_vectors)) {
      gpu_spectrum<T> found = gesvd_on_one_gpu(call, std::move(work_), left_vectors);
      values = found.values;
      if (left) left->whole = std::move(found.left);
      if (right) right->whole = std::move(found.right);
      return;
    }
    const data<double, 2> diagonals =
        bidiagonalise(tasks, std::move(work_), left ? &left->reduction : nullptr,
                      right ? &right->reduction : nullptr);
    auto found =
        divide_and_conquer<real_t<T>>(call, true, diagonals, sizes.leaf,
                                      {{0, right ? size.across : 0}, {0, left ? size.across : 0}});
    values = found.summary;
    if (left) left->real = std::move(found.left);
    if (right) right->real = std::move(found.right);
  }

  const host_tasks call;
  const reduction_sizes sizes;
  singular_vectors<T> u;
  singular_vectors<T> v;
  /// In its first column.
  data<double, 2> values;

private:
  matrix<T> tall_copy(tile_tasks<T>& tasks, const matrix<T>& a) const {
    matrix<T> plain = copy_in_tiles(tasks, a, {}, sizes.tile);
    if (!is_wide_) return plain;
    matrix<T> tall(call.in().owner(), a.grid(), a.columns(), a.rows(), sizes.tile, call.where());
    submit_mirror(tasks, op::adjoint, plain, tall);
    return tall;
  }

  data<double, 2> bidiagonalise(tile_tasks<T>& tasks, matrix<T> a, unitary_factor<T>* left,
                                unitary_factor<T>* right) const {
    dense_reflectors<T>* const of_left = left ? &left->banded : nullptr;
    dense_reflectors<T>* const of_right = right ? &right->banded : nullptr;
    if (sizes.in_one_stage)
      return reduce_in_one_stage(tasks, call, {}, std::move(a), of_left, of_right);
    reduce_to_upper_band(tasks, call, sizes.shape.width, a, of_left, of_right);
    return chase(call, sizes, a, op::none, right ? &right->chased : nullptr,
                 left ? &left->chased : nullptr);
  }

  bool is_wide_;
  matrix<T> work_;

public:
  const normalisation<T> scaling;
};

void check_values(const checks& check, const operand& a, const operand& s) {
  check.column(s);
  check.writable(s, a);
  const std::size_t count = std::min(a.rows.cut.extent, a.columns.cut.extent);
  if (s.rows.cut.extent == count) return;
  check.refuse(
      fmt::format("A has {} singular values, but S has {} rows", count, s.rows.cut.extent));
}

/// `factor` appears with a vector in each column.
void check_factor(const checks& check, const dimension& along, const operand& s,
                  const operand& factor) {
  check.same_extent(along, factor.rows);
  check.writable(factor, s);
  const std::size_t count = factor.columns.cut.extent;
  if (count == s.rows.cut.extent || count == along.cut.extent) return;
  check.refuse(fmt::format("{} has {} {}, but needs {} if it is thin and {} if it is full",
                           factor.name, count, factor.columns.direction, s.rows.cut.extent,
                           along.cut.extent));
}

bool counts(matrix_view<const double> values, std::size_t i, double rcond) noexcept {
  return values(i, 0) > rcond * values(0, 0);
}

/// Multiplies C by the pseudo-inverse of the diagonal matrix of `values`.
template <class T>
void divide_rows(const host_tasks& call, const data<double, 2>& values, double rcond,
                 matrix<T>& c) {
  const bool has_values = call.concerns(values.owner().value_or(0));
  for_each_in({has_values ? tile_set::all() : local_tiles_of(c)}, {0, c.tiles_down()},
              {0, c.tiles_across()}, {}, [&](std::size_t i, std::size_t j) {
                const auto body = [rcond, top = c.tile_top(i)](arguments x) {
                  const matrix_view<T> tile = x.matrix<T>(0);
                  const matrix_view<const double> s = x.matrix<const double>(1);
                  for (std::size_t column = 0; column < tile.columns(); ++column) {
                    for (std::size_t k = 0; k < tile.rows(); ++k) {
                      T& each = tile(k, column);
                      each = counts(s, top + k, rcond) ? each / real_t<T>(s(top + k, 0)) : T(0);
                    }
                  }
                };
                call.run("divide", {update(c.transient_tile(i, j)), read(values)}, body);
              });
}

} // namespace

template <class T>
event gesvd(scope in, const matrix<T>& a, matrix<real_t<T>>& s, std::type_identity_t<matrix<T>>* u,
            std::type_identity_t<matrix<T>>* vh, location where) {
  const checks check("gesvd", where);
  const operand input("A", a);
  const operand values("S", s);
  check_values(check, input, values);
  if (u) check_factor(check, input.rows, values, {"U", *u});
  if (vh) check_factor(check, input.columns, values, {"VH", *vh, op::adjoint});
  if (u && vh) check.writable({"U", *u}, {"VH", *vh});

  tile_tasks<T> tasks(in, a.grid(), where);
  if (s.rows() == 0) {
    for (matrix<T>* const each : {u, vh}) {
      if (each) tasks.finish_after(set_identity(in, *each, where));
    }
    return tasks.finish();
  }
  const bool is_thin = (!u || u->columns() == s.rows()) && (!vh || vh->rows() == s.rows());
  decomposition<T> parts(tasks, a, u, vh, is_thin);
  tasks.finish_after(parts.scaling.deliver(parts.values, 0, s));
  if (u) submit_copy(tasks, {}, parts.u.form(u->columns()), *u);
  if (vh) {
    const matrix<T> v = parts.v.form(vh->rows());
    matrix<T> adjoint(in.owner(), a.grid(), v.columns(), v.rows(), parts.sizes.tile, where);
    submit_mirror(tasks, op::adjoint, v, adjoint);
    submit_copy(tasks, {}, adjoint, *vh);
  }
  return tasks.finish();
}

template <class T>
event gelsd(scope in, const matrix<T>& a, const matrix<T>& b, matrix<T>& x, matrix<real_t<T>>& s,
            data<std::size_t>& rank, std::optional<double> rcond, location where) {
  const checks check("gelsd", where);
  const operand input("A", a);
  const operand given("B", b);
  const operand output("X", x);
  check_values(check, input, {"S", s});
  check.same_extent(input.rows, given.rows);
  check.same_extent(input.columns, output.rows);
  check.same_extent(given.columns, output.columns);
  check.writable({"S", s}, given);
  check.writable(output, {"S", s});
  if (rcond && std::isnan(*rcond)) check.refuse("rcond is NaN");
  constexpr double epsilon = std::numeric_limits<real_t<T>>::epsilon();
  double cut_off = rcond.value_or(epsilon * static_cast<double>(std::max(a.rows(), a.columns())));
  if (cut_off <= 0 || cut_off >= 1) cut_off = epsilon / 2;

  tile_tasks<T> tasks(in, a.grid(), where);
  const host_tasks call(in, a.grid(), where);
  rank = call.make<std::size_t>(call.owner_in_turn(0), 1);
  if (s.rows() == 0) {
    call.run("rank", access_list(write(rank)), [](arguments r) { r.array<std::size_t>(0)[0] = 0; });
    return fill(in, 0, x, where);
  }
  const bool solves = b.columns() > 0;
  decomposition<T> parts(tasks, a, solves, solves);
  const data<double, 2>& values = parts.values;
  tasks.finish_after(parts.scaling.deliver(values, 0, s));
  call.run("rank", {write(rank), read(values)}, [cut_off](arguments r) {
    const matrix_view<const double> all = r.matrix<const double>(1);
    std::size_t& count = r.array<std::size_t>(0)[0] = 0;
    while (count < all.rows() && counts(all, count, cut_off)) ++count;
  });
  if (!solves) return tasks.finish();

  matrix<T> c = copy_in_tiles(tasks, b, {}, parts.sizes.tile);
  const normalisation<T> of_b(call, "B", c);
  conclude_with(tasks, of_b.outcome());
  c = parts.u.adjoint_times(std::move(c));
  divide_rows(call, values, cut_off, c);
  c = parts.v.times(std::move(c));
  of_b.restore_solution(parts.scaling, c);
  submit_copy(tasks, {}, c, x);
  return tasks.finish();
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define QUIESCE_INSTANTIATE(T)                                                                     \
  template event gesvd<T>(scope, const matrix<T>&, matrix<real_t<T>>&, matrix<T>*, matrix<T>*,     \
                          location);                                                               \
  template event gelsd<T>(scope, const matrix<T>&, const matrix<T>&, matrix<T>&,                   \
                          matrix<real_t<T>>&, data<std::size_t>&, std::optional<double>,           \
                          location);
// NOLINTEND(bugprone-macro-parentheses)
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
