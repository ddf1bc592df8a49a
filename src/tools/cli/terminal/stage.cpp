#include "tools/cli/terminal/stage.hpp"

#include "tools/cli/ranks/ranks.hpp"
#include "tools/cli/terminal/stopwatch.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>

namespace quiesce::cli {
namespace {

constexpr double quiet_seconds = 0.5;
constexpr std::chrono::milliseconds redraw_period{100};

const stopwatch since_start;

double flops_so_far(const runtime& rt) {
  double total = 0;
  for (const device& each : rt.devices()) total += rt.usage(each).flops;
  return total;
}

} // namespace

stage::stage(std::string doing, gauge done) : doing_(std::move(doing)), done_(std::move(done)) {
  if (!bar_.has_terminal() || ranks::own() != 0) return;
  // The reader of a pipe may be about to print our last line on the same terminal.
  if (struct stat out{}; fstat(STDOUT_FILENO, &out) != 0 || !S_ISFIFO(out.st_mode)) draw();
  try {
    painter_ = std::jthread([this](const std::stop_token& ended) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any nap;
      while (!nap.wait_for(lock, ended, redraw_period, [&] { return ended.stop_requested(); }))
        draw();
    });
  } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): the work needs no bar.
  }
}

void stage::draw() noexcept try {
  const double seconds = since_start.seconds();
  if (seconds < quiet_seconds) return;
  const std::string text = fmt::format("{}, {:.0f} s", doing_, seconds);
  // Counts of flops are rough, and the stage is not over while it is shown.
  const double share = std::min(done_ ? done_() : -1, 0.99);
  if (!(share >= 0)) return bar_.show({}, text);
  bar_.show(share, fmt::format("{:2.0f}% {}", 100 * share, text));
} catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): the next turn may have memory.
}

gauge flops_gauge(const runtime& rt, double flops) {
  return [&rt, before = flops_so_far(rt), own = std::max(flops, 1.0) / rt.ranks()] {
    return (flops_so_far(rt) - before) / own;
  };
}

} // namespace quiesce::cli
