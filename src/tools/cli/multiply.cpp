#include "tools/cli/multiply.hpp"

#include "tools/cli/matrices/file_run.hpp"
#include "tools/cli/matrices/flops.hpp"
#include "tools/cli/matrices/operand.hpp"
#include "tools/cli/matrices/summary.hpp"
#include "tools/cli/ranks/settings.hpp"
#include "tools/cli/terminal/stopwatch.hpp"

#include <quiesce/linalg.hpp>

namespace quiesce::cli {
namespace {

operand_shapes open_files(const file_job& job, files& opened) {
  opened.output = std::make_unique<io::writer>(job.output.value());
  opened.a = io::open_matrix(opened.a_check.watch(opened.a_read.open(job.a)));
  opened.b = io::open_matrix(opened.b_check.watch(opened.b_read.open(job.b.value())));
  const io::reader& a = *opened.a;
  const io::reader& b = *opened.b;
  const io::shape size_a = a.shape().vector ? io::shape{1, a.shape().rows} : a.shape();
  if (size_a.columns != b.shape().rows) {
    throw io::error("the shapes do not match: {} has {} columns, but {} has {} rows", describe(a),
                    size_a.columns, describe(b), b.shape().rows);
  }
  return {size_a, b.shape(), a.is_complex() || b.is_complex()};
}

template <class T>
void multiply_as(const file_job& job, const options& settings, const operand_shapes& sizes,
                 const files& opened) {
  const io::shape size_c{sizes.a.rows, sizes.b.columns};
  const std::size_t tile = job.tile;
  summary facts;
  facts.flops = flops::gemm(static_cast<double>(size_c.rows), static_cast<double>(size_c.columns),
                            static_cast<double>(sizes.b.rows));
  if (ranks::own() == 0) {
    facts.problem = fmt::format("{} times {}", describe(*opened.a), describe(*opened.b));
    io::require_memory(tiled_bytes(sizes.a, sizeof(T), tile) +
                           tiled_bytes(sizes.b, sizeof(T), tile) +
                           (tiled_bytes(size_c, sizeof(T), tile) * (1 + spread_share())),
                       facts.problem);
  }
  const dense<T> a = load<T>(opened.a.get(), sizes.a, opened.a_read, "A");
  const dense<T> b = load<T>(opened.b.get(), sizes.b, opened.b_read, "B");
  require_same_operands(job, opened);
  dense<T> c = on_rank_0<T>(size_c);
  ranks::checkpoint();
  {
    runtime rt(settings);
    const linalg::grid grid(rt, job.use.grid_rows);
    const stage multiplying("multiplying",
                            flops_gauge(rt, facts.flops * flops::factor(io::is_complex<T>)));
    const stopwatch clock;
    // An empty operand may still be too long to cut into tiles.
    if (sizes.a.size() > 0 && sizes.b.size() > 0) {
      const auto tiled_a = lend(rt, grid, sizes.a, a.view(), tile);
      const auto tiled_b = lend(rt, grid, sizes.b, b.view(), tile);
      overwrite(
          rt, grid, size_c, c.view(), tile, old_contents::unused, [&](linalg::matrix<T>& tiled_c) {
            linalg::gemm(rt, linalg::op::none, linalg::op::none, 1, tiled_a, tiled_b, 0, tiled_c);
          });
    }
    facts.seconds = clock.seconds();
    facts.tasks = tasks_of(rt, grid);
  }
  if (ranks::own() != 0) return;
  facts.method = "tiled product (gemm)";
  facts.method_name = "gemm";
  facts.complex = io::is_complex<T>;

  require_finite(c, "the product");
  const bool vector = opened.a->shape().vector || sizes.b.vector;
  facts.result = vector ? io::shape{size_c.size(), 1, true} : size_c;
  write_result(*opened.output, facts.result, c);
  publish(facts, job.json, opened.output.get());
}

} // namespace

void multiply(const file_job& job) {
  const options settings = runtime_options(job.use);
  files opened;
  const operand_shapes sizes =
      from_rank_0(ranks::own() == 0 ? open_files(job, opened) : operand_shapes{});
  (sizes.complex ? multiply_as<std::complex<double>> : multiply_as<double>)(job, settings, sizes,
                                                                            opened);
}

} // namespace quiesce::cli
