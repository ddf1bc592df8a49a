// Calls on arrays as ScaLAPACK's users have them, beside stock ScaLAPACK in the same job. Our time
// includes borrowing the arrays and giving them back. In the row `unchanged`, our calls are
// ScaLAPACK's own, as they are under `quiesce run`.
#include "base/loader/shared_library.hpp"
#include "compare.hpp"

#include <quiesce/linalg.hpp>
#include <quiesce/mpi.hpp>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <cmath>
#include <random>

namespace {
constexpr int stock_panel = 32;
int panel = stock_panel;
} // namespace

// NOLINTBEGIN(readability-identifier-naming): ScaLAPACK installs no header
using in = const int*;
using text = const char*;
using real = const double*;
extern "C" {
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, text order, int rows, int columns);
void pdgemm_(text, text, in m, in n, in k, real alpha, real a, in, in, in, real b, in, in, in,
             real beta, double* c, in, in, in);
void pdgemv_(text, in m, in n, real alpha, real a, in, in, in, real x, in, in, in, in step,
             real beta, double* y, in, in, in, in step_y);
void pdtrsv_(text, text, text, in n, real a, in, in, in, double* x, in, in, in, in step);
void pdsyrk_(text, text, in n, in k, real alpha, real a, in, in, in, real beta, double* c, in, in,
             in);
void pdpotrf_(text, in n, double* a, in, in, in, int* info, std::size_t);
void pdgetrf_(in m, in n, double* a, in, in, in, int* ipiv, int* info);
void pdsyevd_(text, text, in n, double* a, in, in, in, double* w, double* z, in, in, in,
              double* work, in, int* integers, in, int* info, std::size_t, std::size_t);
/// The width of the PBLAS's panels. It takes the place of the library's.
[[gnu::visibility("default")]] int pilaenv_(in /*context*/, text /*precision*/) { return panel; }
// ELPA's header is not C++.
int elpa_init(int version);
void* elpa_allocate(int* error);
void elpa_deallocate(void* solver, int* error);
void elpa_set_integer(void* solver, text name, int value, int* error);
int elpa_setup(void* solver);
void elpa_eigenvectors_a_h_a_d(void* solver, double* a, double* w, double* z, int* error);
}
// NOLINTEND(readability-identifier-naming)

namespace quiesce::bench {
namespace {

namespace la = linalg;

constexpr int one = 1;
constexpr double unit = 1;

struct job {
  job(runtime& owner, int rows, int block_side) : rt(owner), ranks(owner, rows), block(block_side) {
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, "Row", ranks.rows(), ranks.columns());
  }

  runtime& rt;
  la::grid ranks;
  int block;
  int context = 0;
};

/// This rank's share of an array whose elements are random, but for `on_diagonal`.
struct array {
  array(const job& in, int m, int n, double on_diagonal = 0)
      : on(in), m(m), n(n), rows(in.ranks.local_rows(m, in.block)),
        columns(in.ranks.local_columns(n, in.block)),
        layout{1, in.context, m, n, in.block, in.block, 0, 0, std::max(1, static_cast<int>(rows))} {
    std::mt19937_64 random(in.rt.rank() + (1000 * static_cast<std::size_t>(m + n)));
    for (std::size_t j = 0; j < columns; ++j) {
      for (std::size_t i = 0; i < rows; ++i) {
        const bool is_diagonal =
            in.ranks.global_row(i, in.block) == in.ranks.global_column(j, in.block);
        start.push_back(std::generate_canonical<double, 53>(random) - 0.5 +
                        (is_diagonal ? on_diagonal : 0));
      }
    }
    values = start;
  }
  la::matrix<double> lend() {
    return {on.rt,
            on.ranks,
            static_cast<std::size_t>(m),
            static_cast<std::size_t>(n),
            matrix_view(values.data(), rows, columns, static_cast<std::size_t>(layout[8])),
            static_cast<std::size_t>(on.block)};
  }

  const job& on;
  int m, n;
  std::size_t rows, columns;
  std::array<int, 9> layout;
  std::vector<double> start;
  std::vector<double> values;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define WHOLE(x) x.values.data(), &one, &one, x.layout.data()

using call = std::function<void()>;

using peer = std::pair<std::string, call>;

/// All change `result`, in the same way. `prepare` is not timed.
void time_all(const std::string& what, array& result, int rounds, const call& prepare,
              const call& ours, const std::vector<peer>& peers) {
  const job& on = result.on;
  std::vector<double> our_values;
  const auto milliseconds = [&](const call& work) {
    result.values = result.start;
    prepare();
    MPI_Barrier(MPI_COMM_WORLD);
    return 1e3 * seconds_of([&] {
             work();
             MPI_Barrier(MPI_COMM_WORLD);
           });
  };
  const auto on_quiesce = [&] {
    const double time = milliseconds([&] {
      ours();
      on.rt.wait();
    });
    our_values = result.values;
    return time;
  };
  const auto on_peer = [&](const call& theirs) {
    const double time = milliseconds(theirs);
    const auto is_near = [](double x, double y) {
      return std::abs(x - y) < 1e-6 * (1 + std::abs(y));
    };
    if (!std::ranges::equal(our_values, result.values, is_near))
      throw std::runtime_error("the results of " + what + " differ");
    return time;
  };
  std::vector<contender> all{{"Quiesce", on_quiesce}};
  for (const auto& [name, theirs] : peers) all.push_back({name, std::bind_front(on_peer, theirs)});
  compare(fmt::format("{}, in blocks of {} on {} x {} ranks", what, on.block, on.ranks.rows(),
                      on.ranks.columns()),
          "ms", all, rounds);
}

/// The same, and `ours` is given the result on loan.
void race(const std::string& what, array& result, int rounds,
          const std::function<void(la::matrix<double>&)>& ours, const call& theirs) {
  const auto on_loan = [&] {
    la::matrix<double> lent = result.lend();
    ours(lent);
  };
  time_all(what, result, rounds, [] {}, on_loan, {{"ScaLAPACK", theirs}});
}

void compare_square(const job& on, int n, int rounds) {
  array a(on, n, n);
  array b(on, n, n);
  array c(on, n, n, n);
  std::vector<int> ipiv(a.rows + on.block);
  int info = 0;
  race(
      fmt::format("dgemm {}", n), c, rounds,
      [&](auto& result) {
        la::gemm(on.rt, la::op::none, la::op::none, 1, a.lend(), b.lend(), 1, result);
      },
      [&] { pdgemm_("N", "N", &n, &n, &n, &unit, WHOLE(a), WHOLE(b), &unit, WHOLE(c)); });
  race(
      fmt::format("dpotrf {}", n), c, rounds,
      [&](auto& result) { la::potrf(on.rt, la::triangle::lower, result); },
      [&] { pdpotrf_("L", &n, WHOLE(c), &info, 1); });
  la::pivots pivots;
  race(
      fmt::format("dgetrf {}", n), a, rounds,
      [&](auto& result) { la::getrf(on.rt, result, pivots); },
      [&] { pdgetrf_(&n, &n, WHOLE(a), ipiv.data(), &info); });
}

/// The matrix stays on loan, as in an iterative solver.
void compare_vectors(const job& on, int n, int rounds) {
  array a(on, n, n, n);
  array x(on, n, 1);
  array y(on, n, 1);
  array same = a;
  const la::matrix<double> lent = same.lend();
  race(
      fmt::format("A x {}", n), y, rounds,
      [&](auto& result) {
        la::gemm(on.rt, la::op::none, la::op::none, 1, lent, x.lend(), 1, result);
      },
      [&] { pdgemv_("N", &n, &n, &unit, WHOLE(a), WHOLE(x), &one, &unit, WHOLE(y), &one); });
  race(
      fmt::format("a triangular solve {} with one side", n), y, rounds,
      [&](auto& result) {
        la::trsm(on.rt, la::side::left, la::triangle::lower, la::op::none, la::diagonal::non_unit,
                 1, lent, result);
      },
      [&] { pdtrsv_("L", "N", "N", &n, WHOLE(a), WHOLE(y), &one); });
}

void compare_gram(const job& on, int rounds) {
  constexpr int m = 200000;
  constexpr int n = 64;
  array a(on, m, n);
  array c(on, n, n);
  race(
      fmt::format("A^T A {} x {}", m, n), c, rounds,
      [&](auto& result) {
        la::syrk(on.rt, la::triangle::lower, la::op::transpose, 1, a.lend(), 1, result);
      },
      [&] { pdsyrk_("L", "T", &n, &m, &unit, WHOLE(a), &unit, WHOLE(c)); });
}

#ifdef QUIESCE_BENCH_ELPA
void on_elpa(int stages, array& a, array& w, array& z) {
  constexpr int interface_version = 20200417;
  const job& on = a.on;
  int error = elpa_init(interface_version);
  void* const solver = elpa_allocate(&error);
  const auto set = [&](text name, std::size_t value) {
    if (error == 0) elpa_set_integer(solver, name, static_cast<int>(value), &error);
  };
  set("na", a.n);
  set("nev", a.n);
  set("local_nrows", a.rows);
  set("local_ncols", a.columns);
  set("nblk", on.block);
  set("mpi_comm_parent", MPI_Comm_c2f(MPI_COMM_WORLD));
  set("process_row", on.ranks.row());
  set("process_col", on.ranks.column());
  if (error == 0) error = elpa_setup(solver);
  set("solver", stages);
  if (error == 0)
    elpa_eigenvectors_a_h_a_d(solver, a.values.data(), w.values.data(), z.values.data(), &error);
  if (error != 0) throw std::runtime_error(fmt::format("ELPA failed with error {}", error));
  elpa_deallocate(solver, &error);
}
#endif

/// Each rank gets all the values. Vectors are unique only up to their signs, so it is the values
/// that are compared.
struct eigenproblem {
  eigenproblem(const job& on, int n) : a(on, n, n), z(on, n, n), w(on, 1, 1) {
    {
      la::matrix<double> symmetric = a.lend();
      la::add(on.rt, la::op::transpose, 1, z.lend(), 1, symmetric);
    }
    on.rt.wait();
    a.start = a.values;
    w.values = w.start = std::vector<double>(n);
    call_with(pdsyevd_, -1);
    work.resize(2 * static_cast<std::size_t>(work[0]));
    integers.resize(integers[0]);
  }
  void solve_by(decltype(&pdsyevd_) routine) { call_with(routine, static_cast<int>(work.size())); }
  void call_with(decltype(&pdsyevd_) routine, int room) {
    const auto integer_room = static_cast<int>(integers.size());
    int info = 0;
    routine("V", "L", &a.n, WHOLE(a), w.values.data(), WHOLE(z), work.data(), &room,
            integers.data(), &integer_room, &info, 1, 1);
  }

  array a;
  array z;
  array w;
  std::vector<double> work{0};
  std::vector<int> integers{0};
};

void compare_eigen(const job& on, int n, int rounds) {
  eigenproblem problem(on, n);
  array& a = problem.a;
  array& z = problem.z;
  array& w = problem.w;
  const auto ours = [&] {
    la::matrix<double> values(on.rt, on.ranks.only(rank(0)), n, 1, n);
    la::matrix<double> vectors = z.lend();
    la::heev(on.rt, la::triangle::lower, a.lend(), values, vectors);
    std::copy_n(on.rt.acquire(read(values.tile(0, 0))).data(), n, w.values.begin());
  };
  std::vector<peer> peers{{"ScaLAPACK", [&] { problem.solve_by(pdsyevd_); }}};
#ifdef QUIESCE_BENCH_ELPA
  for (const int stages : {1, 2}) {
    peers.emplace_back(fmt::format("ELPA {}", stages), [&, stages] { on_elpa(stages, a, w, z); });
  }
#endif
  time_all(fmt::format("dsyevd {}", n), w, rounds, [&] { a.values = a.start; }, ours, peers);
}

void compare_unchanged(const job& on, int n, int rounds) {
  const detail::shared_library stand_in(QUIESCE_SCALAPACK_STAND_IN);
  const auto race_on = [&](
                           const char* name, auto* stock, array& result, const auto& run,
                           const call& prepare = [] {}) {
    auto* const ours = stand_in.find<std::remove_pointer_t<decltype(stock)>>(name);
    const auto tuned = [&] {
      panel = 256;
      run(stock);
      panel = stock_panel;
    };
    time_all(fmt::format("{} {}", name, n), result, rounds, prepare, [&] { run(ours); },
             {{"ScaLAPACK", [&] { run(stock); }}, {"ScaLAPACK, pilaenv 256", tuned}});
  };
  array a(on, n, n);
  array c(on, n, n, n);
  std::vector<int> ipiv(a.rows + on.block);
  int info = 0;
  race_on("pdgemm_", pdgemm_, c, [&](auto* routine) {
    routine("N", "N", &n, &n, &n, &unit, WHOLE(a), WHOLE(a), &unit, WHOLE(c));
  });
  race_on("pdpotrf_", pdpotrf_, c, [&](auto* routine) { routine("L", &n, WHOLE(c), &info, 1); });
  race_on("pdgetrf_", pdgetrf_, a,
          [&](auto* routine) { routine(&n, &n, WHOLE(a), ipiv.data(), &info); });
  eigenproblem problem(on, n);
  race_on(
      "pdsyevd_", pdsyevd_, problem.w, [&](auto* routine) { problem.solve_by(routine); },
      [&] { problem.a.values = problem.a.start; });
}

} // namespace
} // namespace quiesce::bench

int main(int count, char** arguments) {
  using namespace quiesce::bench;
  std::vector<std::string> rows{"small-blocks", "vectors", "gram", "eigen", "unchanged"};
  std::vector<int> blocks;
  std::optional<int> n;
  int rounds = 9;
  bool plain_init = false;
  CLI::App app("Quiesce beside stock ScaLAPACK, on its arrays. Start it with mpiexec.");
  app.add_option("rows", rows, "What to measure; default: all")
      ->check(CLI::IsMember(std::vector(rows)));
  app.add_option("-n", n, "The order of the matrices")->check(CLI::PositiveNumber);
  app.add_option("--blocks", blocks, "Block sizes")->delimiter(',')->check(CLI::PositiveNumber);
  app.add_option("-r,--rounds", rounds)->check(CLI::PositiveNumber);
  app.add_flag("--plain-init", plain_init, "Start MPI with MPI_Init, and so for one thread");
  CLI11_PARSE(app, count, arguments);
  if (plain_init) MPI_Init(nullptr, nullptr);
  quiesce::runtime rt{{.threads = 1, .devices = "cpu", .cluster = quiesce::mpi::world()}};
  if (rt.rank() != 0 && !std::freopen("/dev/null", "w", stdout)) return 1;
  for (const std::string& row : rows) {
    const std::vector usual{row == "vectors" || row == "gram" ? 256 : 32, 64};
    for (const int block : blocks.empty() ? usual : blocks) {
      const job on(rt, row == "gram" ? rt.ranks() : quiesce::linalg::automatic_rows, block);
      if (row == "small-blocks") compare_square(on, n.value_or(1536), rounds);
      if (row == "vectors") compare_vectors(on, n.value_or(4096), rounds);
      if (row == "gram") compare_gram(on, rounds);
      if (row == "eigen") compare_eigen(on, n.value_or(4096), rounds);
      if (row == "unchanged") compare_unchanged(on, n.value_or(4096), rounds);
    }
  }
  if (plain_init) MPI_Finalize();
}
