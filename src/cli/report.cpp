// Lays a report out as text, one fact a line.
#include "cli/report.hpp"

#include "cli/console.hpp"
#include "cli/flops.hpp"
#include "io/error.hpp"

#include <quiesce/runtime.hpp>

namespace quiesce::cli {

std::string describe_tasks(const runtime& rt, const linalg::grid& grid) {
  std::string text = fmt::format("{} on cpu ({} thread{})", rt.usage(rt.devices()[0]).tasks,
                                 rt.threads(), rt.threads() == 1 ? "" : "s");
  for (const device& gpu : rt.devices().subspan(1)) {
    text += fmt::format(", {} on {}", rt.usage(gpu).tasks, gpu.name);
  }
  if (rt.ranks() > 1)
    text += fmt::format(", on rank {} of {} x {}", rt.rank(), grid.rows(), grid.columns());
  return text;
}

void publish(const report& facts, io::writer* output) {
  const double gigaflops = facts.flops * flops::factor(facts.complex) * 1e-9;
  std::string text =
      fmt::format("problem:  {}\n"
                  "method:   {}, {} double precision\n"
                  "time:     {:.6f} s\n"
                  "speed:    {:.2f} GFLOP/s\n",
                  io::one_line(facts.problem), facts.method, facts.complex ? "complex" : "real",
                  facts.seconds, facts.seconds > 0 ? gigaflops / facts.seconds : 0);
  if (facts.residual) {
    text += fmt::format("residual: {:.3g} = ||Ax-b|| / (||A|| ||x|| n eps)\n", *facts.residual);
  }
  text += fmt::format("tasks:    {}\n", facts.tasks);
  if (output != nullptr && output->is_standard_output()) {
    print_aside(text);
  } else {
    print(text);
  }
  if (output != nullptr) output->commit();
}

} // namespace quiesce::cli
