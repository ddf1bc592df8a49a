// A line on standard error that shows how far the runs have got. Only a terminal gets it.
#pragma once

#include <cstdint>
#include <string>

namespace quiesce::cli {

class progress_bar {
public:
  explicit progress_bar(int runs);
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;
  ~progress_bar() { erase(); }

  /// `seconds` is the age of the current run. Writes only if the line changes.
  void show(int finished, std::uint64_t seed, double seconds);
  void erase() noexcept;

private:
  int runs_;
  bool enabled_;
  std::string shown_;
};

} // namespace quiesce::cli
