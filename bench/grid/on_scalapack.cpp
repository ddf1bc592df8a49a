// One checked run of a ScaLAPACK routine under mpiexec, which prints its GFLOP/s:
//   grid_on_scalapack dgemm|dpotrf|dgetrf|dgeqrf N GRID_ROWS BLOCK PANEL
// Without arguments it only shows that it can start.
#include "compare.hpp"

#include <mpi.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <string_view>

namespace {
int panel = 0;
}

// NOLINTBEGIN(readability-identifier-naming): ScaLAPACK installs no header
extern "C" {
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int columns);
void Cblacs_gridinfo(int context, int* rows, int* columns, int* row, int* column);
int numroc_(const int* n, const int* block, const int* place, const int* first, const int* places);
void pdgemm_(const char* op_a, const char* op_b, const int* m, const int* n, const int* k,
             const double* alpha, const double* a, const int* ia, const int* ja,
             const int* layout_a, const double* b, const int* ib, const int* jb,
             const int* layout_b, const double* beta, double* c, const int* ic, const int* jc,
             const int* layout_c);
void pdpotrf_(const char* part, const int* n, double* a, const int* ia, const int* ja,
              const int* layout, int* info, std::size_t part_length);
void pdgetrf_(const int* m, const int* n, double* a, const int* ia, const int* ja,
              const int* layout, int* pivots, int* info);
void pdgetrs_(const char* op, const int* n, const int* sides, const double* a, const int* ia,
              const int* ja, const int* layout_a, const int* pivots, double* b, const int* ib,
              const int* jb, const int* layout_b, int* info, std::size_t op_length);
void pdgeqrf_(const int* m, const int* n, double* a, const int* ia, const int* ja,
              const int* layout, double* tau, double* work, const int* work_size, int* info);

/// The width of the PBLAS's panels. The library's own is 32, which costs pdgemm a third of its
/// speed.
[[gnu::visibility("default")]] int pilaenv_(const int* /*context*/, const char* /*precision*/) {
  return panel;
}
}
// NOLINTEND(readability-identifier-naming)

namespace {

constexpr int zero = 0;
constexpr int one = 1;

/// This rank's share of a square matrix. Its indices in the whole count from 1.
struct share {
  share(int context, int n, int block) {
    int grid_rows = 0;
    int grid_columns = 0;
    int row = 0;
    int column = 0;
    Cblacs_gridinfo(context, &grid_rows, &grid_columns, &row, &column);
    const auto list = [&](std::vector<double>& indices, int place, int places) {
      const int count = numroc_(&n, &block, &place, &zero, &places);
      for (int i = 0; i < count; ++i) {
        const int index = (((i / block * places) + place) * block) + (i % block);
        indices.push_back(index + 1);
      }
    };
    list(rows, row, grid_rows);
    list(columns, column, grid_columns);
    layout = {1, context, n, n, block, block, 0, 0, std::max(1, static_cast<int>(rows.size()))};
  }

  template <class Element> std::vector<double> generate(Element element) const {
    std::vector<double> values;
    values.reserve(rows.size() * columns.size());
    for (const double j : columns) {
      for (const double i : rows) values.push_back(element(i, j));
    }
    return values;
  }
  /// Looks at a few hundred elements.
  template <class Element> bool holds(const std::vector<double>& values, Element expected) const {
    for (std::size_t at = 0; at < values.size(); at += (values.size() / 509) + 1) {
      const double wanted = expected(rows[at % rows.size()], columns[at / rows.size()]);
      if (!(std::abs(values[at] - wanted) <= 1e-6 * wanted)) return false;
    }
    return true;
  }

  std::vector<double> rows;
  std::vector<double> columns;
  std::array<int, 9> layout{};
};

/// Lehmer's matrix is positive definite, and its factor is known.
double lehmer(double i, double j) { return std::min(i, j) / std::max(i, j); }

template <class Work> double seconds_on_all(const Work& work) {
  MPI_Barrier(MPI_COMM_WORLD);
  return quiesce::bench::seconds_of([&] {
    work();
    MPI_Barrier(MPI_COMM_WORLD);
  });
}

/// These return GFLOP/s, or 0 if the result is wrong.
double multiply(const share& own, int n) {
  const std::vector<double> a = own.generate(lehmer);
  const std::vector<double> b = own.generate(lehmer);
  std::vector<double> c = own.generate(lehmer);
  const double unit = 1;
  const int* const layout = own.layout.data();
  const double seconds = seconds_on_all([&] {
    pdgemm_("N", "N", &n, &n, &n, &unit, a.data(), &one, &one, layout, b.data(), &one, &one, layout,
            &unit, c.data(), &one, &one, layout);
  });
  const bool right = own.holds(c, [n](double i, double j) {
    double sum = lehmer(i, j);
    for (int k = 1; k <= n; ++k) sum += lehmer(i, k) * lehmer(k, j);
    return sum;
  });
  return right ? 2e-9 * n * n * n / seconds : 0;
}

double factorise(const share& own, int n) {
  std::vector<double> a = own.generate(lehmer);
  int info = 0;
  const double seconds =
      seconds_on_all([&] { pdpotrf_("L", &n, a.data(), &one, &one, own.layout.data(), &info, 1); });
  const bool right = own.holds(
      a, [](double i, double j) { return i < j ? lehmer(i, j) : std::sqrt((2 * j) - 1) / i; });
  return right && info == 0 ? 1e-9 * n * n * n / 3 / seconds : 0;
}

/// In [1, 2), with no structure that would spare the pivoting.
double noise(double i, double j) {
  auto bits =
      ((static_cast<std::uint64_t>(j) << 32) + static_cast<std::uint64_t>(i)) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
  return 1 + (static_cast<double>(bits ^ (bits >> 32)) * 0x1p-64);
}

/// The factors have to solve for a vector of ones.
double eliminate(const share& own, int n) {
  std::vector<double> a = own.generate(noise);
  std::vector<int> pivots(n + own.layout[4]);
  const int* const layout = own.layout.data();
  int info = 0;
  const double seconds =
      seconds_on_all([&] { pdgetrf_(&n, &n, a.data(), &one, &one, layout, pivots.data(), &info); });
  std::vector<double> x(own.rows.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (int j = 1; j <= n; ++j) x[i] += noise(own.rows[i], j);
  }
  pdgetrs_("N", &n, &one, a.data(), &one, &one, layout, pivots.data(), x.data(), &one, &one, layout,
           &info, 1);
  const bool has_x = !own.columns.empty() && own.columns[0] == 1;
  const bool right =
      !has_x || std::ranges::all_of(x, [](double v) { return std::abs(v - 1) < 1e-4; });
  return right && info == 0 ? 2e-9 * n * n * n / 3 / seconds : 0;
}

/// R has to have the sum of squares of A.
double orthogonalise(const share& own, int n) {
  std::vector<double> a = own.generate(noise);
  const auto squares = [&](bool upper) {
    double sum = 0;
    for (std::size_t at = 0; at < a.size(); ++at) {
      if (!upper || own.rows[at % own.rows.size()] <= own.columns[at / own.rows.size()])
        sum += a[at] * a[at];
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
  };
  const double before = squares(false);
  const int work_size = own.layout[4] * (own.layout[4] + (2 * n));
  std::vector<double> work(work_size);
  std::vector<double> tau(n);
  int info = 0;
  const double seconds = seconds_on_all([&] {
    pdgeqrf_(&n, &n, a.data(), &one, &one, own.layout.data(), tau.data(), work.data(), &work_size,
             &info);
  });
  const bool right = std::abs(squares(true) - before) < 1e-10 * before;
  return right && info == 0 ? 4e-9 * n * n * n / 3 / seconds : 0;
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 6) return argc == 1 ? 0 : 2;
  const std::map<std::string_view, double (*)(const share&, int)> routines{
      {"dgemm", multiply}, {"dpotrf", factorise}, {"dgetrf", eliminate}, {"dgeqrf", orthogonalise}};
  const auto run = routines.at(argv[1]);
  const int n = std::stoi(argv[2]);
  const int grid_rows = std::stoi(argv[3]);
  const int block = std::stoi(argv[4]);
  panel = std::stoi(argv[5]);

  MPI_Init(nullptr, nullptr);
  int rank = 0;
  int ranks = 0;
  int context = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Cblacs_get(-1, 0, &context);
  Cblacs_gridinit(&context, "Row", grid_rows, ranks / grid_rows);
  run(share(context, 512, block), 512); // To warm up, as `quiesce bench` does.
  const double rate = run(share(context, n, block), n);
  if (rank == 0) std::printf("%f\n", rate);
  if (rate == 0) std::fprintf(stderr, "ScaLAPACK's result is wrong on rank %d\n", rank);
  MPI_Finalize();
  return rate > 0 ? 0 : 1;
}
