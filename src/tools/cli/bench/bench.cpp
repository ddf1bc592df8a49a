#include "tools/cli/bench/bench.hpp"

#include "base/text/escape.hpp"
#include "tools/cli/bench/table.hpp"
#include "tools/cli/bench/trial.hpp"
#include "tools/cli/ranks/ranks.hpp"
#include "tools/cli/ranks/settings.hpp"
#include "tools/cli/terminal/console.hpp"
#include "tools/cli/terminal/stage.hpp"
#include "tools/io/error.hpp"

#include <algorithm>

namespace quiesce::cli {
namespace {

/// The values that the size `letter` takes with this `n`.
std::vector<std::size_t> values_of(const bench_plan& plan, function what, char letter,
                                   std::size_t n) {
  const std::vector<std::size_t>& given = letter == 'm' ? plan.m : plan.k;
  return given.empty() || !what.has_size(letter) ? std::vector{n} : given;
}

problem largest_problem(const bench_plan& plan, function what) {
  const std::size_t n = std::ranges::max(plan.n);
  return {what, std::ranges::max(values_of(plan, what, 'm', n)), n,
          std::ranges::max(values_of(plan, what, 'k', n))};
}

void require_memory(const bench_plan& plan, function what) {
  const problem task = largest_problem(plan, what);
  const std::size_t tile = std::ranges::min(plan.tiles);
  io::require_memory(task.bytes(tile, plan.check, ranks::on_this_node(), ranks::count()),
                     fmt::format("{} with m = {}, n = {}, k = {}{}", what.name(), task.m, task.n,
                                 task.k, tile > 0 ? fmt::format(" and tiles of {}", tile) : ""));
}

/// Starts each GPU and loads its libraries, which placement alone might put off until a timed run.
void start_gpus(runtime& rt, bool factorises) {
  for (const device& gpu : rt.devices().subspan(1)) {
    const auto load = [factorises](cuda::context& context) {
      try {
        context.cublas();
        if (factorises) context.cusolver();
      } catch (const device_error& missing) {
        print_aside(fmt::format("quiesce: warning: {}\n", detail::one_line(missing.what())));
      }
    };
    if (gpu.kind == device_kind::cuda) rt.task().name("start").on(gpu).cuda(load).submit();
  }
  rt.wait();
}

/// A small run, untimed, in which kernels are loaded and the runtime learns what they cost.
template <class T>
void warm_up(runtime& rt, const linalg::grid& grid, const problem& largest, std::size_t tile) {
  std::size_t most = rt.devices().size() > 1 ? 4096 : 256;
  if (tile != linalg::automatic_tile) most = std::min(most, 4 * tile);
  const problem small(largest.what, std::min(largest.m, most), std::min(largest.n, most),
                      std::min(largest.k, most));
  trial<T>(rt, grid, small, tile, false).run();
}

template <class Visit> void for_each_problem(const bench_plan& plan, function what, Visit visit) {
  for (const std::size_t n : plan.n) {
    for (const std::size_t m : values_of(plan, what, 'm', n)) {
      for (const std::size_t k : values_of(plan, what, 'k', n)) visit(problem(what, m, n, k));
    }
  }
}

/// One progress bar for all the runs, on which each has a stretch in proportion to its flops.
class plan_progress {
public:
  explicit plan_progress(const bench_plan& plan) {
    const double runs_of_each = static_cast<double>(plan.tiles.size()) * plan.iterations;
    for (const function what : plan.functions)
      for_each_problem(plan, what,
                       [&](const problem& task) { all_ += runs_of_each * weight_of(task); });
  }

  stage untimed(std::string_view doing, function what) const {
    return stage(fmt::format("{} {}", doing, what.name()),
                 [share = done_ / all_] { return share; });
  }
  stage timed(const runtime& rt, const problem& task) {
    const double own = weight_of(task);
    return stage(fmt::format("timing {}, n = {}", task.what.name(), task.n),
                 [run = flops_gauge(rt, own), before = std::exchange(done_, done_ + own), own,
                  all = all_] { return (before + (own * std::min(run(), 1.0))) / all; });
  }

private:
  static double weight_of(const problem& task) { return std::max(task.flops(), 1.0); }

  double all_ = 0;
  double done_ = 0;
};

template <class T>
void measure(runtime& rt, const linalg::grid& grid, const bench_plan& plan, const problem& task,
             plan_progress& progress, table& results) {
  for (const std::size_t tile : plan.tiles) {
    std::optional<trial<T>> operands;
    for (int i = 0; i < plan.iterations; ++i) {
      during(progress.untimed("preparing", task.what), [&] {
        if (!operands) operands.emplace(rt, grid, task, tile, plan.check);
        operands->prepare();
      });
      const timing took = during(progress.timed(rt, task), [&] { return operands->run(); });
      std::optional<double> error;
      if (plan.check)
        error = during(progress.untimed("checking", task.what), [&] { return operands->error(); });
      print(results.row({task, rt.threads(), rt.devices().size() - 1, took.tile, took.seconds,
                         error, grid.rows(), grid.columns()}));
    }
  }
}

template <class T>
void sweep(runtime& rt, const linalg::grid& grid, const bench_plan& plan, function what,
           plan_progress& progress, table& results) {
  start_gpus(rt, what.factorises());
  for (const std::size_t tile : plan.tiles) {
    const stage warming = progress.untimed("warming up", what);
    warm_up<T>(rt, grid, largest_problem(plan, what), tile);
  }
  for_each_problem(plan, what, [&](const problem& task) {
    measure<T>(rt, grid, plan, task, progress, results);
  });
}

} // namespace

void bench(const bench_plan& plan) {
  const options settings = runtime_options(plan.use);
  for (const function what : plan.functions) require_memory(plan, what);
  ranks::checkpoint();
  runtime rt(settings);
  const linalg::grid grid(rt, plan.use.grid_rows);

  plan_progress progress(plan);
  table results(plan.aligned, plan.check);
  print(results.header());
  for (const function what : plan.functions) {
    switch (what.precision) {
    case 's': sweep<float>(rt, grid, plan, what, progress, results); break;
    case 'd': sweep<double>(rt, grid, plan, what, progress, results); break;
    case 'c': sweep<std::complex<float>>(rt, grid, plan, what, progress, results); break;
    default: sweep<std::complex<double>>(rt, grid, plan, what, progress, results); break;
    }
  }
  results.require_success();
}

} // namespace quiesce::cli
