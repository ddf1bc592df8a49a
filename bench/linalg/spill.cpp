// The rows for data beyond memory: a routine with room for a quarter of its operands, beside the
// same with all of them in memory. The spill file bypasses the page cache.
#include "compare.hpp"
#include "rows.hpp"

#include <quiesce/linalg.hpp>

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <stdexcept>

namespace quiesce::bench {
namespace {

using linalg::matrix;

/// Symmetric, and between -1 and 1.
double entry(std::size_t i, std::size_t j) {
  const std::uint64_t mixed = (((i + 1) * (j + 1)) + (7 * (i + j))) * 0x9e3779b97f4a7c15U;
  return (static_cast<double>(mixed >> 11) * 0x1p-52) - 1;
}

/// The first `count` elements of row `i`.
std::vector<double> row_of(runtime& rt, const matrix<double>& a, std::size_t i, std::size_t count) {
  std::vector<double> row;
  for (std::size_t j = 0; row.size() < count; ++j) {
    const auto tile = rt.acquire(read(a.tile(i / a.tile_height(), j)));
    for (std::size_t k = 0; k < tile.columns() && row.size() < count; ++k)
      row.push_back(tile(i % a.tile_height(), k));
  }
  return row;
}

void check(double found, double expected, std::size_t n) {
  if (!(std::abs(found - expected) <= 1e-12 * static_cast<double>(n)))
    throw std::runtime_error("the result is wrong");
}

/// Each of these makes its operands, and returns the seconds that the routine took.
double multiply(runtime& rt, std::size_t n, std::size_t tile) {
  matrix<double> a(rt, n, n, tile);
  matrix<double> b(rt, n, n, tile);
  matrix<double> c(rt, n, n, tile);
  linalg::generate(rt, entry, a);
  linalg::generate(rt, entry, b);
  rt.wait();
  const double seconds = seconds_of([&] {
    linalg::gemm(rt, linalg::op::none, linalg::op::none, 1, a, b, 0, c);
    rt.wait();
  });
  for (std::size_t i = 0; i < n; i += c.tile_height()) {
    const std::vector<double> row = row_of(rt, c, i, n);
    for (std::size_t j = 1 % n; j < n; j += c.tile_width()) {
      double sum = 0;
      for (std::size_t k = 0; k < n; ++k) sum += entry(i, k) * entry(k, j);
      check(row[j], sum, n);
    }
  }
  return seconds;
}

/// Only the lower triangle has storage.
double factorise(runtime& rt, std::size_t n, std::size_t tile) {
  const auto dominant = [n](std::size_t i, std::size_t j) {
    return entry(i, j) + (i == j ? static_cast<double>(n) : 0);
  };
  matrix<double> a(rt, n, n, tile);
  const std::size_t side = a.tile_height();
  for (std::size_t j = 0; j < a.tiles_across(); ++j) {
    for (std::size_t i = j; i < a.tiles_down(); ++i) {
      rt.task(write(a.tile(i, j))).run([=](matrix_view<double> part) {
        for (std::size_t y = 0; y < part.columns(); ++y) {
          for (std::size_t x = 0; x < part.rows(); ++x)
            part(x, y) = dominant((i * side) + x, (j * side) + y);
        }
      });
    }
  }
  rt.wait();
  const double seconds = seconds_of([&] { linalg::potrf(rt, linalg::triangle::lower, a).wait(); });
  const std::vector<double> last = row_of(rt, a, n - 1, n);
  for (std::size_t i = 0; i < n; i += side) {
    const std::vector<double> row = row_of(rt, a, i, i + 1);
    check(std::inner_product(row.begin(), row.end(), last.begin(), 0.0), dominant(n - 1, i), n);
  }
  return seconds;
}

void beside_memory(const char* routine, double (*work)(runtime&, std::size_t, std::size_t),
                   std::size_t n, std::size_t operand_bytes, double flops, const settings& given) {
  device_usage disk;
  const auto with = [&](std::optional<std::size_t> cap) {
    return [&, cap] {
      runtime rt({.threads = given.threads,
                  .devices = "cpu",
                  .host_memory = cap,
                  .spill = cap ? given.spill : ""});
      const std::size_t tile = given.tiles.empty() ? linalg::automatic_tile : given.tiles.front();
      const double seconds = work(rt, n, tile);
      if (cap) disk = rt.usage(rt.cpu());
      return flops / seconds / 1e9;
    };
  };
  compare(
      fmt::format("{} {} with {} of {} MiB", routine, n, operand_bytes >> 22, operand_bytes >> 20),
      "GFLOP/s", {{"spilled", with(operand_bytes / 4)}, {"in memory", with({})}},
      given.rounds.value_or(3));
  fmt::print("  with its set-up and check, it read {} MiB, wrote {} MiB and held {} MiB\n",
             disk.bytes_in >> 20, disk.bytes_out >> 20, disk.peak_memory >> 20);
}

} // namespace

void spill_dgemm(const settings& given) {
  const std::size_t n = given.n.value_or(8192);
  beside_memory("dgemm", multiply, n, 3 * n * n * sizeof(double), 2 * std::pow(n, 3), given);
}

void spill_dpotrf(const settings& given) {
  const std::size_t n = given.n.value_or(16384);
  beside_memory("dpotrf", factorise, n, n * n * sizeof(double) / 2, std::pow(n, 3) / 3, given);
}

} // namespace quiesce::bench
