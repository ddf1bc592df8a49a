#include "tools/cli/command_line.hpp"

#include "base/text/text.hpp"
#include "tools/cli/bench/bench.hpp"
#include "tools/cli/devices.hpp"
#include "tools/cli/explore/explore.hpp"
#include "tools/cli/multiply.hpp"
#include "tools/cli/numbers.hpp"
#include "tools/cli/report/report.hpp"
#include "tools/cli/run/run.hpp"
#include "tools/cli/solve/solve.hpp"
#include "tools/cli/spectrum/spectrum.hpp"
#include "tools/cli/terminal/console.hpp"
#include "tools/io/error.hpp"

#include <CLI/CLI.hpp>

#include <limits>
#include <span>

namespace quiesce::cli {
namespace {

/// CLI11's own conversions would read 010 as 8, so every option arrives as text.
CLI::Option* add_text(CLI::App& command, const std::string& names, const std::string& value_name,
                      const std::string& help,
                      const std::function<void(const std::string&)>& take) {
  return command.add_option_function<std::string>(names, take, help)->type_name(value_name);
}

template <class Number>
void add_number(CLI::App& command, const std::string& names, Number& target, int least,
                const std::string& help) {
  add_text(command, names, "N", help,
           [&target, flag = names.substr(0, 2), least](const auto& text) {
             target = parse_number(flag, text, least);
           });
}

void add_sizes(CLI::App& command, const std::string& names, std::vector<std::size_t>& target,
               const std::string& help) {
  add_text(command, names, "SIZES", help, [&target, flag = names.substr(0, 2)](const auto& text) {
    target = parse_sizes(flag, text);
  });
}

template <class Path>
CLI::Option* add_file(CLI::App& command, const std::string& names, Path& target,
                      const std::string& help) {
  return add_text(command, names, "FILE", help, [&target](const auto& text) { target = text; });
}

void add_resources(CLI::App& command, resources& use) {
  add_number(command, "-t,--threads", use.threads, 1, "CPU threads (default: every core)");
  add_number(command, "-g,--gpus", use.gpus, 0, "GPUs, 0 for none (default: every GPU)");
  add_number(command, "-P", use.grid_rows, 1, "Rows of the grid of ranks (default: the squarest)");
}

char parse_decimal(const std::string& text) {
  if (text == "point" || text == ".") return '.';
  if (text == "comma" || text == ",") return ',';
  throw io::error("--decimal: unknown mark {}; use point or comma", io::excerpt(text));
}

void add_file_options(CLI::App& command, file_job& job, const std::string& example) {
  add_resources(command, job.use);
  add_number(command, "-b,--nb", job.tile, 1, "Tile size (default: automatic)");
  command.add_flag("--json", job.json, "Print the report as one JSON object");
  add_text(command, "--decimal", "MARK", "point or comma, for a CSV file that is ambiguous",
           [&job](const auto& text) { job.decimal = parse_decimal(text); });
  command.footer(
      "Input is CSV, plain text, .npy, .npz, .mat or Matrix Market, and may be compressed.\n"
      "FILE:NAME chooses one of the arrays in a file.\n\nExample:\n  " +
      example);
}

method parse_method(const std::string& text) {
  const auto found = std::ranges::find(method_names, detail::lower_case(text));
  if (found != method_names.end()) return static_cast<method>(found - method_names.begin());
  throw io::error("--method: unknown method {}; use auto, cholesky, lu or qr", io::excerpt(text));
}

void add_solve(CLI::App& command, file_job& job) {
  add_file(command, "A", job.a, "The matrix, of any shape")->required();
  add_file(command, "B", job.b, "Right-hand sides (default: A times a vector of ones)");
  add_file(command, "-o,--output", job.output, "Where to write X: .npy, .csv or .mtx");
  add_text(command, "--method", "NAME",
           "cholesky, lu, qr, or auto (the default): Cholesky if A is\n"
           "positive definite, else LU, and QR if A is not square",
           [&job](const auto& text) { job.how = parse_method(text); });
  add_file_options(command, job, "quiesce solve stiffness.mtx loads.npy --output x.npy");
}

void add_multiply(CLI::App& command, file_job& job) {
  add_file(command, "A", job.a, "The left factor")->required();
  add_file(command, "B", job.b, "The right factor")->required();
  add_file(command, "-o,--output", job.output, "Where to write C: .npy, .csv or .mtx")->required();
  add_file_options(command, job, "quiesce multiply a.npy b.mtx.gz --output c.npy");
}

void add_eig(CLI::App& command, file_job& job) {
  add_file(command, "A", job.a, "A symmetric or Hermitian matrix")->required();
  add_file(command, "-o,--output", job.output,
           "Where to write the eigenvalues, ascending: .npy, .csv or .mtx")
      ->required();
  add_file(command, "--vectors", job.left, "Where to write the eigenvectors, as columns");
  add_file_options(command, job, "quiesce eig stiffness.mtx --output w.npy --vectors v.npy");
}

void add_svd(CLI::App& command, file_job& job) {
  add_file(command, "A", job.a, "The matrix, of any shape")->required();
  add_file(command, "-o,--output", job.output,
           "Where to write the singular values, descending: .npy, .csv or .mtx")
      ->required();
  add_file(command, "--left", job.left, "Where to write the thin U of A = U S VH");
  add_file(command, "--right", job.right, "Where to write the thin VH");
  add_file_options(command, job, "quiesce svd data.npy --output s.npy --left u.npy --right vh.npy");
}

void add_bench(CLI::App& command, bench_plan& plan) {
  add_text(command, "-o,--op", "NAMES",
           operation_names() + ";\ns, d, c or z in front picks the precision (default: dgemm)",
           [&plan](const std::string& text) {
             plan.functions.clear();
             for (const auto name : detail::split(text, ',')) {
               plan.functions.push_back(function::parse(name));
             }
           });
  add_sizes(command, "-m", plan.m, "Rows (default: n)");
  add_sizes(command, "-n", plan.n, "Columns, or the order of a square matrix (default: 1000)");
  add_sizes(command, "-k,--nrhs", plan.k, "Inner size, or right-hand sides (default: n)");
  add_sizes(command, "-b,--nb", plan.tiles, "Tile size (default: automatic)");
  add_resources(command, plan.use);
  add_number(command, "-l,--niter", plan.iterations, 1, "Runs of each case (default: 1)");
  command.add_flag("-c,--check", plan.check, "Check each result");
  command.add_flag("-H,--human", plan.aligned, "Print an aligned table");
  command.footer("SIZES are lists (1000,2000) and inclusive ranges (1000:4000:1000).\n\n"
                 "Example:\n  quiesce bench -o sgemm -n 1000:4000:1000 --check -H");
}

void add_explore(CLI::App& command, explore_plan& plan) {
  add_text(command, "-n,--runs", "N", "Seeds to try (default: 20)",
           [&plan](const auto& text) { plan.runs = parse_number("--runs", text, 1); });
  add_text(command, "--first-seed", "SEED", "The seed to count up from (default: 0)",
           [&plan](const auto& text) { plan.first_seed = parse_seed("--first-seed", text); });
  add_text(command, "--timeout", "SECONDS", "When a run counts as hung (default: 60)",
           [&plan](const auto& text) { plan.timeout = parse_seconds("--timeout", text); });
  command.add_flag("--ignore-output", plan.ignore_output,
                   "Do not compare output, for a program that prints timings");
  command.footer("After the options comes: -- PROGRAM [ARGS...]\n\n"
                 "Each run has its own seed in QUIESCE_SCHEDULE. The first that fails, hangs or\n"
                 "prints other output than the first run is shown, with a command to replay it.\n\n"
                 "Example:\n  quiesce explore --runs 50 -- ./simulate --steps 10");
}

void add_run(CLI::App& command, run_plan& plan) {
  add_text(command, "--min-size", "N",
           "Take the calls of order N or more, and 0 takes all\n"
           "(default: those that are expected to be faster)",
           [&plan](const auto& text) { plan.min_size = parse_number("--min-size", text, 0); });
  command.add_flag("--summary", plan.summary,
                   "At exit, print the calls that were taken and forwarded");
  command.footer("After the options comes: -- PROGRAM [ARGS...]\n\n"
                 "Its large calls of BLAS, LAPACK and ScaLAPACK run on all cores and GPUs.\n\n"
                 "Examples:\n  quiesce run --summary -- python fit.py\n"
                 "  mpiexec -np 4 quiesce run -- gpaw python water.py");
}

void add_report(CLI::App& command, report_job& job) {
  add_file(command, "TRACE", job.trace, "A file that QUIESCE_TRACE wrote, plain or gzipped")
      ->required();
  add_file(command, "-o,--output", job.output,
           "Also write a page with a timeline (.html), or the task graph (.dot)");
  command.add_flag("--all-tasks", job.all_tasks, "Do not merge the tasks of a large graph by name");
  command.footer("Example:\n  QUIESCE_TRACE=trace.json ./simulate && quiesce report trace.json -o "
                 "report.html");
}

/// Moves the program and its arguments from `words` to `into`. CLI11 must not see them: it would
/// take some for its own, and split others.
void take_program(const CLI::App& command, std::span<char*>& words,
                  std::vector<std::string>& into) {
  if (words.size() < 2 || words[1] != command.get_name()) return;
  for (std::size_t i = 2; i < words.size(); ++i) {
    const std::string word = words[i];
    if (word == "--" || !word.starts_with('-')) {
      const auto program = words.subspan(word == "--" ? i + 1 : i);
      into.assign(program.begin(), program.end());
      words = words.first(i);
      return;
    }
    const CLI::Option* const option = command.get_option_no_throw(word);
    if (option && option->get_items_expected_min() > 0) ++i;
  }
}

void require_program(const std::vector<std::string>& command, std::string_view subcommand) {
  if (command.empty() || command[0].empty())
    throw io::error("a program to run is required; see 'quiesce {} --help'", subcommand);
}

explore_plan checked(explore_plan plan) {
  require_program(plan.command, "explore");
  if (plan.first_seed > std::numeric_limits<std::uint64_t>::max() - (plan.runs - 1)) {
    throw io::error("--first-seed: {} runs from {} would pass the largest seed", plan.runs,
                    plan.first_seed);
  }
  return plan;
}

invocation invocation_of(const CLI::App& command) {
  invocation found{command.get_name(), {}};
  for (const CLI::Option* const option : command.get_options()) {
    const std::string name = option->get_name();
    if (name == "--threads" || name == "--gpus") continue;
    for (const std::string& value : option->results()) {
      if (option->nonpositional()) found.words += fmt::format(" {}", name);
      if (option->get_items_expected_min() > 0) found.words += fmt::format(" {}", value);
      if (option->get_type_name() == "FILE") found.files.push_back(value);
    }
  }
  return found;
}

} // namespace

bool needs_no_ranks(std::string_view subcommand) {
  return subcommand == "devices" || subcommand == "explore" || subcommand == "report" ||
         subcommand == "run";
}

request parse(int argc, char** argv) {
  CLI::App app("Multiplies, solves and decomposes dense matrices on CPU cores and GPUs, also for\n"
               "unchanged programs. Tests programs under many orders of their tasks, and says\n"
               "where a run's time went.",
               "quiesce");
  app.set_version_flag("--version", "quiesce " QUIESCE_VERSION);
  app.require_subcommand(0, 1);

  file_job job;
  bench_plan plan;
  explore_plan search;
  run_plan unchanged;
  report_job traced;
  std::function<void()> chosen;
  const auto subcommand = [&](const char* name, const char* help, std::function<void()> choose) {
    return app.add_subcommand(name, help)->callback(std::move(choose));
  };
  subcommand("devices", "Show what was found, what is in use, and why anything is off", [&] {
    chosen = devices;
  })->footer("Example:\n  QUIESCE_DEVICES=cpu quiesce devices");
  add_solve(*subcommand("solve", "Solve A X = B, and say how good X is",
                        [&] { chosen = std::bind_front(solve, job); }),
            job);
  add_multiply(
      *subcommand("multiply", "Compute C = A B", [&] { chosen = std::bind_front(multiply, job); }),
      job);
  add_eig(*subcommand("eig", "Compute the eigenvalues of a symmetric A, and its eigenvectors",
                      [&] { chosen = std::bind_front(eig, job); }),
          job);
  add_svd(*subcommand("svd", "Compute the singular values of A, and its singular vectors",
                      [&] { chosen = std::bind_front(svd, job); }),
          job);
  add_bench(*subcommand("bench", "Time a routine on generated operands",
                        [&] { chosen = std::bind_front(bench, plan); }),
            plan);
  CLI::App& runner =
      *subcommand("run", "Run an unchanged program with its dense algebra on Quiesce", [&] {
        require_program(unchanged.command, "run");
        chosen = std::bind_front(run_program, unchanged);
      });
  add_run(runner, unchanged);
  CLI::App& explorer = *subcommand("explore", "Run a program under many orders of its tasks",
                                   [&] { chosen = std::bind_front(explore, checked(search)); });
  add_explore(explorer, search);
  add_report(*subcommand("report", "Say where the time of a traced run went",
                         [&] { chosen = std::bind_front(report, traced); }),
             traced);
  app.footer("Each subcommand has its own --help.\n\n"
             "Example:\n  quiesce solve stiffness.mtx --output x.npy");

  std::span<char*> words(argv, argc);
  take_program(runner, words, unchanged.command);
  take_program(explorer, words, search.command);
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::CallForVersion& version) {
    return {std::bind_front(print, std::string(version.what()) + '\n'), {}};
  } catch (const CLI::CallForHelp&) {
    return {std::bind_front(print, app.help()), {}};
  } catch (const CLI::ParseError& failure) {
    const auto inside = app.get_subcommands();
    throw io::error("{}; see 'quiesce {}--help'", failure.what(),
                    inside.empty() ? "" : inside[0]->get_name() + ' ');
  }
  if (!chosen) throw io::error("a subcommand is required; see 'quiesce --help'");
  const CLI::App& command = *app.get_subcommands().front();
  if (needs_no_ranks(command.get_name())) return {chosen, {}};
  return {chosen, invocation_of(command)};
}

} // namespace quiesce::cli
