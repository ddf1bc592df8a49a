#include "array/tiled.hpp"

#include "array/errors.hpp"
#include "array/fusion.hpp"
#include "array/kernel_builder.hpp"
#include "array/turn.hpp"

#include <quiesce/linalg.hpp>

#include <limits>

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
      piece.store->memory = tile;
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
  const auto recipe = copy_of(from, to);
  builder.store(builder.add(*recipe), to);
  builder.finish();
  return builder.submitted();
}

/// Ends once the tasks that compute `x` have, however they do.
event when_computed(const array& x) {
  force(*x.store);
  return mark_turn(this_session(), read(x.store->bytes()), x.place(), {}, caller);
}

/// The tasks of one call, on matrices of `T`.
template <class T> class tiled_call {
public:
  explicit tiled_call(const device& place) : in(linalg::scope(this_session().tasks).on(place)) {}

  matrix<T> like(const array& x) const {
    const std::size_t tile =
        is_gpu(x.place()) ? linalg::automatic_tile : linalg::automatic_cpu_tile;
    return {in.owner(), extent(x, 0), extent(x, 1), tile, caller};
  }
  /// It converts the elements to `T`. No tile takes memory before `turn`, if that is given, which
  /// then becomes the copy of the first tile.
  matrix<T> load(const array& x, event* turn = nullptr) const {
    force(*x.store);
    matrix<T> tiles = like(x);
    const event start = turn ? *turn : event();
    for_each_tile(tiles, x, [&](const array& tile, const array& block) {
      event copied = copy_block(block, tile, start);
      if (turn) *std::exchange(turn, nullptr) = std::move(copied);
    });
    return tiles;
  }
  static void unload(const matrix<T>& tiles, const array& result) {
    for_each_tile(tiles, result, [](const array& tile, const array& block) {
      tile.store->written = true;
      copy_block(tile, block, {});
    });
  }

  const linalg::scope in;

private:
  static std::size_t extent(const array& x, std::size_t d) noexcept {
    return static_cast<std::size_t>(x.shape[d]);
  }
};

template <class Routine> void with_call_for(const array& x, Routine routine) try {
  switch (x.type) {
  case dtype::float32: return routine(tiled_call<float>(x.place()));
  case dtype::float64: return routine(tiled_call<double>(x.place()));
  case dtype::complex64: return routine(tiled_call<std::complex<float>>(x.place()));
  case dtype::complex128: return routine(tiled_call<std::complex<double>>(x.place()));
  default: throw type_error("the tiled routines take floating types only");
  }
} catch (const out_of_memory& refusal) {
  // The routines change only their copies, and pending tasks may give the room back.
  throw allocation_refused(refusal.what());
}

} // namespace

// Tiles are column-major, so they hold the transposes of row-major arrays: C' = B' A'.
void tiled_product(const array& a, const array& b, const array& result) {
  with_call_for(result, [&](const auto& call) {
    // No copy starts before both operands are there. Otherwise, in a loop such as `x = a @ x`, the
    // copies of `a` for all steps would be made at once.
    event turn = when_computed(a);
    const auto load = [&call, &turn](const array& x) {
      const bool by_columns = std::abs(x.strides[0]) < std::abs(x.strides[1]);
      return std::pair(call.load(by_columns ? x : transposed(x), &turn),
                       by_columns ? linalg::op::transpose : linalg::op::none);
    };
    const auto [left, op_left] = load(b);
    const auto [right, op_right] = load(a);
    auto product = call.like(transposed(result));
    linalg::gemm(call.in, op_left, op_right, 1, left, right, 0, product, caller);
    call.unload(product, transposed(result));
  });
}

// The transpose of A = L L^H is (L')^H L', so its upper factor is L'.
void tiled_cholesky(const array& a, const array& result) {
  with_call_for(result, [&](const auto& call) {
    auto tiles = call.load(transposed(a));
    await(linalg::potrf(call.in, linalg::triangle::upper, tiles, caller));
    call.unload(tiles, transposed(result));
  });
}

void tiled_solve(const array& a, const array& b, const array& result) {
  with_call_for(result, [&](const auto& call) {
    auto factors = call.load(a);
    auto solution = call.load(b);
    linalg::pivots swaps;
    await(linalg::gesv(call.in, factors, swaps, solution, caller));
    call.unload(solution, result);
  });
}

void tiled_least_squares(const array& a, const array& b, const array& result) {
  with_call_for(result, [&](const auto& call) {
    auto factors = call.load(a);
    auto sides = call.load(b);
    auto solution = call.like(result);
    // Below this NumPy finds a lower rank, and gives another solution.
    const double rcond = std::numeric_limits<double>::epsilon() *
                         static_cast<double>(std::max(a.shape[0], a.shape[1]));
    await(linalg::gels(call.in, linalg::op::none, factors, sides, solution, rcond, caller));
    call.unload(solution, result);
  });
}

} // namespace quiesce::arrays
