// Giving a matrix its contents: fill and copy.
#include "linalg/checks.hpp"
#include "linalg/scalars.hpp"
#include "linalg/tile_tasks.hpp"

namespace quiesce::linalg {
namespace {

interval overlap(interval x, interval y) noexcept {
  return {std::max(x.first, y.first), std::min(x.last, y.last)};
}

/// The tiles of `length` elements that `elements` reaches into.
interval tiles_under(interval elements, std::size_t length) noexcept {
  return {elements.first / length, divide_up(elements.last, length)};
}

/// Sets the tile `b`, which is `target`, from each tile of `a` that overlaps it.
template <class T>
void gather(tile_tasks<T>& tasks, const matrix<T>& a, const window& target, const data<T, 2>& b) {
  const interval down = tiles_under(target.rows, a.tile_height());
  const interval across = tiles_under(target.columns, a.tile_width());
  if (!target.whole()) {
    tasks.ensure_contents(b);
  } else if (down.size() * across.size() > 1) {
    tasks.fill(T(0), b);
  }
  event last;
  for (std::size_t j = across.first; j < across.last; ++j) {
    for (std::size_t i = down.first; i < down.last; ++i) {
      const window source = window_of(a, i, j, target.part);
      const window piece{overlap(source.rows, target.rows), overlap(source.columns, target.columns),
                         target.part};
      if (!piece.empty()) last = tasks.copy({piece, source, target}, a.tile(i, j), b);
    }
  }
  tasks.finish_after(std::move(last));
}

template <class T>
event copy_part(scope in, std::optional<triangle> part, const matrix<T>& a, matrix<T>& b,
                location where) {
  const checks check("copy", where);
  const operand input("A", a);
  const operand output("B", b);
  check.same_extent(input.rows, output.rows);
  check.same_extent(input.columns, output.columns);
  check.writable(output, input);

  tile_tasks<T> tasks(in, where);
  for (std::size_t j = 0; j < b.tiles_across(); ++j) {
    for (std::size_t i = 0; i < b.tiles_down(); ++i) {
      const window target = window_of(b, i, j, part);
      if (!target.empty()) gather(tasks, a, target, b.tile(i, j));
    }
  }
  return tasks.finish();
}

} // namespace

template <class T>
event fill(scope in, std::type_identity_t<T> value, matrix<T>& a, location where) {
  checks("fill", where).writable({"A", a});

  tile_tasks<T> tasks(in, where);
  for (std::size_t j = 0; j < a.tiles_across(); ++j) {
    for (std::size_t i = 0; i < a.tiles_down(); ++i) {
      tasks.finish_after(tasks.fill(value, a.tile(i, j)));
    }
  }
  return tasks.finish();
}

template <class T> event copy(scope in, const matrix<T>& a, matrix<T>& b, location where) {
  return copy_part(in, {}, a, b, where);
}

template <class T>
event copy(scope in, triangle part, const matrix<T>& a, matrix<T>& b, location where) {
  return copy_part(in, part, a, b, where);
}

#define QUIESCE_INSTANTIATE(T)                                                                     \
  template event fill<T>(scope, T, matrix<T>&, location);                                          \
  template event copy<T>(scope, const matrix<T>&, matrix<T>&, location);                           \
  template event copy<T>(scope, triangle, const matrix<T>&, matrix<T>&, location);
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)

} // namespace quiesce::linalg
