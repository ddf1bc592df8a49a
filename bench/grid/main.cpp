// Quiesce on a grid of ranks, beside its own threads and ScaLAPACK, and on simulated grids.
#include "rows.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <exception>

int main(int argc, char** argv) {
  using namespace quiesce::bench;
  const std::vector<std::string> rows{"grid-dgemm",  "grid-dpotrf", "grid-dgetrf",
                                      "grid-dgeqrf", "grid-submit", "grid-traffic"};
  std::vector<std::string> chosen = rows;
  settings given;
  const CLI::Range positive(1, 1 << 30);

  CLI::App app("Compares Quiesce on several ranks with its peers. It calls mpiexec itself.");
  const auto add_list = [&](const char* names, auto& values, const char* help) {
    app.add_option(names, values, help)->delimiter(',')->check(positive)->capture_default_str();
  };
  app.add_option("rows", chosen, "What to run")->check(CLI::IsMember(rows))->capture_default_str();
  app.add_option("-n", given.n, "The order of the matrices; in tiles on simulated grids")
      ->check(positive);
  app.add_option("-t,--threads", given.cores, "Cores, and so ranks")->check(positive);
  app.add_option("-r,--rounds", given.rounds, "Timed rounds")->check(positive);
  add_list("-b,--tiles", given.tiles, "Tile sizes to run beside the automatic one");
  add_list("-P", given.grid_rows, "Rows of grids to run beside the squarest");
  add_list("--blocks", given.blocks, "Block sizes for ScaLAPACK; the fastest takes part");
  app.add_flag("--without-scalapack", given.without_scalapack, "Leave ScaLAPACK out");
  app.add_option("--mpiexec", given.mpiexec, "The launcher, with any flags")->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  try {
    for (const std::string& name : chosen) {
      if (name == "grid-submit") {
        submission(given);
      } else if (name == "grid-traffic") {
        traffic(given);
      } else {
        rates(name.substr(name.find('-') + 1), given);
      }
    }
  } catch (const std::exception& failure) {
    fmt::print(stderr, "bench_grid: {}\n", failure.what());
    return 1;
  }
}
