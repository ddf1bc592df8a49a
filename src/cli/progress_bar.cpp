// Redraws with carriage returns and spaces alone, which every terminal understands.
#include "cli/explore/progress_bar.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

namespace quiesce::cli {

progress_bar::progress_bar(int runs) : runs_(runs), enabled_(isatty(STDERR_FILENO) != 0) {}

void progress_bar::show(int finished, std::uint64_t seed, double seconds) {
  if (!enabled_) return;
  constexpr std::size_t width = 20;
  std::string line =
      fmt::format("[{:<{}}] {}/{}, seed {}, {} s", std::string(width * finished / runs_, '#'),
                  width, finished, runs_, seed, static_cast<std::int64_t>(seconds));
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
  if (!shown_.empty()) std::fprintf(stderr, "\r%*s\r", static_cast<int>(shown_.size()), "");
  shown_.clear();
}

} // namespace quiesce::cli
