// Names what most likely kept a run from being faster.
#include "tools/cli/report/analysis.hpp"
#include "tools/cli/report/units.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace quiesce::cli::reporting {
namespace {

/// Shares of the run.
constexpr double fully_busy = 0.85;
constexpr double half_idle = 0.6;
constexpr double long_chain = 0.5;
constexpr double much_still = 0.5;
constexpr double much_starved = 0.3;
/// In nanoseconds. A traced task costs a few microseconds, and so does a launch on a GPU. If tasks
/// start much further apart than that, something else is holding them up.
constexpr double small_task = 1e4;
constexpr double close_together = 1e5;
constexpr std::size_t many_tasks = 100;

std::string blame(std::string_view culprit, const std::string& evidence) {
  return fmt::format("The likeliest limit is {}: {}.", culprit, evidence);
}

std::string blame_work(const analysis& facts, const device_use& busiest) {
  const device_use* idlest = &busiest;
  for (const device_use& each : facts.devices) {
    if (each.device == busiest.device && each.busy < idlest->busy) idlest = &each;
  }
  const std::string use =
      fmt::format("{} is busy {} of the time", busiest.name, show_share(busiest.busy, facts.span));
  if (idlest->busy < half_idle * busiest.busy) {
    return blame("an uneven share of the work", fmt::format("{}, and {} only {}", use, idlest->name,
                                                            show_share(idlest->busy, facts.span)));
  }
  return blame("the work itself",
               fmt::format("{}, and \"{}\" costs the most", use, facts.names[0].name));
}

std::string blame_chain(const analysis& facts) {
  const std::string share = show_share(facts.path_time, facts.span);
  const std::string& name = facts.path_names[0].name;
  return blame("a serial chain",
               facts.path.size() == 1
                   ? fmt::format("the one task \"{}\" takes {} of the time", name, share)
                   : fmt::format("{} that have to run one after another take {} of the time, and "
                                 "\"{}\" the most of that",
                                 show_count(facts.path.size(), "task"), share, name));
}

} // namespace

std::string likeliest_limit(const analysis& facts) {
  if (facts.tasks == 0) return "No task ran.";
  const auto tasks = static_cast<double>(facts.tasks);
  const device_use& busiest = *std::ranges::max_element(facts.devices, {}, &device_use::busy);
  const device_use& hungriest = *std::ranges::max_element(facts.devices, {}, &device_use::starved);
  if (busiest.busy >= fully_busy * facts.span) return blame_work(facts, busiest);
  if (hungriest.starved >= much_starved * facts.span) {
    return blame("transfers",
                 fmt::format("for {} of the time, {} runs nothing while its data is on the way",
                             show_share(hungriest.starved, facts.span), hungriest.name));
  }
  const bool is_chained = facts.path_time >= long_chain * facts.span;
  const bool has_long_links =
      facts.path_time >= small_task * static_cast<double>(facts.path.size());
  if (is_chained && has_long_links) return blame_chain(facts);
  if (facts.tasks >= many_tasks && facts.work < small_task * tasks &&
      facts.span < close_together * tasks) {
    return blame("tasks that are too small",
                 fmt::format("they take {} on average, so the time goes into submitting and "
                             "starting them",
                             show_time(facts.work / tasks)));
  }
  if (facts.still >= much_still * facts.span) {
    return blame("the program that submits the tasks",
                 fmt::format("for {} of the time, no task runs and nothing moves",
                             show_share(facts.still, facts.span)));
  }
  if (is_chained) return blame_chain(facts);
  if (busiest.busy >= half_idle * facts.span) return blame_work(facts, busiest);
  return blame(
      "too few tasks at a time",
      fmt::format("even the busiest device, {}, is busy only {} of the time, and no chain of "
                  "dependencies explains that",
                  busiest.name, show_share(busiest.busy, facts.span)));
}

} // namespace quiesce::cli::reporting
