// `quiesce bench`: runs every combination of the plan's functions, sizes and tiles.
#include "cli/bench/table.hpp"
#include "cli/bench/trial.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/ranks.hpp"
#include "cli/settings.hpp"
#include "io/error.hpp"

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
        print_aside(fmt::format("quiesce: warning: {}\n", io::one_line(missing.what())));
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

template <class T>
void measure(runtime& rt, const linalg::grid& grid, const bench_plan& plan, const problem& task,
             table& results) {
  for (const std::size_t tile : plan.tiles) {
    trial<T> operands(rt, grid, task, tile, plan.check);
    for (int i = 0; i < plan.iterations; ++i) {
      operands.prepare();
      const timing took = operands.run();
      print(results.row({task, rt.threads(), rt.devices().size() - 1, took.tile, took.seconds,
                         plan.check ? std::optional(operands.error()) : std::nullopt, grid.rows(),
                         grid.columns()}));
    }
  }
}

template <class T>
void sweep(runtime& rt, const linalg::grid& grid, const bench_plan& plan, function what,
           table& results) {
  start_gpus(rt, what.factorises());
  for (const std::size_t tile : plan.tiles) warm_up<T>(rt, grid, largest_problem(plan, what), tile);
  for (const std::size_t n : plan.n) {
    for (const std::size_t m : values_of(plan, what, 'm', n)) {
      for (const std::size_t k : values_of(plan, what, 'k', n)) {
        measure<T>(rt, grid, plan, {what, m, n, k}, results);
      }
    }
  }
}

} // namespace

void bench(const bench_plan& plan) {
  const options settings = runtime_options(plan.use);
  for (const function what : plan.functions) require_memory(plan, what);
  ranks::checkpoint();
  runtime rt(settings);
  const linalg::grid grid(rt, plan.use.grid_rows);

  table results(plan.aligned, plan.check);
  print(results.header());
  for (const function what : plan.functions) {
    switch (what.precision) {
    case 's': sweep<float>(rt, grid, plan, what, results); break;
    case 'd': sweep<double>(rt, grid, plan, what, results); break;
    case 'c': sweep<std::complex<float>>(rt, grid, plan, what, results); break;
    default: sweep<std::complex<double>>(rt, grid, plan, what, results); break;
    }
  }
  results.require_success();
}

} // namespace quiesce::cli
