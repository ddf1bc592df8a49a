// One loop serves the three pipes, the signals and the clock, so that none can block another.
#include "tools/cli/explore/run.hpp"

#include "tools/cli/explore/signal_watch.hpp"
#include "tools/cli/terminal/stopwatch.hpp"
#include "tools/io/error.hpp"

#include <sys/ioctl.h>

#include <cerrno>

namespace quiesce::cli {
namespace {

constexpr int tick_milliseconds = 50;
/// How long the pipes may stay open once the program has ended. A filter that it started may still
/// be passing its output on, but a server would hold them for ever.
constexpr double grace_seconds = 0.25;

/// Takes what `pipe` holds now, without blocking. Returns false if it held nothing.
bool collect(const io::descriptor& pipe, transcript& into) {
  int waiting = 0;
  if (!pipe || ioctl(pipe.get(), FIONREAD, &waiting) != 0 || waiting == 0) return false;
  std::string bytes(static_cast<std::size_t>(waiting), '\0');
  const ssize_t count = read(pipe.get(), bytes.data(), bytes.size());
  if (count < 0) throw io::error("cannot read the program's output: {}", io::system_reason());
  into.append({bytes.data(), static_cast<std::size_t>(count)});
  return true;
}

} // namespace

run_result run(program_call what, repeated_input& input, const run_limits& limits,
               const std::function<void(double)>& on_tick) {
  run_result result{std::nullopt, transcript(limits.output), transcript(0)};
  pipe_ends output;
  pipe_ends errors;
  // Declared first, so that the program has been killed by the time that it lets a signal through.
  const signal_watch signals;
  const child program(std::move(what),
                      {input.restart().get(), output.write_end.get(), errors.write_end.get()});
  output.write_end.close();
  errors.write_end.close();

  const stopwatch clock;
  double suspended = 0;
  double deadline = limits.seconds;
  while (true) {
    suspended += signals.attend(program.group());
    const double now = clock.seconds() - suspended;
    if (!result.ending) {
      result.ending = program.ended();
      if (result.ending) deadline = now + grace_seconds;
    }
    if (now >= deadline || (result.ending && !output.read_end && !errors.read_end)) break;
    on_tick(now);

    std::array<pollfd, 4> ready{{{output.read_end.get(), POLLIN, 0},
                                 {errors.read_end.get(), POLLIN, 0},
                                 input.awaited(),
                                 {signals.alarm(), POLLIN, 0}}};
    if (poll(ready.data(), ready.size(), tick_milliseconds) < 0 && errno != EINTR) {
      throw io::error("cannot wait for the program: {}", io::system_reason());
    }
    if (ready[0].revents != 0 && !collect(output.read_end, result.output)) output.read_end.close();
    if (ready[1].revents != 0 && !collect(errors.read_end, result.errors)) errors.read_end.close();
    if (ready[2].revents != 0) input.advance();
  }
  collect(output.read_end, result.output);
  collect(errors.read_end, result.errors);
  return result;
}

} // namespace quiesce::cli
