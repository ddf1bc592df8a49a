// What a dependency across ranks costs, passing over another rank's task, and the steps of
// iterative codes. It needs two ranks.
#include "compare.hpp"
#include "relay_race.hpp"
#include "steps.hpp"

#include <quiesce/mpi.hpp>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace quiesce::bench {
namespace {

int own_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

options one_core() { return {.threads = 1, .devices = "cpu", .cluster = mpi::world()}; }

void compare_races(int rounds) {
  for (const std::size_t words : {1U, 8192U}) {
    const auto per_leg = [words](double (*run)(const relay_race&), int legs) {
      return [=] { return run({legs, words}) * 1e6 / legs; };
    };
    std::vector<contender> all{{"Quiesce", per_leg(race_on_quiesce, 10000)},
                               {"raw MPI", per_leg(race_on_mpi, 10000)}};
#ifdef QUIESCE_BENCH_STARPU
    // Its threads spin, so with few cores a leg may take it a whole time slice.
    all.push_back({"StarPU-MPI", per_leg(race_on_starpu, 500)});
#else
    std::puts("left out StarPU-MPI: it is not built, and needs libstarpu-dev");
#endif
    compare(fmt::format("a dependency across ranks on {} bytes", words * sizeof(long)), "us", all,
            rounds);
  }
}

void compare_passing(int rounds) {
  constexpr int tasks = 200000;
  runtime rt{one_core()};
  const std::array all{rt.make<int>(1, owner(0)), rt.make<int>(1, owner(1))};
  for (const data<int>& each : all) rt.task(write(each)).run([](auto) {});
  const auto chain_on = [&](int keeper) {
    return [&, keeper] {
      rt.wait();
      return 1e9 / tasks * seconds_of([&] {
               for (int i = 0; i < tasks && rt.rank() == 0; ++i)
                 rt.task(update(all[keeper])).run([](auto) {});
               rt.wait();
             });
    };
  };
  compare("a task of a chain, on rank 0", "ns",
          {{"passed over", chain_on(1)}, {"its own", chain_on(0)}}, rounds);
}

} // namespace

double race_on_quiesce(const relay_race& race) {
  runtime rt{one_core()};
  const std::array batons{rt.make<long>(race.words, owner(0)), rt.make<long>(race.words, owner(1))};
  for (const data<long>& each : batons)
    rt.task(write(each)).run([](std::span<long> v) { std::ranges::fill(v, 0); });
  rt.wait();
  const double seconds = seconds_of([&] {
    for (int i = 0; i < race.legs; ++i) {
      rt.task(read(batons[i % 2]), write(batons[1 - (i % 2)])).run([](auto from, auto to) {
        to[0] = from[0] + 1;
      });
    }
    rt.wait();
  });
  if (rt.acquire(read(batons[0]))[0] != race.legs)
    throw std::runtime_error("Quiesce's result is wrong");
  return seconds;
}

double race_on_mpi(const relay_race& race) {
  const int rank = own_rank();
  const auto words = static_cast<int>(race.words);
  std::vector<long> own(race.words);
  std::vector<long> other(race.words);
  MPI_Barrier(MPI_COMM_WORLD);
  const double seconds = seconds_of([&] {
    for (int i = 0; i < race.legs; ++i) {
      if (i % 2 == rank) {
        MPI_Send(own.data(), words, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD);
      } else {
        MPI_Recv(other.data(), words, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        own[0] = other[0] + 1;
      }
    }
  });
  if (own[0] != race.legs - rank) throw std::runtime_error("MPI's result is wrong");
  return seconds;
}

} // namespace quiesce::bench

int main(int count, char** arguments) {
  using namespace quiesce::bench;
  std::vector<std::string> rows{"dependency", "pass-over", "step", "stencil-ranks", "start-ranks"};
  bool plain_init = false;
  int rounds = 5;
  CLI::App app("The cost of crossing ranks. Start it with mpiexec -n 2.");
  app.add_option("rows", rows, "What to measure; default: all")
      ->check(CLI::IsMember(std::vector(rows)));
  app.add_option("-r,--rounds", rounds)->check(CLI::PositiveNumber);
  app.add_flag("--plain-init", plain_init, "Start MPI with MPI_Init, and so for one thread");
  CLI11_PARSE(app, count, arguments);
  if (plain_init) MPI_Init(nullptr, nullptr);
  if (quiesce::runtime{one_core()}.ranks() != 2) {
    std::fputs("bench_cluster: start it with mpiexec -n 2\n", stderr);
    return 2;
  }
  if (own_rank() != 0 && !std::freopen("/dev/null", "w", stdout)) return 1;
  for (const std::string& row : rows) {
    if (row == "dependency") compare_races(rounds);
    if (row == "pass-over") compare_passing(rounds);
    if (row == "step") compare_convergence_tests(one_core(), rounds);
    if (row == "stencil-ranks") compare_stencils(one_core(), rounds);
    if (row == "start-ranks") compare_starts(one_core(), rounds);
  }
  if (plain_init) MPI_Finalize();
}
