// The cost of a task, in Quiesce and in each peer that was built: one process per sample, in turn.
#include "compare.hpp"
#include "output_of.hpp"
#include "workload.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <climits>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

namespace quiesce::bench {
namespace {

struct program {
  const char* name;
  const char* environment;
  const char* file;
  const char* needs;
};

constexpr std::array programs{
    program{"Quiesce", "", "tasks_on_quiesce", "the library"},
    program{"StarPU eager", "STARPU_SILENT=1 STARPU_SCHED=eager", "tasks_on_starpu",
            "libstarpu-dev"},
    program{"StarPU lws", "STARPU_SILENT=1 STARPU_SCHED=lws", "tasks_on_starpu", "libstarpu-dev"},
    program{"OpenMP, libgomp", "OMP_PROC_BIND=true", "tasks_on_libgomp", "g++"},
    program{"OpenMP, libomp", "OMP_PROC_BIND=true", "tasks_on_libomp",
            "clang-22 and libomp-22-dev"},
    program{"oneTBB", "", "tasks_on_tbb", "libtbb-dev"},
    program{"Taskflow", "", "tasks_on_taskflow", "conda-forge's taskflow"}};

struct sample {
  double seconds = 0;
  double peak_kilobytes = 0;
};

class task_bench {
public:
  int threads = static_cast<int>(std::thread::hardware_concurrency());
  int rounds = 5;
  std::size_t tasks = 215600;
  std::vector<std::string> without;
  std::string curve_file;

  void row(std::string name) {
    replays_ = name.starts_with("replay-") ? 10 : 0;
    if (replays_ > 0) name.erase(0, name.find('-') + 1);
    if (name == "small") return small_graph();
    if (name == "metg") return metg();
    if (name == "memory") return memory();
    const std::size_t count = name == "start" ? 1 : name == "round-trip" ? 20000 : tasks;
    const double scale = name == "start" ? 1e6 : 1e9 / static_cast<double>(count);
    compare_all(name, name == "start" ? "us" : "ns per task",
                [&](const program& each) { return measure(each, name, count).seconds * scale; });
  }

private:
  /// Twenty steps of the stencil, many times.
  void small_graph() {
    replays_ = 2000;
    const std::size_t count = std::size_t{20} * workload{"stencil", 0, threads, 0, 0}.width();
    compare_all("20 steps of the stencil", "ns per task", [&](const program& each) {
      return measure(each, "stencil", count).seconds * 1e9 / static_cast<double>(count);
    });
  }

  static std::filesystem::path path_of(const program& each) {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path() / each.file;
  }

  sample measure(const program& each, std::string_view pattern, std::size_t count,
                 std::uint32_t turns = 0) const {
    const std::string command =
        fmt::format("{} '{}' {} {} {} {} {}", each.environment, path_of(each).string(), pattern,
                    count, threads, turns, replays_);
    const std::optional<std::string> text = quiesce::bench::output_of(command);
    if (!text || text->empty()) throw std::runtime_error("this failed: " + command);
    sample result;
    std::istringstream(*text) >> result.seconds >> result.peak_kilobytes;
    return result;
  }

  template <class Figure>
  void compare_all(const std::string& row, const char* unit, Figure figure,
                   int most_rounds = INT_MAX) const {
    std::vector<contender> contenders;
    for (const program& each : programs) {
      const auto names = [&each](const std::string& part) {
        return std::strstr(each.name, part.c_str());
      };
      const std::string_view name = each.name;
      const bool cannot = replays_ > 0 ? name != "Quiesce" && name != "Taskflow"
                                       : row == "start" && name.starts_with("OpenMP");
      if (cannot || std::ranges::any_of(without, names)) continue;
      if (!exists(path_of(each))) {
        fmt::print("left out {}: it is not built, and needs {}\n", each.name, each.needs);
        continue;
      }
      contenders.push_back({each.name, [&figure, &each] { return figure(each); }});
    }
    compare(fmt::format("{}{}, {} threads", row, replays_ > 0 ? ", replayed" : "", threads), unit,
            contenders, std::min(rounds, most_rounds));
  }

  /// The shortest task at which the stencil keeps half of perfect parallel efficiency.
  void metg() {
    constexpr std::uint32_t many = 200'000'000;
    const double turn_seconds = seconds_of([] { work(many); }) / many;
    std::map<std::pair<std::string, double>, std::vector<double>> curves;
    compare_all("METG(50%)", "us", [&](const program& each) {
      double found = NAN;
      double last_length = 0;
      double last_efficiency = 0;
      for (int step = 0; step < 12 && (std::isnan(found) || !curve_file.empty()); ++step) {
        const double length = std::ldexp(replays_ > 0 ? 0.015625e-6 : 0.0625e-6, step);
        const auto count =
            std::min<std::size_t>(50000, static_cast<std::size_t>(0.1 * threads / length));
        const auto turns = static_cast<std::uint32_t>(length / turn_seconds);
        const double efficiency = length * static_cast<double>(count) / threads /
                                  measure(each, "stencil", count, turns).seconds;
        curves[{each.name, length * 1e6}].push_back(efficiency);
        if (std::isnan(found) && efficiency >= 0.5) {
          const double part = (0.5 - last_efficiency) / (efficiency - last_efficiency);
          found = (last_length + (part * (length - last_length))) * 1e6;
        }
        last_length = length;
        last_efficiency = efficiency;
      }
      return std::isnan(found) ? INFINITY : found;
    });
    if (curve_file.empty()) return;
    std::ofstream file(curve_file);
    for (const auto& [point, samples] : curves) {
      file << fmt::format("{};{};{:.3f}\n", point.first, point.second, median(samples));
    }
  }

  void memory() const {
    compare_all(
        "2M-task chain", "peak MB",
        [this](const program& each) {
          return measure(each, "chain", 2'000'000).peak_kilobytes / 1024;
        },
        1);
    const auto blocked = [this](std::size_t count) {
      return measure(programs[0], "blocked", count).peak_kilobytes;
    };
    fmt::print("blocked backlog: {:.0f} bytes per task\n",
               (blocked(2'000'000) - blocked(1'000'000)) * 1024e-6);
    std::vector<contender> lengths;
    for (const std::size_t count : {10'000'000U, 1'000'000U, 100'000U}) {
      lengths.push_back({fmt::format("{} tasks", count), [this, count] {
                           return measure(programs[0], "chain", count).seconds * 1e9 /
                                  static_cast<double>(count);
                         }});
    }
    compare("chain by length", "ns per task", lengths, rounds);
  }

  std::size_t replays_ = 0;
};

} // namespace
} // namespace quiesce::bench

int main(int count, char** arguments) {
  quiesce::bench::task_bench bench;
  const std::vector<std::string> all{"independent",  "chain",          "stencil",
                                     "cholesky",     "round-trip",     "start",
                                     "metg",         "memory",         "replay-independent",
                                     "replay-chain", "replay-stencil", "replay-cholesky",
                                     "replay-small", "replay-metg"};
  std::vector<std::string> rows = all;
  CLI::App app("The cost of a task in Quiesce and its peers.");
  app.add_option("rows", rows, "What to measure; default: all")->check(CLI::IsMember(all));
  app.add_option("-t,--threads", bench.threads)->check(CLI::PositiveNumber);
  app.add_option("--rounds", bench.rounds)->check(CLI::PositiveNumber);
  app.add_option("--tasks", bench.tasks)->check(CLI::PositiveNumber);
  app.add_option("--without", bench.without, "Leave out peers whose name has this")->delimiter(',');
  app.add_option("--curve", bench.curve_file, "Write efficiency against task length to this file");
  CLI11_PARSE(app, count, arguments);
  try {
    for (const std::string& row : rows) bench.row(row);
  } catch (const std::exception& failure) {
    fmt::print(stderr, "task_bench: {}\n", failure.what());
    return 1;
  }
}
