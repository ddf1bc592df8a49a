#include "steps.hpp"

#include "compare.hpp"

#include <quiesce/mpi.hpp>

#include <fmt/format.h>

#include <cmath>

namespace quiesce::bench {
namespace {

/// The slower rank's microseconds for each call of `step`.
template <class Step> double microseconds_each(int steps, Step step) {
  MPI_Barrier(MPI_COMM_WORLD);
  double seconds = seconds_of([&] {
    for (int i = 0; i < steps; ++i) step();
  });
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds * 1e6 / steps;
}

/// Sweeps a strip of `width` columns between two others, and returns the sum of the squared
/// changes. Both contenders run this one function.
[[gnu::noinline]] double sweep(std::size_t rows, std::size_t width, const double* left,
                               const double* in, const double* right, double* out) {
  double change = 0;
  for (std::size_t j = 0; j < width; ++j) {
    const double* const own = in + (j * rows);
    const double* const before = j > 0 ? own - rows : left;
    const double* const after = j + 1 < width ? own + rows : right;
    double* const next = out + (j * rows);
    next[0] = next[rows - 1] = 0;
#pragma omp simd reduction(+ : change)
    for (std::size_t i = 1; i < rows - 1; ++i) {
      next[i] = (before[i] + after[i] + own[i - 1] + own[i + 1]) / 4;
      change += (next[i] - own[i]) * (next[i] - own[i]);
    }
  }
  return change;
}

struct stencil_run {
  double microseconds;
  double last_change;
};

stencil_run stencil_on_mpi(std::size_t n, int steps) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const std::size_t width = n / 2;
  const std::vector<double> edge(n, 0.0);
  std::vector<double> halo(n);
  std::vector<double> now(n * width, 1.0);
  std::vector<double> next = now;
  double change = 0;
  const double time = microseconds_each(steps, [&] {
    MPI_Sendrecv(&now[rank == 0 ? n * (width - 1) : 0], static_cast<int>(n), MPI_DOUBLE, 1 - rank,
                 0, halo.data(), static_cast<int>(n), MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    change = sweep(n, width, (rank == 0 ? edge : halo).data(), now.data(),
                   (rank == 0 ? halo : edge).data(), next.data());
    MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    now.swap(next);
  });
  return {time, change};
}

stencil_run stencil_on_quiesce(const options& settings, std::size_t n, int steps) {
  using strip = data<double, 2>;
  runtime rt{settings};
  const std::size_t width = n / 2;
  const std::vector<double> edge(n, 0.0);
  std::array<strip, 2> now;
  std::array<strip, 2> next;
  for (int r = 0; r < 2; ++r) {
    for (strip* const each : {&now[r], &next[r]}) {
      *each = rt.make<double>(n, width, owner(r));
      rt.task(write(*each)).run([=](matrix_view<double> x) {
        std::fill_n(x.data(), n * width, 1);
      });
    }
  }
  rt.wait();
  double change = 0;
  const double time = microseconds_each(steps, [&] {
    const data<double> total = rt.make<double>(1, owner(0));
    for (int r = 0; r < 2; ++r) {
      rt.task(read(now[1 - r].part(0, r == 0 ? 0 : width - 1, n, 1)), read(now[r]), write(next[r]),
              reduce(total))
          .run([=, edge = edge.data()](auto halo, auto in, auto out, std::span<double> sum) {
            sum[0] += sweep(n, width, r == 0 ? edge : halo.data(), in.data(),
                            r == 0 ? halo.data() : edge, out.data());
          });
    }
    change = rt.acquire(read(total))[0];
    now.swap(next);
  });
  return {time, change};
}

} // namespace

void compare_convergence_tests(const options& settings, int rounds) {
  constexpr int steps = 20000;
  const auto ours = [&] {
    runtime rt{settings};
    return microseconds_each(steps, [&rt] {
      const data<double> total = rt.make<double>(1, owner(0));
      for (int r = 0; r < rt.ranks(); ++r)
        rt.task(reduce(total)).on(rank(r)).run([](std::span<double> sum) { sum[0] += 1; });
      if (rt.acquire(read(total))[0] != rt.ranks()) throw std::runtime_error("the sum is wrong");
    });
  };
  const auto plain = [] {
    return microseconds_each(steps, [] {
      double total = 1;
      MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    });
  };
  compare("a step with a convergence test", "us", {{"Quiesce", ours}, {"MPI_Allreduce", plain}},
          rounds);
}

void compare_stencils(const options& settings, int rounds) {
  for (const auto& [n, steps] :
       {std::pair<std::size_t, int>{128, 10000}, {512, 2000}, {2048, 100}}) {
    double our_change = 0;
    const auto ours = [&, n = n, steps = steps] {
      const stencil_run run = stencil_on_quiesce(settings, n, steps);
      our_change = run.last_change;
      return run.microseconds;
    };
    const auto plain = [&, n = n, steps = steps] {
      const stencil_run run = stencil_on_mpi(n, steps);
      if (run.last_change != our_change) throw std::runtime_error("the stencils' results differ");
      return run.microseconds;
    };
    compare(fmt::format("a step of a stencil on {0} x {0}", n), "us",
            {{"Quiesce", ours}, {"plain MPI", plain}}, rounds);
  }
}

void compare_starts(const options& settings, int rounds) {
  constexpr int starts = 100;
  const auto duplicate = [] {
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_free(&copy);
  };
  compare(
      "making and ending a runtime", "us",
      {{"Quiesce", [&] { return microseconds_each(starts, [&] { const runtime rt{settings}; }); }},
       {"MPI_Comm_dup and free", [&] { return microseconds_each(starts, duplicate); }}},
      rounds);
}

} // namespace quiesce::bench
