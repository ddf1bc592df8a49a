// A line on standard error that shows how far the work has got. Only a terminal gets it, and only
// while the command is not one of its background jobs.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace quiesce::cli {

class progress_bar {
public:
  progress_bar();
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;
  ~progress_bar() { erase(); }

  bool has_terminal() const noexcept { return has_terminal_; }
  /// `share` is from 0 to 1; without one, a mark goes to and fro. Writes only if the line changes.
  void show(std::optional<double> share, std::string_view text);
  void erase() noexcept;

private:
  bool has_terminal_;
  std::size_t mark_ = 0;
  std::string shown_;
};

} // namespace quiesce::cli
