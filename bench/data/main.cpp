// What reductions, parts, loops, recursion and C cost, beside plain tasks and OpenMP.
#include "rows.hpp"

#include <quiesce/quiesce.hpp>

#include <CLI/CLI.hpp>

#include <cstdio>
#include <map>

int main(int argc, char** argv) {
  using namespace quiesce::bench;
  const std::map<std::string, void (*)(const settings&)> rows{{"reductions", reductions},
                                                              {"parts", parts},
                                                              {"parallel-for", loop},
                                                              {"quicksort", quicksort},
                                                              {"from-c", from_c}};
  std::vector<std::string> chosen{"reductions", "parts", "parallel-for", "quicksort", "from-c"};
  settings given;
  const CLI::Range positive(1, 4096);

  CLI::App app("Compares reductions, parts, loops and recursion with plain tasks and OpenMP.");
  app.add_option("rows", chosen, "What to run")->check(CLI::IsMember(rows))->capture_default_str();
  app.add_option("-t,--threads", given.threads, "CPU cores")->check(positive);
  app.add_option("-r,--rounds", given.rounds, "Timed rounds")->check(positive);
  CLI11_PARSE(app, argc, argv);

  try {
    if (given.threads == 0) given.threads = quiesce::runtime({.devices = "cpu"}).threads();
    for (const std::string& name : chosen) rows.at(name)(given);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "bench_data: %s\n", failure.what());
    return 1;
  }
}
