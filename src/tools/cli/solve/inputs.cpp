#include "tools/cli/solve/inputs.hpp"

#include "tools/cli/matrices/operand.hpp"

namespace quiesce::cli {

operand_shapes open_system(const file_job& job, files& opened) {
  if (job.output) opened.output = std::make_unique<io::writer>(*job.output);
  opened.a = io::open_matrix(opened.a_check.watch(opened.a_read.open(job.a)));
  const io::reader& a = *opened.a;
  if (a.shape().rows != a.shape().columns && job.how != method::automatic &&
      job.how != method::qr) {
    throw io::error("{} is not square, so only --method qr can solve it", describe(a));
  }
  if (!job.b) return {a.shape(), {a.shape().rows, 1, true}, a.is_complex()};
  opened.b = io::open_matrix(opened.b_check.watch(opened.b_read.open(*job.b)));
  const io::reader& b = *opened.b;
  if (b.shape().rows != a.shape().rows) {
    throw io::error("the shapes do not match: {} has {} rows, but {} has {}", describe(a),
                    a.shape().rows, describe(b), b.shape().rows);
  }
  return {a.shape(), b.shape(), a.is_complex() || b.is_complex()};
}

void require_memory_to_solve(const file_job& job, const operand_shapes& sizes, const files& opened,
                             std::size_t element_size) {
  const auto bytes = [&](const io::shape& size) {
    return tiled_bytes(size, element_size, job.tile);
  };
  // A and its factors. B and X, and for QR another of each; on several ranks, their copies.
  const double of_each =
      (sizes.a.rows == sizes.a.columns && job.how != method::qr ? 1 : 2) + spread_share();
  // The vectors that scale A and estimate its condition, and what a panel takes beside its tiles:
  // 32 columns, and on several ranks the others' tiles.
  const auto [shorter, longer] = std::minmax(sizes.a.rows, sizes.a.columns);
  const std::size_t panel = ranks::count() == 1 ? 32 : 32 + (job.tile > 0 ? job.tile : 2048);
  const double vectors =
      shorter == 0 ? 0 : io::shape{longer, 14 + std::min(shorter, panel)}.bytes(element_size);
  io::require_memory(
      (bytes(sizes.a) * (1 + ranks::node_share())) +
          ((bytes(sizes.b) + bytes({sizes.a.columns, sizes.b.columns, sizes.b.vector})) * of_each) +
          vectors,
      fmt::format("solving {}{}", describe(*opened.a),
                  opened.b ? " for " + describe(*opened.b) : ""));
}

} // namespace quiesce::cli
