// `quiesce solve`: A X = B for a positive definite A, and how well the answer fits.
#include "cli/commands.hpp"
#include "cli/file_run.hpp"
#include "cli/flops.hpp"
#include "cli/operand.hpp"
#include "cli/report.hpp"
#include "cli/settings.hpp"
#include "cli/stopwatch.hpp"

#include <quiesce/linalg.hpp>

#include <limits>

namespace quiesce::cli {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();

std::string spell(double value) { return fmt::format("{}", value); }
std::string spell(std::complex<double> value) {
  return fmt::format("{}{:+}i", value.real(), value.imag());
}

/// Two elements that keep `a` from being Hermitian, if any. They may differ by what rounding does
/// to a computed product such as Q D Q^H, whose errors scale with the diagonal.
template <class T> std::optional<std::string> find_asymmetry(matrix_view<const T> a) {
  const std::size_t n = a.rows();
  const double tolerance = 4 * std::sqrt(static_cast<double>(n)) * epsilon;
  std::vector<double> scale(n);
  for (std::size_t i = 0; i < n; ++i) scale[i] = std::sqrt(std::abs(a(i, i)));
  std::optional<std::string> found;
  io::for_lower_triangle(n, [&](std::size_t i, std::size_t j) {
    const T gap = a(i, j) - io::conjugate(a(j, i));
    if (found || gap == T{} || std::abs(gap) <= tolerance * scale[i] * scale[j]) return;
    found = fmt::format("A({}, {}) is {}", i + 1, j + 1, spell(a(i, j)));
    *found +=
        i == j ? ", not real" : fmt::format(" but A({}, {}) is {}", j + 1, i + 1, spell(a(j, i)));
  });
  return found;
}

template <class T> dense<T> times_ones(const dense<T>& a) {
  dense<T> b({a.shape().rows, 1, true});
  const matrix_view<const T> view = a.view();
  for (std::size_t j = 0; j < view.columns(); ++j) {
    for (std::size_t i = 0; i < view.rows(); ++i) b.elements()[i] += view(i, j);
  }
  require_finite(b, "A times a vector of ones");
  return b;
}

/// Turns `x` from B into X. The factor is the runtime's own, so it need never leave a GPU.
template <class T>
void cholesky(runtime& rt, const linalg::grid& grid, const outline& sizes, const dense<T>& a,
              dense<T>& x, std::size_t tile) {
  const auto tiled_a = lend(rt, grid, sizes.a, a.view(), tile);
  linalg::matrix<T> factor(rt, grid, tiled_a.rows(), tiled_a.columns(), tile);
  linalg::copy(rt, linalg::triangle::lower, tiled_a, factor);
  overwrite(rt, grid, sizes.b, x.view(), tile, old_contents::used, [&](linalg::matrix<T>& tiled_x) {
    linalg::posv(rt, linalg::triangle::lower, factor, tiled_x);
  });
}

/// Turns `b` into A X - B, and returns the infinity norm of A.
template <class T>
double subtract_from_product(runtime& rt, const linalg::grid& grid, const outline& sizes,
                             const dense<T>& a, const dense<T>& x, dense<T>& b, std::size_t tile) {
  const auto tiled_a = lend(rt, grid, sizes.a, a.view(), tile);
  const auto tiled_x = lend(rt, grid, sizes.b, x.view(), tile);
  const data<double> norm = linalg::norm(rt, linalg::norm_kind::infinity, tiled_a);
  overwrite(rt, grid, sizes.b, b.view(), tile, old_contents::used, [&](linalg::matrix<T>& tiled_b) {
    linalg::gemm(rt, linalg::op::none, linalg::op::none, 1, tiled_a, tiled_x, -1, tiled_b);
  });
  return rt.acquire(read(norm))[0];
}

template <class T> long double largest_in_column(matrix_view<T> a, std::size_t j) {
  double largest = 0;
  for (std::size_t i = 0; i < a.rows(); ++i) largest = std::max(largest, std::abs(a(i, j)));
  return largest;
}

/// The worst column's ||Ax-b|| / (||A|| ||x|| n eps), in the infinity norm.
template <class T> double scaled_residual(double norm, const dense<T>& x, const dense<T>& misfits) {
  require_finite(misfits, "the residual");
  // Capping the norm can only make the figure larger.
  const long double norm_a = std::min(norm, std::numeric_limits<double>::max());

  long double worst = 0;
  for (std::size_t j = 0; j < x.shape().columns; ++j) {
    const long double misfit = largest_in_column(misfits.view(), j);
    if (misfit == 0) continue;
    const long double norm_x = largest_in_column(x.view(), j);
    if (norm_x == 0) throw io::error("the solution underflows double precision; scale the input");
    worst = std::max(worst, misfit / (norm_a * norm_x * x.shape().rows * epsilon));
  }
  return static_cast<double>(worst);
}

outline open_files(const file_job& job, files& opened) {
  if (job.output) opened.output = std::make_unique<io::writer>(*job.output);
  opened.a = io::open_matrix(io::input::from_file(job.a));
  const io::reader& a = *opened.a;
  if (a.shape().rows != a.shape().columns) {
    throw io::error("{} is not square; solve needs a square, positive definite matrix",
                    describe(a));
  }
  if (!job.b) return {a.shape(), {a.shape().rows, 1, true}, a.is_complex()};
  opened.b = io::open_matrix(io::input::from_file(*job.b));
  const io::reader& b = *opened.b;
  if (b.shape().rows != a.shape().rows) {
    throw io::error("the shapes do not match: {} has {} rows, but {} has {}", describe(a),
                    a.shape().rows, describe(b), b.shape().rows);
  }
  return {a.shape(), b.shape(), a.is_complex() || b.is_complex()};
}

template <class T>
void solve_as(const file_job& job, const options& settings, const outline& sizes,
              const files& opened) {
  const std::size_t tile = job.tile;
  report facts;
  if (ranks::own() == 0) {
    facts.problem = fmt::format("A = {}, B = {}", describe(*opened.a),
                                opened.b ? describe(*opened.b) : "A times a vector of ones");
    // A and its factor; B and X.
    io::require_memory((tiled_bytes(sizes.a, sizeof(T), tile) * (1 + ranks::node_share())) +
                           (tiled_bytes(sizes.b, sizeof(T), tile) * (2 + spread_share())),
                       fmt::format("solving {}{}", describe(*opened.a),
                                   opened.b ? " for " + describe(*opened.b) : ""));
  }
  const dense<T> a = load<T>(opened.a.get(), sizes.a);
  dense<T> b = job.b ? load<T>(opened.b.get(), sizes.b) : times_ones(a);
  if (const auto asymmetry = find_asymmetry(a.view())) {
    throw io::error("{0}: the matrix is not {1}: {2}; solve needs a {1} positive definite one",
                    opened.a->name(), opened.a->is_complex() ? "Hermitian" : "symmetric",
                    *asymmetry);
  }
  dense<T> x = on_rank_0<T>(sizes.b);
  std::ranges::copy(b.elements(), x.elements().begin());
  ranks::checkpoint();

  double norm_a = 0;
  try {
    runtime rt(settings);
    const linalg::grid grid(rt, job.use.grid_rows);
    const stopwatch clock;
    // With no rows, B may still be too wide to cut into tiles.
    if (sizes.a.rows > 0) cholesky(rt, grid, sizes, a, x, tile);
    facts.seconds = clock.seconds();
    facts.tasks = describe_tasks(rt, grid);
    if (sizes.b.size() > 0) norm_a = subtract_from_product(rt, grid, sizes, a, x, b, tile);
  } catch (const linalg::not_positive_definite& failure) {
    throw io::error("{}: the matrix is not positive definite: Cholesky fails at column {}",
                    opened.a ? opened.a->name() : job.a, failure.column());
  }
  if (ranks::own() != 0) return;
  facts.method = "Cholesky (posv)";
  facts.complex = io::is_complex<T>;
  facts.flops =
      flops::posv(static_cast<double>(sizes.b.rows), static_cast<double>(sizes.b.columns));

  require_finite(x, "the solution");
  facts.residual = sizes.b.size() > 0 ? scaled_residual(norm_a, x, b) : 0;
  if (opened.output) opened.output->write(sizes.b, std::as_const(x).elements());
  publish(facts, opened.output.get());
}

} // namespace

void solve(const file_job& job) {
  const options settings = runtime_options(job.use);
  files opened;
  const outline sizes = from_rank_0(ranks::own() == 0 ? open_files(job, opened) : outline{});
  (sizes.complex ? solve_as<std::complex<double>> : solve_as<double>)(job, settings, sizes, opened);
}

} // namespace quiesce::cli
