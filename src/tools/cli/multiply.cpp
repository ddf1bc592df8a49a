#include "tools/cli/multiply.hpp"

#include "tools/cli/matrices/files.hpp"
#include "tools/cli/matrices/flops.hpp"
#include "tools/cli/matrices/summary.hpp"
#include "tools/cli/ranks/ranks.hpp"
#include "tools/cli/ranks/settings.hpp"
#include "tools/cli/terminal/stopwatch.hpp"
#include "tools/io/error.hpp"
#include "tools/io/scalar.hpp"

namespace quiesce::cli {
namespace {

operands open_factors(const file_job& job, files& opened) {
  opened.output = std::make_unique<io::writer>(job.output.value());
  opened.a.open_a(job);
  opened.b.open_b(job);
  const io::reader& a = *opened.a.reader;
  const io::reader& b = *opened.b.reader;
  const io::shape size_a = a.shape().vector ? io::shape{1, a.shape().rows} : a.shape();
  if (size_a.columns != b.shape().rows) {
    throw io::error("the shapes do not match: {} has {} columns, but {} has {} rows", describe(a),
                    size_a.columns, describe(b), b.shape().rows);
  }
  return {{size_a, a.order()}, {b.shape(), b.order()}, a.is_complex() || b.is_complex()};
}

template <class T>
summary multiply_as(const file_job& job, const options& settings, const operands& given,
                    const files& opened) {
  const std::array sizes{given.a.size, given.b.size,
                         io::shape{given.a.size.rows, given.b.size.columns}};
  const auto& [size_a, size_b, size_c] = sizes;
  summary facts;
  facts.method = "tiled product (gemm)";
  facts.method_name = "gemm";
  facts.complex = io::is_complex<T>;
  facts.flops = flops::gemm(static_cast<double>(size_c.rows), static_cast<double>(size_c.columns),
                            static_cast<double>(size_b.rows));
  if (ranks::own() == 0) {
    facts.problem =
        fmt::format("{} times {}", describe(*opened.a.reader), describe(*opened.b.reader));
    double bytes = bytes_to_load(given.a, sizeof(T)) + bytes_to_load(given.b, sizeof(T));
    for (const io::shape& each : sizes) bytes += bytes_on_node(each, sizeof(T), job.tile);
    io::require_memory(bytes, facts.problem);
    const bool vector = opened.a.reader->shape().vector || size_b.vector;
    facts.result = vector ? io::shape{size_c.size(), 1, true} : size_c;
  }
  loader<T> of_a(opened.a, given.a, "A");
  loader<T> of_b(opened.b, given.b, "B");
  ranks::checkpoint();

  runtime rt(settings);
  const tiling cut =
      tiling_for<T>(rt, job.use.grid_rows, job.tile, std::ranges::max(sizes, {}, &io::shape::size));
  const tiled<T> a = of_a.load(cut, job.a);
  const tiled<T> b = of_b.load(cut, *job.b);
  tiled<T> c(cut, size_c);
  rt.wait();
  {
    const stage multiplying("multiplying",
                            flops_gauge(rt, facts.flops * flops::factor(io::is_complex<T>)));
    const task_counts before = tasks_of(rt, cut.grid);
    const stopwatch clock;
    if (!a.empty() && !b.empty()) {
      linalg::gemm(rt, linalg::op::none, linalg::op::none, 1, a.tiles(), b.tiles(), 0, c.tiles());
    } else if (!c.empty()) {
      linalg::fill(rt, 0, c.tiles());
    }
    c.wait();
    facts.seconds = clock.seconds();
    facts.tasks = tasks_of(rt, cut.grid, before);
  }
  require_finite(c, "the product");
  write_result(opened.output.get(), facts.result, c);
  return facts;
}

} // namespace

void multiply(const file_job& job) {
  const options settings = runtime_options(job.use);
  files opened;
  const operands given = open_on_rank_0([&] { return open_factors(job, opened); });
  const summary facts = (given.complex ? multiply_as<std::complex<double>>
                                       : multiply_as<double>)(job, settings, given, opened);
  if (ranks::own() == 0) publish(facts, job.json, {opened.output.get()});
}

} // namespace quiesce::cli
