// Steady heat in a plate with one hot edge, by Jacobi sweeps over the ranks: mpiexec -n 4 heat
// [CHECKPOINT]
//
// Each rank owns strips of columns. A sweep reads one column of each neighbour, and only those
// travel.
#include <quiesce/mpi.hpp>

#include <cmath>
#include <cstdio>
#include <fstream>

namespace qs = quiesce;
using strip = qs::data<double, 2>;
using input = qs::matrix_view<const double>;

constexpr std::size_t rows = 96;
constexpr std::size_t width = 4;
constexpr std::size_t strips = 8;
constexpr double tolerance = 1e-4;

/// Returns the largest change. The top and bottom edges are at 0.
double sweep(input left, input in, input right, qs::matrix_view<double> out) {
  double change = 0;
  for (std::size_t j = 0; j < in.columns(); ++j) {
    for (std::size_t i = 0; i < rows; ++i) {
      out(i, j) = ((j > 0 ? in(i, j - 1) : left(i, 0)) +
                   (j + 1 < in.columns() ? in(i, j + 1) : right(i, 0)) +
                   (i > 0 ? in(i - 1, j) : 0) + (i + 1 < rows ? in(i + 1, j) : 0)) /
                  4;
      change = std::max(change, std::abs(out(i, j) - in(i, j)));
    }
  }
  return change;
}

strip make_strip(qs::runtime& rt, std::size_t index, std::size_t columns, double value) {
  const auto rank = static_cast<int>(index * static_cast<std::size_t>(rt.ranks()) / strips);
  strip made = rt.make<double>(rows, columns, qs::owner(rank));
  rt.task(qs::write(made)).run([value](qs::matrix_view<double> x) {
    std::fill_n(x.data(), rows * x.columns(), value);
  });
  return made;
}

std::vector<double> solve_alone(int sweeps) {
  const std::vector<double> hot(rows, 1.0);
  const std::vector<double> cold(rows, 0.0);
  std::vector<double> now(rows * width * strips);
  for (std::vector<double> next = now; sweeps-- > 0; now.swap(next)) {
    sweep({hot.data(), rows, 1}, {now.data(), rows, width * strips}, {cold.data(), rows, 1},
          {next.data(), rows, width * strips});
  }
  return now;
}

int main(int count, char** arguments) {
  qs::runtime rt{{.cluster = qs::mpi::world()}};
  const strip hot = make_strip(rt, 0, 1, 1.0);
  const strip cold = make_strip(rt, strips - 1, 1, 0.0);
  std::vector<strip> now;
  std::vector<strip> next;
  for (std::size_t s = 0; s < strips; ++s) {
    now.push_back(make_strip(rt, s, width, 0.0));
    next.push_back(make_strip(rt, s, width, 0.0));
  }

  int sweeps = 0;
  for (bool converged = false; !converged;) {
    const auto change = rt.make<double>(1, qs::owner(0));
    for (int left = 50; left > 0; --left, ++sweeps, now.swap(next)) {
      for (std::size_t s = 0; s < strips; ++s) {
        const auto task = [&](const auto&... more) {
          return rt.task(qs::read(s > 0 ? now[s - 1].part(0, width - 1, rows, 1) : hot),
                         qs::read(now[s]),
                         qs::read(s + 1 < strips ? now[s + 1].part(0, 0, rows, 1) : cold),
                         qs::write(next[s]), more...);
        };
        if (left > 1) {
          task().name("sweep").run(sweep);
        } else {
          task(qs::reduce(change, qs::maximum))
              .name("sweep")
              .run([](input a, input b, input c, auto out, std::span<double> most) {
                most[0] = std::max(most[0], sweep(a, b, c, out));
              });
        }
      }
    }
    converged = rt.acquire(qs::read(change))[0] < tolerance; // Every rank gets the same answer.
  }

  std::vector<double> plate;
  for (const strip& each : now) {
    if (const auto view = rt.acquire(qs::read(each), qs::rank(0)))
      plate.insert(plate.end(), view->data(), view->data() + (rows * width));
  }
  if (rt.rank() != 0) return 0;
  if (count > 1) {
    std::ofstream checkpoint(arguments[1], std::ios::binary);
    checkpoint.write(reinterpret_cast<const char*>(plate.data()),
                     std::ssize(std::as_bytes(std::span(plate))));
    if (!checkpoint.flush()) return std::perror(arguments[1]), 1;
  }
  const bool right = plate == solve_alone(sweeps);
  std::printf("%d sweeps on %d ranks %s a sequential run\n", sweeps, rt.ranks(),
              right ? "match" : "DO NOT match");
  return right ? 0 : 1;
}
