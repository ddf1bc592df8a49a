#include "frontends/array/tiled.hpp"

#include "frontends/array/elementwise.hpp"
#include "frontends/array/fusion.hpp"
#include "frontends/array/kernel_builder.hpp"
#include "frontends/array/storage/wait_for_access.hpp"
#include "frontends/array/types/errors.hpp"

#include <quiesce/linalg.hpp>

namespace quiesce::arrays {
namespace {

using linalg::matrix;

array transposed(array x) noexcept {
  std::swap(x.shape[0], x.shape[1]);
  std::swap(x.strides[0], x.strides[1]);
  return x;
}

template <class T> dtype dtype_of_tiles() noexcept {
  const bool is_real = std::is_floating_point_v<T>;
  if (sizeof(linalg::real_t<T>) == sizeof(float))
    return is_real ? dtype::float32 : dtype::complex64;
  return is_real ? dtype::float64 : dtype::complex128;
}

/// Calls `visit` with each tile as an array, and the same block of `whole`.
template <class T, class Visit>
void for_each_tile(const matrix<T>& tiles, const array& whole, Visit visit) {
  for (std::size_t j = 0; j < tiles.tiles_across(); ++j) {
    for (std::size_t i = 0; i < tiles.tiles_down(); ++i) {
      const data<T, 2>& tile = tiles.tile(i, j);
      const auto rows = static_cast<std::int64_t>(tile.rows());
      const auto columns = static_cast<std::int64_t>(tile.columns());
      const array piece = transposed({row_major({columns, rows}, dtype_of_tiles<T>()),
                                      storage::make(whole.place(), tile.size() * sizeof(T))});
      piece.store->set_memory(tile);
      array block = whole;
      block.shape = piece.shape;
      block.offset += (static_cast<std::int64_t>(i * tiles.tile_height()) * whole.strides[0]) +
                      (static_cast<std::int64_t>(j * tiles.tile_width()) * whole.strides[1]);
      visit(piece, block);
    }
  }
}

event copy_block(const array& from, const array& to, const event& after) {
  kernel_builder builder(to.shape, to.place(), "copy a tile", caller);
  builder.after(after);
  const auto expr = copy_of(from, to);
  builder.store(builder.add(*expr), to);
  builder.finish();
  return builder.submitted();
}

/// From the lower triangle of square tiles, to a row-major matrix.
template <class T> void unload_symmetric(const matrix<T>& tiles, const array& result) {
  for_each_tile(tiles, result, [&result](const array& tile, const array& block) {
    const std::int64_t place = (block.offset - result.offset) / result.strides[1];
    const std::int64_t row = place / result.shape[1];
    const std::int64_t column = place % result.shape[1];
    if (row < column) return;
    tile.store->written = true;
    if (row == column) {
      const array is_above =
          apply(op::less, {positions(tile.shape, {1, -1}, tile.place()), number{}});
      return assign(block, apply(op::where, {is_above, transposed(tile), tile}));
    }
    array mirrored = transposed(block);
    mirrored.offset += (column - row) * (result.strides[0] - result.strides[1]);
    mirrored.strides = result.strides;
    copy_block(tile, block, {});
    copy_block(transposed(tile), mirrored, {});
  });
}

/// Ends once the tasks that compute `x` have, however they do.
event when_computed(const array& x) {
  force(*x.store);
  data<std::byte> bytes = x.store->bytes();
  if (is_held_by_running_task(*x.store) && !x.store->lender && !is_gpu(x.place()) && x.size() > 0) {
    const byte_range range = x.extent(); // That task may hold no more.
    bytes = bytes.part(std::size_t(range.first), std::size_t(range.size()), caller);
  }
  return submit_sync_task(globals(), read(bytes), x.place(), {}, caller);
}

/// The tasks of one call, on matrices of `T`.
template <class T> class tiled_call {
public:
  explicit tiled_call(const device& place) : in(linalg::scope(globals().tasks).on(place)) {}
  explicit tiled_call(linalg::scope scope) : in(scope) {}

  matrix<T> like(const array& x) const {
    const std::size_t tile =
        is_gpu(x.place()) ? linalg::automatic_tile : linalg::automatic_cpu_tile;
    return {in.owner(), extent(x, 0), extent(x, 1), tile, caller};
  }
  tiled_call<linalg::real_t<T>> real() const { return tiled_call<linalg::real_t<T>>(in); }
  /// It converts the elements to `T`. No tile takes memory before `previous`, if that is given,
  /// which then becomes the copy of the first tile.
  matrix<T> load(const array& x, event* previous = nullptr) const {
    force(*x.store);
    matrix<T> tiles = like(x);
    const event start = previous ? *previous : event();
    for_each_tile(tiles, x, [&](const array& tile, const array& block) {
      event copied = copy_block(block, tile, start);
      if (previous) *std::exchange(previous, nullptr) = std::move(copied);
    });
    return tiles;
  }
  /// The result is poisoned if `outcome` is.
  static void unload(const matrix<T>& tiles, const array& result, const event& outcome) {
    for_each_tile(tiles, result, [&outcome](const array& tile, const array& block) {
      tile.store->written = true;
      copy_block(tile, block, outcome);
    });
  }

  const linalg::scope in;

private:
  static std::size_t extent(const array& x, std::size_t d) noexcept {
    return static_cast<std::size_t>(x.shape[d]);
  }
};

/// Calls `routine` with the `tiled_call` for the type of `x`, which is `Real` or its complex type.
template <class Real, class Routine> void with_call_for(const array& x, Routine routine) try {
  if (x.type == dtype_of_tiles<Real>()) return routine(tiled_call<Real>(x.place()));
  if (x.type == dtype_of_tiles<std::complex<Real>>())
    return routine(tiled_call<std::complex<Real>>(x.place()));
  throw type_error("this tiled routine does not take that type");
} catch (const out_of_memory& refusal) {
  // The routines change only their copies, and pending tasks may give the room back.
  throw allocation_refused(refusal.what());
}

/// Matrix `index` of a stack, in row-major order.
array matrix_of(const array& stack, std::int64_t index) {
  const std::size_t rows = stack.rank() - 2;
  layout one{stack.type,
             stack.offset,
             {stack.shape[rows], stack.shape[rows + 1]},
             {stack.strides[rows], stack.strides[rows + 1]}};
  for (std::size_t d = rows; d > 0; --d) {
    one.offset += index % stack.shape[d - 1] * stack.strides[d - 1];
    index /= stack.shape[d - 1];
  }
  return stack.with(std::move(one));
}

std::int64_t matrices_in(const array& stack) { return stack.size() / matrix_of(stack, 0).size(); }

/// Throws the first error. It takes those of all the factorisations, or a later wait would.
void await_all(const std::vector<event>& outcomes) {
  std::exception_ptr first;
  for (const event& each : outcomes) {
    try {
      await(each);
    } catch (const linalg::singular_matrix&) {
      if (!first) first = std::current_exception();
    } catch (const linalg::not_positive_definite&) {
      if (!first) first = std::current_exception();
    } catch (const linalg::no_convergence&) {
      if (!first) first = std::current_exception();
    }
  }
  if (first) std::rethrow_exception(first);
}

/// Calls `submit(call, index)` for each matrix of `stack`, and waits for the events that it
/// returns. Many are submitted at once, so that small matrices share the cores.
template <class Submit> void factorise_each(const array& stack, Submit submit) {
  constexpr std::int64_t batch = 1024;
  const std::int64_t count = matrices_in(stack);
  with_call_for<double>(stack, [&](const auto& call) {
    for (std::int64_t first = 0; first < count; first += batch) {
      std::vector<event> outcomes;
      for (std::int64_t i = first; i < std::min(first + batch, count); ++i)
        outcomes.push_back(submit(call, i));
      await_all(outcomes);
    }
  });
}

/// Of the permutation that `factorisation` finds, which this waits for.
int sign_of(const linalg::pivots& swaps, const event& factorisation) {
  try {
    await(factorisation);
  } catch (const linalg::singular_matrix&) { // NOLINT(bugprone-empty-catch): U shows it.
  }
  runtime& rt = globals().rt;
  std::vector<std::size_t> partners;
  blocking([&] { partners = swaps.rows(rt, caller); });
  int sign = 1;
  for (std::size_t row = 0; row < partners.size(); ++row) {
    if (partners[row] != row) sign = -sign;
  }
  return sign;
}

template <class T> linalg::reflectors<T> reflectors_for(const matrix<T>&) { return {}; }

} // namespace

// Tiles are column-major, so they hold the transposes of row-major arrays: C' = B' A'.
void tiled_product(const array& a, const array& b, const array& result) {
  const auto multiply = [&](const auto& call) {
    // No copy starts before both operands are there. Otherwise, in a loop such as `x = a @ x`, the
    // copies of `a` for all steps would be made at once.
    event previous = when_computed(a);
    const auto load = [&call, &previous](const array& x) {
      const bool by_columns = std::abs(x.strides[0]) < std::abs(x.strides[1]);
      return std::pair(call.load(by_columns ? x : transposed(x), &previous),
                       by_columns ? linalg::op::transpose : linalg::op::none);
    };
    const auto [left, op_left] = load(b);
    auto product = call.like(transposed(result));
    if (a.store.get() == b.store.get() && static_cast<const layout&>(a) == transposed(b)) {
      // Otherwise the triangles that `syrk` leaves alone would be fetched from the host.
      for (std::size_t i = 0; is_gpu(a.place()) && i < product.tiles_down(); ++i) {
        const std::size_t side = product.tile(i, i).rows();
        auto tile = product.part(product.tile_top(i), product.tile_top(i), side, side, caller);
        linalg::fill(call.in, 0, tile, caller);
      }
      linalg::syrk(call.in, linalg::triangle::lower, op_left, 1, left, 0, product, caller);
      return unload_symmetric(product, result);
    }
    const auto [right, op_right] = load(a);
    linalg::gemm(call.in, op_left, op_right, 1, left, right, 0, product, caller);
    call.unload(product, transposed(result), {});
  };
  if (real_type(result.type) == dtype::float32) return with_call_for<float>(result, multiply);
  with_call_for<double>(result, multiply);
}

// The transpose of A = L L^H is (L')^H L', so its upper factor is L'.
void tiled_cholesky(const array& a, const array& result) {
  factorise_each(result, [&](const auto& call, std::int64_t i) {
    auto tiles = call.load(transposed(matrix_of(a, i)));
    event outcome = linalg::potrf(call.in, linalg::triangle::upper, tiles, caller);
    call.unload(tiles, transposed(matrix_of(result, i)), outcome);
    return outcome;
  });
}

void tiled_solve(const array& a, const array& b, const array& result) {
  factorise_each(result, [&](const auto& call, std::int64_t i) {
    auto factors = call.load(matrix_of(a, i));
    auto solution = call.load(matrix_of(b, i));
    linalg::pivots swaps;
    event outcome = linalg::gesv(call.in, factors, swaps, solution, caller);
    call.unload(solution, matrix_of(result, i), outcome);
    return outcome;
  });
}

void tiled_inverse(const array& a, const array& result) {
  factorise_each(result, [&](const auto& call, std::int64_t i) {
    auto tiles = call.load(matrix_of(a, i));
    linalg::pivots swaps;
    await(linalg::getrf(call.in, tiles, swaps, caller));
    event outcome = linalg::getri(call.in, tiles, swaps, caller);
    call.unload(tiles, matrix_of(result, i), outcome);
    return outcome;
  });
}

std::vector<int> tiled_lu(const array& a, const array& result) {
  std::vector<int> signs;
  factorise_each(result, [&](const auto& call, std::int64_t i) {
    auto tiles = call.load(matrix_of(a, i));
    linalg::pivots swaps;
    const event outcome = linalg::getrf(call.in, tiles, swaps, caller);
    call.unload(tiles, matrix_of(result, i), {});
    signs.push_back(sign_of(swaps, outcome));
    return event();
  });
  return signs;
}

void tiled_qr(const array& a, const array& r, const array* q) {
  factorise_each(r, [&](const auto& call, std::int64_t i) {
    auto factors = call.load(matrix_of(a, i));
    auto reflectors = reflectors_for(factors);
    event outcome = linalg::geqrf(call.in, factors, reflectors, caller);
    call.unload(factors, matrix_of(r, i), outcome);
    if (!q) return outcome;
    auto columns = call.like(matrix_of(*q, i));
    outcome = linalg::ungqr(call.in, factors, reflectors, columns, caller);
    call.unload(columns, matrix_of(*q, i), outcome);
    return outcome;
  });
}

void tiled_eigen(const array& a, bool reads_upper, const array& values, const array* vectors) {
  const linalg::triangle part = reads_upper ? linalg::triangle::upper : linalg::triangle::lower;
  factorise_each(a, [&](const auto& call, std::int64_t i) {
    auto tiles = call.load(matrix_of(a, i));
    auto found = call.real().like(matrix_of(values, i));
    event outcome = vectors ? linalg::heev(call.in, part, tiles, found, tiles, 0, caller)
                            : linalg::heev(call.in, part, tiles, found, 0, caller);
    call.real().unload(found, matrix_of(values, i), outcome);
    if (vectors) call.unload(tiles, matrix_of(*vectors, i), outcome);
    return outcome;
  });
}

void tiled_svd(const array& a, const array& values, const array* u, const array* vh) {
  factorise_each(a, [&](const auto& call, std::int64_t i) {
    auto tiles = call.load(matrix_of(a, i));
    auto found = call.real().like(matrix_of(values, i));
    decltype(tiles) left;
    decltype(tiles) right;
    if (u) left = call.like(matrix_of(*u, i));
    if (vh) right = call.like(matrix_of(*vh, i));
    event outcome =
        linalg::gesvd(call.in, tiles, found, u ? &left : nullptr, vh ? &right : nullptr, caller);
    call.real().unload(found, matrix_of(values, i), outcome);
    if (u) call.unload(left, matrix_of(*u, i), outcome);
    if (vh) call.unload(right, matrix_of(*vh, i), outcome);
    return outcome;
  });
}

std::size_t tiled_least_norm(const array& a, const array& b, double rcond, const array& result,
                             const array& values) {
  data<std::size_t> rank;
  factorise_each(result, [&](const auto& call, std::int64_t) {
    auto solution = call.like(result);
    auto found = call.real().like(values);
    event outcome =
        linalg::gelsd(call.in, call.load(a), call.load(b), solution, found, rank, rcond, caller);
    call.unload(solution, result, outcome);
    call.real().unload(found, values, outcome);
    return outcome;
  });
  runtime& rt = globals().rt;
  std::size_t count = 0;
  blocking([&] { count = rt.acquire(read(rank), caller)[0]; });
  return count;
}

} // namespace quiesce::arrays
