// Arithmetic on each element by itself: scale, add and convert.
#include "frontends/linalg/cpu/kernels.hpp"
#include "frontends/linalg/routines/copy.hpp"
#include "frontends/linalg/routines/working_copies.hpp"
#include "frontends/linalg/tasks/host_tasks.hpp"
#include "frontends/linalg/tiles/local_tiles.hpp"

#include <fmt/format.h>

namespace quiesce::linalg {
namespace {

template <class T>
event scale_part(scope in, std::optional<triangle> part, T alpha, matrix<T>& a, location where) {
  checks("scale", where).writable({"A", a});
  tile_tasks<T> tasks(in, a.grid(), where);
  tasks.scale(alpha, a, part);
  return tasks.finish();
}

template <class T>
void add_tile(kernels<T>& device, op how, T alpha, matrix_view<const T> a, T beta,
              const window& place, matrix_view<T> b) {
  if (how != op::none) {
    const matrix_view<T> mirrored = device.scratch(b.rows(), b.columns());
    device.copy(how, a, mirrored);
    a = mirrored;
  }
  if (beta == T(1) && place.whole()) return device.add(alpha, a, b);
  for (std::size_t j = place.columns.first; j < place.columns.last; ++j) {
    const window column{place.rows_of(j), {j, j + 1}, {}};
    if (column.rows.size() == 0) continue;
    const matrix_view<T> target = cut_out(b, place, column);
    if (beta != T(1)) cpu_kernels<T>::scale(beta, false, column, target);
    device.add(alpha, cut_out(a, place, column), target);
  }
}

template <class T>
event add_part(scope in, std::optional<triangle> part, op how, T alpha, const matrix<T>& a, T beta,
               matrix<T>& b, location where) {
  const checks check("add", where);
  const operand input("A", a, how);
  const operand output("B", b);
  check.same_layout(input, output);
  check.writable(output, input);
  if (alpha == T(0)) return scale_part(in, part, beta, b, where);
  if (working_copies<T> work(in, check, {&b, &a}, where); work) {
    std::optional<triangle> of_a = part;
    if (part && how != op::none) of_a = part == triangle::lower ? triangle::upper : triangle::lower;
    return work.finish(add_part(in, part, how, alpha, work.read(a, of_a), beta,
                                work.change(b, part, beta != T(0)), where));
  }

  tile_tasks<T> tasks(in, b.grid(), where);
  const auto submit = [&](std::size_t i, std::size_t j) {
    const window place = window_of(b, i, j, part);
    if (place.empty()) return;
    const data<T, 2> target = b.transient_tile(i, j);
    if (beta == T(0) && !place.whole()) tasks.ensure_contents(target);
    kernel_task<T> task("add", static_cast<double>(target.size()), 0);
    task.reads(part_of(a, place.rows, place.columns, how));
    task.changes(target, beta == T(0) && place.whole());
    task.needs(beta == T(1) && place.whole() ? gpu_need::cublas : gpu_need::never,
               how == op::none ? 0 : target.size());
    const auto body = [=](kernels<T>& device, const operands<T>& x) {
      add_tile(device, how, alpha, x.inputs[0], beta, place, x.outputs[0]);
    };
    tasks.finish_after(tasks.run(task, body), target);
  };
  for_each_in({local_tiles_of(b), local_tiles_of(a, how)}, {0, b.tiles_down()},
              {0, b.tiles_across()}, {}, submit);
  return tasks.finish();
}

template <class From, class To>
void convert_block(const window& place, matrix_view<const From> a, matrix_view<To> b) {
  for (std::size_t j = 0; j < a.columns(); ++j) {
    for (std::size_t i = 0; i < a.rows(); ++i) b(i, j) = static_cast<To>(a(i, j));
    if constexpr (sizeof(real_t<To>) < sizeof(real_t<From>)) {
      const auto is_lost = [](auto from, auto to) { return std::isinf(to) && !std::isinf(from); };
      for (std::size_t i = 0; i < a.rows(); ++i) {
        if (is_lost(std::real(a(i, j)), std::real(b(i, j))) ||
            is_lost(std::imag(a(i, j)), std::imag(b(i, j)))) {
          throw not_finite(fmt::format("element ({}, {}) is too large for single precision",
                                       place.rows.first + i, place.columns.first + j));
        }
      }
    }
  }
}

} // namespace

template <class T>
event scale(scope in, std::type_identity_t<T> alpha, matrix<T>& a, location where) {
  return scale_part(in, {}, alpha, a, where);
}

template <class T>
event scale(scope in, triangle part, std::type_identity_t<T> alpha, matrix<T>& a, location where) {
  return scale_part(in, part, alpha, a, where);
}

template <class T>
event add(scope in, op op_a, std::type_identity_t<T> alpha, const matrix<T>& a,
          std::type_identity_t<T> beta, matrix<T>& b, location where) {
  return add_part(in, {}, op_a, alpha, a, beta, b, where);
}

template <class T>
event add(scope in, triangle part, op op_a, std::type_identity_t<T> alpha, const matrix<T>& a,
          std::type_identity_t<T> beta, matrix<T>& b, location where) {
  return add_part(in, part, op_a, alpha, a, beta, b, where);
}

template <class From, class To>
event detail::convert_elements(scope in, const matrix<From>& a, matrix<To>& b, location where) {
  const checks check("convert", where);
  check.same_shape({"A", a}, {"B", b});
  check.writable({"B", b}, {"A", a});
  // Then a task has no less than a tile, however small the blocks of either.
  matrix<From> source;
  matrix<To> target;
  if (internals::whole(a).has_shares) {
    source = {in.owner(), a.grid(), a.rows(), a.columns(), automatic_tile, where};
    copy(in, a, source, where);
  }
  if (internals::whole(b).has_shares)
    target = {in.owner(), b.grid(), b.rows(), b.columns(), automatic_tile, where};
  const matrix<From>& from = internals::whole(a).has_shares ? source : a;
  matrix<To>& to = internals::whole(b).has_shares ? target : b;

  tile_tasks<To> tasks(in, b.grid(), where);
  const host_tasks call(in, b.grid(), where);
  const tile_set sources{local_tiles_of(from).down.recut(rows_of(from), rows_of(to)),
                         local_tiles_of(from).across.recut(columns_of(from), columns_of(to))};
  const auto submit = [&](std::size_t i, std::size_t j) {
    for (const interval columns : cut_by_tiles(columns_of(to).tile(j), columns_of(from))) {
      for (const interval rows : cut_by_tiles(rows_of(to).tile(i), rows_of(from))) {
        const data<To, 2> piece = part_of(to, rows, columns);
        const auto body = [place = window{rows, columns, {}}](arguments x) {
          convert_block(place, x.matrix<const From>(1), x.matrix<To>(0));
        };
        tasks.finish_after(
            call.run("convert", {write(piece), read(part_of(from, rows, columns))}, body), piece);
      }
    }
  };
  for_each_in({local_tiles_of(to), sources}, {0, to.tiles_down()}, {0, to.tiles_across()}, {},
              submit);
  if (&to != &b) submit_copy(tasks, {}, to, b);
  return tasks.finish();
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define QUIESCE_INSTANTIATE(T)                                                                     \
  template event scale<T>(scope, T, matrix<T>&, location);                                         \
  template event scale<T>(scope, triangle, T, matrix<T>&, location);                               \
  template event add<T>(scope, op, T, const matrix<T>&, T, matrix<T>&, location);                  \
  template event add<T>(scope, triangle, op, T, const matrix<T>&, T, matrix<T>&, location);
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE
#define QUIESCE_INSTANTIATE(From, To)                                                              \
  template event detail::convert_elements(scope, const matrix<From>&, matrix<To>&, location);
// NOLINTEND(bugprone-macro-parentheses)
QUIESCE_INSTANTIATE(float, double)
QUIESCE_INSTANTIATE(double, float)
QUIESCE_INSTANTIATE(float, std::complex<float>)
QUIESCE_INSTANTIATE(float, std::complex<double>)
QUIESCE_INSTANTIATE(double, std::complex<float>)
QUIESCE_INSTANTIATE(double, std::complex<double>)
QUIESCE_INSTANTIATE(std::complex<float>, std::complex<double>)
QUIESCE_INSTANTIATE(std::complex<double>, std::complex<float>)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
