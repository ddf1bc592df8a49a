// `quiesce multiply`: C = A B, with vectors treated as NumPy's @ treats them.
#include "cli/commands.hpp"
#include "cli/flops.hpp"
#include "cli/operand.hpp"
#include "cli/report.hpp"
#include "cli/settings.hpp"
#include "cli/stopwatch.hpp"

#include <quiesce/linalg.hpp>

namespace quiesce::cli {
namespace {

template <class T>
report multiply_as(runtime& rt, io::reader& file_a, io::reader& file_b, std::size_t tile,
                   io::writer& output) {
  const io::shape size_a =
      file_a.shape().vector ? io::shape{1, file_a.shape().rows} : file_a.shape();
  const io::shape size_b = file_b.shape();
  const io::shape size_c{size_a.rows, size_b.columns};
  report facts;
  facts.problem = fmt::format("{} times {}", describe(file_a), describe(file_b));
  if (size_a.columns != size_b.rows) {
    throw io::error("the shapes do not match: {} has {} columns, but {} has {} rows",
                    describe(file_a), size_a.columns, describe(file_b), size_b.rows);
  }
  io::require_memory(tiled_bytes(size_a, sizeof(T), tile) + tiled_bytes(size_b, sizeof(T), tile) +
                         tiled_bytes(size_c, sizeof(T), tile),
                     facts.problem);
  const dense<T> a = load<T>(file_a, size_a);
  const dense<T> b = load<T>(file_b, size_b);
  dense<T> c(size_c);

  const stopwatch clock;
  // An empty operand may still be too long to cut into tiles.
  if (size_a.size() > 0 && size_b.size() > 0) {
    const linalg::matrix<T> tiled_a(rt, a.view(), tile);
    const linalg::matrix<T> tiled_b(rt, b.view(), tile);
    linalg::matrix<T> tiled_c(rt, c.view(), tile);
    const event done =
        linalg::gemm(rt, linalg::op::none, linalg::op::none, 1, tiled_a, tiled_b, 0, tiled_c);
    tiled_c.flush();
    done.wait();
    tiled_c.release();
  }
  facts.seconds = clock.seconds();
  facts.method = "tiled product (gemm)";
  facts.complex = io::is_complex<T>;
  facts.flops = flops::gemm(static_cast<double>(size_c.rows), static_cast<double>(size_c.columns),
                            static_cast<double>(size_b.rows));
  facts.tasks = describe_tasks(rt);

  require_finite(c, "the product");
  const bool vector = file_a.shape().vector || size_b.vector;
  output.write(vector ? io::shape{size_c.size(), 1, true} : size_c, std::as_const(c).elements());
  return facts;
}

} // namespace

void multiply(const file_job& job) {
  io::writer output(job.output.value());
  runtime rt(runtime_options(job.use));
  const auto a = io::open_matrix(io::input::from_file(job.a));
  const auto b = io::open_matrix(io::input::from_file(job.b.value()));
  const auto run =
      a->is_complex() || b->is_complex() ? multiply_as<std::complex<double>> : multiply_as<double>;
  publish(run(rt, *a, *b, job.tile, output), &output);
}

} // namespace quiesce::cli
