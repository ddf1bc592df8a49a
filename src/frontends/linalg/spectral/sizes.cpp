#include "frontends/linalg/spectral/sizes.hpp"

#include <cmath>

namespace quiesce::linalg {
namespace {

/// With so many, the chase takes as long as its chain of tasks, and no longer as its arithmetic.
constexpr std::size_t many_threads = 8;

// A wider band makes the products of both stages faster, but the chase takes 8 b n^2 operations at
// the speed of gemv, and its blocks should stay in the cache.
std::size_t band_width(const machine& host, std::size_t ranks, std::size_t order,
                       bool is_complex_type, bool has_vectors) {
  if (host.gpus > 0 && order >= 8192) return is_complex_type ? 64 : 128;
  const std::size_t work = is_complex_type ? order / 2 : order;
  // Between ranks, the narrower band's columns are also short enough to be sent eagerly.
  const bool waits_for_chase =
      ranks >= many_threads || (!has_vectors && host.threads >= many_threads);
  return work <= 2048 ? 32 : is_complex_type || waits_for_chase ? 48 : 64;
}

// An update has half the square of the tiles along a side as tasks, and the matrix shrinks. Ranks
// cannot take over one another's tiles, so they need more of them, but each costs messages.
std::size_t most_in_tile(const machine& host, std::size_t ranks, std::size_t order) {
  if (host.gpus > 0) return std::clamp<std::size_t>(order / 4 / ranks, 1024, 4096);
  const auto tiles = static_cast<std::size_t>(
      std::sqrt(static_cast<double>(host.threads * ranks * (ranks > 1 ? 32 : 16))));
  return std::clamp<std::size_t>(order / tiles, ranks >= many_threads ? 288 : 192, 1024);
}

// Two stages double the work on the vectors. That pays once one stage, which is a single task,
// takes longer.
std::size_t largest_for_one_stage(const machine& host, std::size_t ranks, bool has_vectors) {
  constexpr std::size_t least = 384;
  return ranks > 1 ? least
                   : std::max<std::size_t>((has_vectors ? 2560 : 1024) / host.threads, least);
}

} // namespace

template <class T>
reduction_sizes sizes_for(const tile_tasks<T>& tasks, const matrix<T>& a, bool hermitian,
                          bool has_vectors) {
  const machine& host = tasks.host();
  const auto [order, longer] = std::minmax({a.rows(), a.columns()});
  const std::size_t ranks = shape_of(a.grid()).down * shape_of(a.grid()).across;
  const std::size_t cores = host.threads * ranks;
  const std::optional<std::size_t> cap = tasks.in().owner().host_memory();
  const bool is_capped = cap && !is_distributed(a.grid());
  // From here on, QR saves more of the reduction than it costs.
  const bool has_qr = 5 * order <= 3 * longer;
  const std::size_t reduced_rows = has_qr ? order : longer;
  const bool is_small = order <= largest_for_one_stage(host, ranks, has_vectors);

  std::size_t width = band_width(host, ranks, order, is_complex<T>, has_vectors);
  std::size_t most = most_in_tile(host, ranks, std::max(order, longer / 8));
  if (is_small) most = std::max(most, divide_up(reduced_rows, width) * width);
  if (!is_automatic(a.tile_size()) && !internals::whole(a).has_shares) {
    most = std::max(a.tile_height(), a.tile_width());
    width = std::clamp<std::size_t>(most / 2, 1, width);
  } else if (is_capped) {
    most = side_within(*cap / 4, sizeof(T), longer, most);
  }
  const bool in_one_stage = is_small && reduced_rows <= most;
  const std::size_t tile =
      in_one_stage ? most
                   : divide_up(even_part(longer, most / width * width, width), width) * width;
  // A segment waits for both of its neighbours, so it works half of the time at most, and half of
  // them have ended on average.
  const std::size_t fewest_steps =
      std::min<std::size_t>(tile / width, ranks == 1 && cores >= many_threads ? 2 : 4);
  const std::size_t steps = std::clamp<std::size_t>(divide_up(order, width) / (4 * cores),
                                                    fewest_steps, is_capped ? fewest_steps : 16);
  const std::size_t diamond = std::clamp<std::size_t>(width, 2, host.gpus > 0 ? 128 : 32);
  const std::size_t leaf =
      std::clamp<std::size_t>(order / std::min<std::size_t>(2 * cores, 8), 128, 512);
  return {.may_use_cusolver = is_automatic(a.tile_size()) && !is_distributed(a.grid()),
          .has_qr = has_qr,
          .in_one_stage = in_one_stage,
          .tile = tile,
          .shape = {order, width, steps, hermitian},
          .diamond = diamond,
          .sweeps_at_once = (is_capped ? 2 : 8) * diamond,
          .leaf = even_part(order, std::min(tile, leaf)),
          .strip = host.gpus > 0 ? tile : std::min<std::size_t>(tile, 128),
          .workers = host.gpus > 0 ? host.gpus * ranks : cores};
}

#define QUIESCE_INSTANTIATE(T)                                                                     \
  template reduction_sizes sizes_for<T>(const tile_tasks<T>&, const matrix<T>&, bool, bool);
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
