// The rate on one rank for each core, beside one process on the same cores and ScaLAPACK. Each
// measurement is a job of its own, since an idle contender's ranks would spin.
#include "compare.hpp"
#include "output_of.hpp"
#include "rows.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <stdexcept>

namespace quiesce::bench {
namespace {

/// Keeps this process, and so the jobs that it starts, on the first so many of its cores.
class confinement {
public:
  explicit confinement(int cores) {
    sched_getaffinity(0, sizeof(before_), &before_);
    cpu_set_t chosen{};
    for (int core = 0; core < CPU_SETSIZE && CPU_COUNT(&chosen) < cores; ++core) {
      if (CPU_ISSET(core, &before_)) CPU_SET(core, &chosen);
    }
    sched_setaffinity(0, sizeof(chosen), &chosen);
  }
  confinement(const confinement&) = delete;
  ~confinement() { sched_setaffinity(0, sizeof(before_), &before_); }

  int available() const { return CPU_COUNT(&before_); }

private:
  cpu_set_t before_{};
};

/// Keeps Open MPI on this machine and on the cores that it is given. The caller's settings win.
void set_environment() {
  for (const auto& [name, value] : {std::pair{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                                    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                                    {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                                    {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                                    {"OMPI_MCA_pml", "ob1"},
                                    {"OMPI_MCA_btl", "self,vader"},
                                    {"OMPI_MCA_oob_tcp_if_include", "lo"},
                                    {"OPENBLAS_NUM_THREADS", "1"}}) {
    setenv(name, value, 0);
  }
}

/// A program in this one's folder, quoted for the shell.
std::string neighbour(const char* name) {
  return fmt::format(
      "'{}'", std::filesystem::read_symlink("/proc/self/exe").replace_filename(name).string());
}

/// The fields of the last line that a command prints.
std::vector<std::string> last_row(const std::string& command) {
  const std::optional<std::string> text = output_of(command);
  if (!text || text->size() < 2) throw std::runtime_error("this failed: " + command);
  std::istringstream line(text->substr(text->rfind('\n', text->size() - 2) + 1));
  std::vector<std::string> fields;
  for (std::string field; std::getline(line, field, ';');) fields.push_back(field);
  return fields;
}

contender ours(const std::string& name, const std::string& command) {
  constexpr std::size_t gflops_column = 11;
  return {name, [command] { return std::stod(last_row(command).at(gflops_column)); }};
}

std::optional<contender> best_scalapack(const std::string& launch, const std::string& problem,
                                        int cores, const settings& given) {
  const std::string program = neighbour("grid_on_scalapack");
  if (!output_of(program + " 2>/dev/null")) {
    fmt::print(
        "left out ScaLAPACK: {} is not built, or cannot load it (libscalapack-openmpi-dev)\n",
        program);
    return std::nullopt;
  }
  int rows = 1;
  for (int each = 1; each * each <= cores; ++each) rows = cores % each == 0 ? each : rows;
  // One setting after another: all their combinations would take too long.
  struct choice {
    int rows;
    int block;
    int panel;
  };
  const auto measure = [=](choice c) {
    return std::stod(last_row(fmt::format("{} {} {} {} {} {}", launch, program, problem, c.rows,
                                          c.block, c.panel))
                         .at(0));
  };
  choice best{rows, given.blocks.front(), 256};
  double best_rate = 0;
  const auto consider = [&](choice c) {
    const double rate = measure(c);
    if (rate > best_rate) best = c;
    best_rate = std::max(rate, best_rate);
  };
  for (const int block : given.blocks) consider({rows, block, best.panel});
  if (cores > 1) consider({rows * rows == cores ? rows / 2 : cores / rows, best.block, best.panel});
  consider({best.rows, best.block, 512});
  return contender{fmt::format("ScaLAPACK {}x{} nb {} pilaenv {}", best.rows, cores / best.rows,
                               best.block, best.panel),
                   [=] { return measure(best); }};
}

void compare_on(int cores, const std::string& routine, const settings& given) {
  const confinement same_cores(cores);
  const std::size_t n =
      given.n.value_or((routine == "dgemm" ? 4096 : 6144) * (cores >= 16 ? 3 : 1));
  const std::string launch = fmt::format("{} -n {}", given.mpiexec, cores);
  const std::string command =
      fmt::format("{} bench -o {} -n {} -g 0 --check", neighbour("quiesce"), routine, n);
  const auto on_ranks = [&](const std::string& flags) {
    return ours(fmt::format("Quiesce, {} ranks{}", cores, flags),
                fmt::format("{} {} -t 1{}", launch, command, flags));
  };

  std::vector<contender> contenders{on_ranks(""), ours(fmt::format("Quiesce, {} threads", cores),
                                                       fmt::format("{} -t {}", command, cores))};
  if (!given.without_scalapack) {
    if (auto peer = best_scalapack(launch, fmt::format("{} {}", routine, n), cores, given))
      contenders.push_back(std::move(*peer));
  }
  for (const std::size_t tile : given.tiles)
    contenders.push_back(on_ranks(fmt::format(" -b {}", tile)));
  for (const int rows : given.grid_rows)
    contenders.push_back(on_ranks(fmt::format(" -P {}", rows)));
  compare(fmt::format("{} {} on {} cores", routine, n, cores), "GFLOP/s", contenders, given.rounds);
}

} // namespace

void rates(const std::string& routine, const settings& given) {
  set_environment();
  compare_on(given.cores.value_or(2), routine, given);
  if (!given.cores && confinement(1).available() >= 16) compare_on(16, routine, given);
}

} // namespace quiesce::bench
