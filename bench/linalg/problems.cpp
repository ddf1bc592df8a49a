// Filling the operands on all cores, and checking an answer in O(n^2) by its product with a vector.
#include "problems.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <thread>

namespace quiesce::bench {
namespace {

namespace la = linalg;

/// Calls `body(i)` for each i below `count`. It uses no runtime, so that none is about while a peer
/// is timed.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& body) {
  const std::size_t stride = std::clamp(std::thread::hardware_concurrency(), 1U, 32U);
  std::vector<std::jthread> threads;
  threads.reserve(stride);
  for (std::size_t first = 0; first < stride; ++first) {
    threads.emplace_back([&, first] {
      for (std::size_t i = first; i < count; i += stride) body(i);
    });
  }
}

/// In [-1, 1), and a function of its arguments alone.
double noise(std::uint64_t seed, std::uint64_t i, std::uint64_t j) {
  std::uint64_t bits = ((seed << 62) + (j << 31) + i + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
  return static_cast<double>(static_cast<std::int64_t>(bits ^ (bits >> 32))) * 0x1p-63;
}

template <class T> void randomise(matrix_view<T> a, std::uint64_t seed) {
  in_parallel(a.columns(), [=](std::size_t j) {
    for (std::size_t i = 0; i < a.rows(); ++i) a(i, j) = static_cast<T>(noise(seed, i, j));
  });
}

std::vector<double> random_vector(std::size_t size) {
  std::vector<double> x(size);
  randomise<double>({x.data(), size, 1}, 3);
  return x;
}

enum class part : std::uint8_t { all, lower, below, upper };

/// The rows of column `j` that are in `used`, of `count`.
std::pair<std::size_t, std::size_t> rows_in(part used, std::size_t j, std::size_t count) {
  if (used == part::upper) return {0, j + 1};
  return {used == part::all ? 0 : used == part::lower ? j : j + 1, count};
}

template <class T>
std::vector<double> times(matrix_view<const T> a, part used, const std::vector<double>& x) {
  constexpr std::size_t band = 1024;
  std::vector<double> y(a.rows());
  in_parallel((a.rows() + band - 1) / band, [&](std::size_t index) {
    const std::size_t top = index * band;
    const std::size_t bottom = std::min(top + band, a.rows());
    for (std::size_t j = 0; j < a.columns(); ++j) {
      const auto [first, last] = rows_in(used, j, a.rows());
      for (std::size_t i = std::max(top, first); i < std::min(bottom, last); ++i)
        y[i] += a(i, j) * x[j];
    }
  });
  return y;
}

std::vector<double> transposed_times(matrix_view<const double> a, part used,
                                     const std::vector<double>& x) {
  std::vector<double> y(a.columns());
  in_parallel(a.columns(), [&](std::size_t j) {
    double sum = 0;
    const auto [first, last] = rows_in(used, j, a.rows());
    for (std::size_t i = first; i < last; ++i) sum += a(i, j) * x[i];
    y[j] = sum;
  });
  return y;
}

/// Allows a few times the rounding error that sums of `terms` random products have.
template <class T>
void require_close(const std::vector<double>& found, const std::vector<double>& expected,
                   double terms) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    error = std::hypot(error, found[i] - expected[i]);
    size = std::hypot(size, expected[i]);
  }
  const double limit = 4 * std::sqrt(terms + 64.0) * std::numeric_limits<T>::epsilon();
  if (error <= limit * size) return;
  throw std::runtime_error(
      fmt::format("wrong result: the relative error is {:.2g}, over {:.2g}", error / size, limit));
}

} // namespace

template <class T>
product<T>::product(const settings& given, std::size_t m, std::size_t n, std::size_t k)
    : a(given.m.value_or(given.n.value_or(m)), given.k.value_or(given.n.value_or(k))),
      b(a.view().columns(), given.n.value_or(n)), c(a.view().rows(), b.view().columns()),
      probe_(random_vector(b.view().columns())) {
  randomise(a.view(), 1);
  randomise(b.view(), 2);
  reset();
  expected_ = times(a.const_view(), part::all, times(b.const_view(), part::all, probe_));
}

template <class T> std::string product<T>::size() const {
  return fmt::format("{} x {} x {}", c.rows(), c.columns(), a.columns());
}

template <class T> void product<T>::reset() const {
  in_parallel(c.view().columns(), [all = c.view()](std::size_t j) {
    std::fill_n(&all(0, j), all.rows(), std::numeric_limits<T>::quiet_NaN());
  });
}

template <class T> void product<T>::verify() const {
  require_close<T>(times(c.const_view(), part::all, probe_), expected_, a.columns() + b.columns());
}

template <class T> void product<T>::solve(runtime& rt, std::size_t tile) const {
  const la::matrix tiled_a(rt, a.const_view(), tile);
  const la::matrix tiled_b(rt, b.const_view(), tile);
  la::matrix tiled_c(rt, c.view(), tile);
  la::gemm(rt, la::op::none, la::op::none, 1, tiled_a, tiled_b, 0, tiled_c);
  tiled_c.release();
}

template class product<float>;
template class product<double>;

factorisation::factorisation(std::size_t n) : a(n, n), probe_(random_vector(n)) {
  randomise(a.view(), 1);
  reset();
  expected_ = times(a.const_view(), part::lower, probe_);
  const std::vector<double> mirrored = transposed_times(a.view(), part::lower, probe_);
  for (std::size_t i = 0; i < n; ++i) expected_[i] += mirrored[i] - (a.view()(i, i) * probe_[i]);
}

// The eigenvalues of the random part lie within about 1.2 sqrt(n) of zero.
void factorisation::reset() const {
  in_parallel(a.view().columns(), [all = a.view()](std::size_t j) {
    all(j, j) = 2 * std::sqrt(all.rows());
    for (std::size_t i = j + 1; i < all.rows(); ++i) all(i, j) = noise(1, i, j);
  });
}

void factorisation::verify() const {
  require_close<double>(
      times(a.const_view(), part::lower, transposed_times(a.view(), part::lower, probe_)),
      expected_, a.rows());
}

void factorisation::solve(runtime& rt, std::size_t tile) const {
  la::matrix tiled(rt, a.view(), tile);
  la::potrf(rt, la::triangle::lower, tiled);
  tiled.release();
}

elimination::elimination(std::size_t n) : a(n, n), pivots(n, 1), probe_(random_vector(n)) {
  reset();
  expected_ = times(a.const_view(), part::all, probe_);
}

void elimination::reset() const { randomise(a.view(), 1); }

// The elements of U, and so their errors, grow about as the root of the order.
void elimination::verify() const {
  const std::vector<double> y = times(a.const_view(), part::upper, probe_);
  std::vector<double> found = times(a.const_view(), part::below, y);
  for (std::size_t i = 0; i < y.size(); ++i) found[i] += y[i];
  for (std::size_t i = y.size(); i-- > 0;) std::swap(found[i], found.at(pivots.data()[i] - 1));
  require_close<double>(found, expected_, 1.0 * a.rows() * a.rows());
}

void elimination::solve(runtime& rt, std::size_t tile) const {
  la::matrix tiled(rt, a.view(), tile);
  la::pivots found;
  la::getrf(rt, tiled, found);
  tiled.release();
  std::ranges::transform(found.rows(rt), pivots.data(),
                         [](std::size_t row) { return static_cast<int>(row) + 1; });
}

orthogonalisation::orthogonalisation(std::size_t n) : a(n, n), probe_(random_vector(n)) {
  reset();
  expected_ = transposed_times(a.view(), part::all, times(a.const_view(), part::all, probe_));
}

void orthogonalisation::reset() const { randomise(a.view(), 1); }

void orthogonalisation::verify() const {
  require_close<double>(
      transposed_times(a.view(), part::upper, times(a.const_view(), part::upper, probe_)),
      expected_, a.rows());
}

void orthogonalisation::solve(runtime& rt, std::size_t tile) const {
  la::matrix tiled(rt, a.view(), tile);
  la::reflectors<double> q;
  la::geqrf(rt, tiled, q);
  tiled.release();
}

decomposition::decomposition(std::size_t n, bool is_symmetric, bool with_vectors)
    : symmetric(is_symmetric), vectors(with_vectors), a(n, n), values(n, 1),
      u(n, vectors && !symmetric ? n : 0), vh(n, u.view().columns()), probe_(random_vector(n)) {
  reset();
  expected_ = times(a.const_view(), part::all, probe_);
  for (const double each : a.span()) squares_ += static_cast<long double>(each) * each;
}

double decomposition::flops() const {
  const double cubes = symmetric ? (vectors ? 14.0 : 4.0) / 3 : vectors ? 8 : 8.0 / 3;
  return cubes * a.rows() * a.rows() * a.rows();
}

void decomposition::reset() const {
  for (const host_matrix<double>* const each : {&values, &u, &vh}) randomise(each->view(), 2);
  in_parallel(a.view().columns(), [this](std::size_t j) {
    for (std::size_t i = 0; i < a.view().rows(); ++i)
      a.view()(i, j) = symmetric && i < j ? noise(1, j, i) : noise(1, i, j);
  });
}

void decomposition::verify() const {
  long double squares = 0;
  for (const double each : values.span()) squares += each * each;
  require_close<double>({static_cast<double>(squares / squares_)}, {1}, a.rows());
  if (!vectors) return;
  std::vector<double> y = symmetric ? transposed_times(a.view(), part::all, probe_)
                                    : times(vh.const_view(), part::all, probe_);
  std::ranges::transform(y, values.span(), y.begin(), std::multiplies{});
  require_close<double>(times((symmetric ? a : u).const_view(), part::all, y), expected_, a.rows());
}

void decomposition::solve(runtime& rt, std::size_t tile) const {
  la::matrix tiled(rt, a.view(), tile);
  la::matrix found(rt, values.view(), tile);
  la::matrix left(rt, u.view(), tile);
  la::matrix right(rt, vh.view(), tile);
  if (!symmetric) {
    la::gesvd(rt, tiled, found, vectors ? &left : nullptr, vectors ? &right : nullptr);
  } else {
    vectors ? la::heev(rt, la::triangle::lower, tiled, found, tiled)
            : la::heev(rt, la::triangle::lower, tiled, found);
  }
  found.release();
}

std::vector<contender> with_each_tile(const std::vector<std::size_t>& tiles,
                                      const std::function<double(std::size_t)>& measure) {
  std::vector<contender> all{{"Quiesce", [=] { return measure(la::automatic_tile); }}};
  for (const std::size_t tile : tiles) {
    all.push_back({fmt::format("Quiesce, tile {}", tile), [=] { return measure(tile); }});
  }
  return all;
}

void compare_rates(const std::string& title, const std::vector<contender>& contenders,
                   std::size_t ours, int rounds) {
  const std::vector<double> medians = compare(title, "GFLOP/s", contenders, rounds);
  for (std::size_t i = 1; i < ours; ++i) {
    fmt::print("  {} over {}: ratio {:.3f}\n", contenders[i].name, contenders[ours].name,
               medians[i] / medians[ours]);
  }
}

} // namespace quiesce::bench
