#include "tools/cli/explore/explore.hpp"

#include "base/text/escape.hpp"
#include "tools/cli/explore/run.hpp"
#include "tools/cli/terminal/console.hpp"
#include "tools/cli/terminal/progress_bar.hpp"
#include "tools/io/error.hpp"

#include <algorithm>
#include <cstring>
#include <map>

namespace quiesce::cli {
namespace {

constexpr std::size_t kept_mebibytes = 32;
constexpr std::size_t output_lines_shown = 10;
/// Enough for a stall report, or for a sanitizer's.
constexpr std::size_t error_lines_shown = 60;

using variables = std::map<std::string, std::string>;

/// The environment, less the seed.
variables inherited_variables() {
  variables all;
  for (char* const* entry = environ; *entry; ++entry) {
    if (const char* const sign = std::strchr(*entry, '=')) {
      all.emplace(std::string_view(*entry, sign), sign + 1);
    }
  }
  all.erase("QUIESCE_SCHEDULE");
  return all;
}

program_call call_for(const explore_plan& plan, std::uint64_t seed) {
  variables all = inherited_variables();
  all["QUIESCE_SCHEDULE"] = std::to_string(seed);
  // Short, so that a run that hangs late still reports in time.
  if (std::string& stall = all["QUIESCE_STALL"]; stall.empty()) {
    stall = fmt::format("{:g}", std::min(plan.timeout / 4, 5.0));
  }
  program_call result{.words = plan.command, .environment = {}};
  for (const auto& [name, value] : all) {
    result.environment.push_back(fmt::format("{}={}", name, value));
  }
  return result;
}

/// It repeats the runtime's other settings, which may have been given for this command alone.
std::string replay_command(const explore_plan& plan, std::uint64_t seed,
                           const repeated_input& input) {
  std::string text = fmt::format("QUIESCE_SCHEDULE={}", seed);
  for (const auto& [name, value] : inherited_variables()) {
    if (name.starts_with("QUIESCE_"))
      text += fmt::format(" {}={}", name, detail::shell_word(value));
  }
  for (const std::string& word : plan.command) text += ' ' + detail::shell_word(word);
  if (const auto path = input.as_file()) text += " < " + detail::shell_word(*path);
  return text;
}

std::string describe_tail(std::string_view stream, const std::vector<std::string>& lines) {
  if (lines.empty()) return "";
  std::string text = fmt::format("\nIts standard {}:\n", stream);
  for (const std::string& line : lines) text += fmt::format("  {}\n", line);
  return text;
}

std::string describe_ending(const std::optional<child::ending>& ending, double timeout) {
  if (!ending) {
    return fmt::format("hung: it was killed at the time limit of {:g} s (--timeout)", timeout);
  }
  if (!ending->by_signal) return fmt::format("failed with exit status {}", ending->number);
  return fmt::format("failed with signal {} ({})", ending->number, strsignal(ending->number));
}

/// Nothing if the program succeeded.
std::optional<std::string> describe_failure(const explore_plan& plan, std::uint64_t seed,
                                            const run_result& result) {
  if (result.ending && !result.ending->by_signal && result.ending->number == 0) return std::nullopt;
  return fmt::format("Seed {} {}.\n{}{}{}", seed, describe_ending(result.ending, plan.timeout),
                     seed == 0 ? "That seed runs tasks in the order of submission, so the order is "
                                 "unlikely to be the cause.\n"
                               : "",
                     describe_tail("output", result.output.last_lines(output_lines_shown)),
                     describe_tail("error", result.errors.last_lines(error_lines_shown)));
}

/// Nothing if the outputs are the same.
std::optional<std::string> describe_difference(std::uint64_t first_seed, const transcript& first,
                                               std::uint64_t seed, const transcript& output) {
  if (output.same_as(first)) return std::nullopt;
  std::string text =
      fmt::format("The output of seed {} differs from that of seed {}", seed, first_seed);
  if (const auto found = output.first_difference(first)) {
    const std::size_t width = std::to_string(seed).size();
    text += fmt::format(", first in line {}:\n  seed {:>{}}: {}\n  seed {}: {}\n", found->line,
                        first_seed, width, found->theirs, seed, found->ours);
  } else {
    text += fmt::format(", somewhere after the first {} MiB.\n", kept_mebibytes);
  }
  return text + "If it is meant to vary, as timings do, use --ignore-output.\n";
}

std::string describe_success(const explore_plan& plan) {
  if (plan.runs == 1) return fmt::format("1 run passed (seed {}).\n", plan.first_seed);
  return fmt::format("{} runs passed{} (seeds {} to {}).\n", plan.runs,
                     plan.ignore_output ? "" : " with the same output", plan.first_seed,
                     plan.first_seed + (plan.runs - 1));
}

} // namespace

void explore(const explore_plan& plan) {
  const run_limits limits{.seconds = plan.timeout,
                          .output = plan.ignore_output ? 0 : kept_mebibytes << 20U};
  repeated_input input;
  progress_bar bar;
  std::optional<transcript> first_output;
  for (int finished = 0; finished < plan.runs; ++finished) {
    const std::uint64_t seed = plan.first_seed + finished;
    run_result result = run(call_for(plan, seed), input, limits, [&](double seconds) {
      bar.show(static_cast<double>(finished) / plan.runs,
               fmt::format("{}/{}, seed {}, {:.0f} s", finished, plan.runs, seed, seconds));
    });
    std::optional<std::string> finding = describe_failure(plan, seed, result);
    if (!finding && first_output) {
      finding = describe_difference(plan.first_seed, *first_output, seed, result.output);
    }
    if (finding) {
      bar.erase();
      print(*finding);
      print(fmt::format("\nTo replay it:\n  {}\n\n", replay_command(plan, seed, input)));
      throw io::error("run {} of {} did not pass", finished + 1, plan.runs);
    }
    if (!first_output && !plan.ignore_output) first_output = std::move(result.output);
  }
  bar.erase();
  print(describe_success(plan));
}

} // namespace quiesce::cli
