#include "engine/graph/unseen_errors.hpp"

#include <fmt/format.h>

#include <utility>

namespace quiesce::detail {
namespace {

constexpr std::size_t most_errors_shown = 10;

} // namespace

void unseen_errors::add(std::span<const handle<failure>> errors) {
  for (const handle<failure>& each : errors) {
    if (each->seen) continue;
    note added{each->seen, fmt::format("{}: {}", each->origin, message_of(each->exception))};
    const std::lock_guard lock(mutex_);
    if (notes_.size() >= sweep_at_) sweep();
    notes_.push_back(std::move(added));
  }
}

void unseen_errors::sweep() {
  std::size_t final_notes = 0;
  for (note& each : std::exchange(notes_, {})) {
    const bool is_final = each.seen.is_last_copy();
    if (each.seen) continue;
    if (is_final && ++final_notes > most_errors_shown) {
      ++untold_;
    } else {
      notes_.push_back(std::move(each));
    }
  }
  sweep_at_ = (2 * notes_.size()) + 64;
}

std::string unseen_errors::take_report() {
  const std::lock_guard lock(mutex_);
  std::string report;
  std::size_t shown = 0;
  for (note& each : std::exchange(notes_, {})) {
    if (each.seen.exchange(true)) continue;
    if (shown++ < most_errors_shown) {
      report += fmt::format("quiesce: nobody waited for the error of {}\n", each.text);
    } else {
      ++untold_;
    }
  }
  if (const std::size_t more = std::exchange(untold_, 0); more > 0) {
    report += fmt::format("quiesce: nor for {} more errors\n", more);
  }
  return report;
}

} // namespace quiesce::detail
