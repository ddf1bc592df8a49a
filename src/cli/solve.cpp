// `quiesce solve`: A X = B for a positive definite A, and how well the answer fits.
#include "cli/commands.hpp"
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
template <class T> void cholesky(runtime& rt, const dense<T>& a, dense<T>& x, std::size_t tile) {
  const linalg::matrix<T> tiled_a(rt, a.view(), tile);
  linalg::matrix<T> factor(rt, tiled_a.rows(), tiled_a.columns(), tile);
  linalg::matrix<T> tiled_x(rt, x.view(), tile);
  linalg::copy(rt, linalg::triangle::lower, tiled_a, factor);
  const event done = linalg::posv(rt, linalg::triangle::lower, factor, tiled_x);
  tiled_x.flush();
  done.wait();
  tiled_x.release();
}

template <class T> long double largest_in_column(matrix_view<T> a, std::size_t j) {
  double largest = 0;
  for (std::size_t i = 0; i < a.rows(); ++i) largest = std::max(largest, std::abs(a(i, j)));
  return largest;
}

/// The worst column's ||Ax-b|| / (||A|| ||x|| n eps), in the infinity norm. Overwrites `b`.
template <class T>
double scaled_residual(runtime& rt, const dense<T>& a, const dense<T>& x, dense<T>& b,
                       std::size_t tile) {
  const linalg::matrix<T> tiled_a(rt, a.view(), tile);
  const linalg::matrix<T> tiled_x(rt, x.view(), tile);
  linalg::matrix<T> tiled_b(rt, b.view(), tile);
  linalg::gemm(rt, linalg::op::none, linalg::op::none, 1, tiled_a, tiled_x, -1, tiled_b);
  const data<double> norm = linalg::norm(rt, linalg::norm_kind::infinity, tiled_a);
  tiled_b.release();
  require_finite(b, "the residual");
  // Capping the norm can only make the figure larger.
  const long double norm_a =
      std::min(rt.acquire(read(norm))[0], std::numeric_limits<double>::max());

  long double worst = 0;
  for (std::size_t j = 0; j < b.shape().columns; ++j) {
    const long double misfit = largest_in_column(b.view(), j);
    if (misfit == 0) continue;
    const long double norm_x = largest_in_column(x.view(), j);
    if (norm_x == 0) throw io::error("the solution underflows double precision; scale the input");
    worst = std::max(worst, misfit / (norm_a * norm_x * a.shape().rows * epsilon));
  }
  return static_cast<double>(worst);
}

template <class T>
report solve_as(runtime& rt, io::reader& file_a, io::reader* file_b, std::size_t tile,
                io::writer* output) {
  const io::shape size_a = file_a.shape();
  const io::shape size_b = file_b ? file_b->shape() : io::shape{size_a.rows, 1, true};
  report facts;
  facts.problem = fmt::format("A = {}, B = {}", describe(file_a),
                              file_b ? describe(*file_b) : "A times a vector of ones");
  // A and its factor; B and X.
  io::require_memory(
      2 * (tiled_bytes(size_a, sizeof(T), tile) + tiled_bytes(size_b, sizeof(T), tile)),
      fmt::format("solving {}{}", describe(file_a), file_b ? " for " + describe(*file_b) : ""));
  const dense<T> a = load<T>(file_a, size_a);
  dense<T> b = file_b ? load<T>(*file_b, size_b) : times_ones(a);
  if (const auto asymmetry = find_asymmetry(a.view())) {
    throw io::error("{0}: the matrix is not {1}: {2}; solve needs a {1} positive definite one",
                    file_a.name(), file_a.is_complex() ? "Hermitian" : "symmetric", *asymmetry);
  }
  dense<T> x(size_b);
  std::ranges::copy(b.elements(), x.elements().begin());

  const stopwatch clock;
  try {
    // With no rows, B may still be too wide to cut into tiles.
    if (size_a.rows > 0) cholesky(rt, a, x, tile);
  } catch (const linalg::not_positive_definite& failure) {
    throw io::error("{}: the matrix is not positive definite: Cholesky fails at column {}",
                    file_a.name(), failure.column());
  }
  facts.seconds = clock.seconds();
  facts.method = "Cholesky (posv)";
  facts.complex = io::is_complex<T>;
  facts.flops = flops::posv(static_cast<double>(size_b.rows), static_cast<double>(size_b.columns));
  facts.tasks = describe_tasks(rt);

  require_finite(x, "the solution");
  facts.residual = size_b.size() > 0 ? scaled_residual(rt, a, x, b, tile) : 0;
  if (output != nullptr) output->write(size_b, std::as_const(x).elements());
  return facts;
}

} // namespace

void solve(const file_job& job) {
  const auto output = job.output ? std::make_unique<io::writer>(*job.output) : nullptr;
  runtime rt(runtime_options(job.use));
  const auto a = io::open_matrix(io::input::from_file(job.a));
  if (a->shape().rows != a->shape().columns) {
    throw io::error("{} is not square; solve needs a square, positive definite matrix",
                    describe(*a));
  }
  const auto b = job.b ? io::open_matrix(io::input::from_file(*job.b)) : nullptr;
  if (b && b->shape().rows != a->shape().rows) {
    throw io::error("the shapes do not match: {} has {} rows, but {} has {}", describe(*a),
                    a->shape().rows, describe(*b), b->shape().rows);
  }
  const auto run =
      a->is_complex() || (b && b->is_complex()) ? solve_as<std::complex<double>> : solve_as<double>;
  publish(run(rt, *a, b.get(), job.tile, output.get()), output.get());
}

} // namespace quiesce::cli
