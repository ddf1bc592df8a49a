// Redraws with carriage returns and spaces alone, which every terminal understands.
#include "tools/cli/terminal/progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace quiesce::cli {
namespace {

constexpr std::size_t bar_width = 20;

bool is_in_background() noexcept {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

} // namespace

progress_bar::progress_bar() : has_terminal_(isatty(STDERR_FILENO) != 0) {}

void progress_bar::show(std::optional<double> share, std::string_view text) {
  if (!has_terminal_ || is_in_background()) return;
  mark_ = (mark_ + 1) % (2 * (bar_width - 1));
  const std::string bar =
      share ? std::string(static_cast<std::size_t>(std::clamp(*share, 0.0, 1.0) * bar_width), '#')
            : std::string(std::min(mark_, (2 * (bar_width - 1)) - mark_), ' ') + '#';
  std::string line = fmt::format("[{:<{}}] {}", bar, bar_width, text);
  if (line.size() < shown_.size()) line.resize(shown_.size(), ' ');
  // A line that wraps could not be drawn over.
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  if (window.ws_col > 0 && line.size() >= window.ws_col) line.resize(window.ws_col - 1U);
  if (line == shown_) return;
  shown_ = std::move(line);
  std::fprintf(stderr, "\r%s", shown_.c_str());
}

void progress_bar::erase() noexcept {
  if (!shown_.empty() && !is_in_background())
    std::fprintf(stderr, "\r%*s\r", static_cast<int>(shown_.size()), "");
  shown_.clear();
}

} // namespace quiesce::cli
