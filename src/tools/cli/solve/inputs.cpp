#include "tools/cli/solve/inputs.hpp"

#include "tools/cli/ranks/ranks.hpp"
#include "tools/io/error.hpp"

namespace quiesce::cli {

operands open_system(const file_job& job, files& opened) {
  if (job.output) opened.output = std::make_unique<io::writer>(*job.output);
  opened.a.open_a(job);
  const io::reader& a = *opened.a.reader;
  if (a.shape().rows != a.shape().columns && job.how != method::automatic &&
      job.how != method::qr) {
    throw io::error("{} is not square, so only --method qr can solve it", describe(a));
  }
  if (!job.b) return {{a.shape(), a.order()}, {{a.shape().rows, 1, true}}, a.is_complex()};
  opened.b.open_b(job);
  const io::reader& b = *opened.b.reader;
  if (b.shape().rows != a.shape().rows) {
    throw io::error("the shapes do not match: {} has {} rows, but {} has {}", describe(a),
                    a.shape().rows, describe(b), b.shape().rows);
  }
  return {{a.shape(), a.order()}, {b.shape(), b.order()}, a.is_complex() || b.is_complex()};
}

void require_memory_to_solve(const file_job& job, const operands& given, const files& opened,
                             std::size_t element_size) {
  const io::shape& a = given.a.size;
  const io::shape& b = given.b.size;
  const auto bytes = [&](const io::shape& size) {
    return bytes_on_node(size, element_size, job.tile);
  };
  // A file that is read whole has gone by the time that there are factors.
  const double factors_or_files = std::max(bytes(a), bytes_to_load(given.a, element_size) +
                                                         bytes_to_load(given.b, element_size));
  // B and X, and for QR another of each.
  const double of_each = a.rows == a.columns && job.how != method::qr ? 1 : 2;
  // Each rank's vectors that scale A and estimate its condition, and what a panel takes beside its
  // tiles: 32 columns, and on several ranks the others' tiles.
  const auto [shorter, longer] = std::minmax(a.rows, a.columns);
  const std::size_t panel = ranks::count() == 1 ? 32 : 32 + (job.tile > 0 ? job.tile : 2048);
  const std::size_t vectors =
      shorter == 0 ? 0 : 10 + (4 * std::size_t(ranks::on_this_node())) + std::min(shorter, panel);
  io::require_memory(bytes(a) + factors_or_files +
                         ((bytes(b) + bytes({a.columns, b.columns, b.vector})) * of_each) +
                         io::shape{longer, vectors}.bytes(element_size),
                     fmt::format("solving {}{}", describe(*opened.a.reader),
                                 opened.b.reader ? " for " + describe(*opened.b.reader) : ""));
}

} // namespace quiesce::cli
