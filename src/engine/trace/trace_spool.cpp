#include "engine/trace/trace_spool.hpp"

#include "engine/trace/trace_file.hpp"

#include <fmt/format.h>

#include <utility>

namespace quiesce::detail {

void trace_spool::append(std::string_view events) {
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  const bool names_lane = events.starts_with(",\n{\"ph\":\"M\""); // Later events need those.
  if (held_ + events.size() > limit_ && !names_lane) {
    dropped_ += static_cast<std::uint64_t>(std::ranges::count(events, '\n'));
    return;
  }
  if (batches_.empty() || batches_.back().size() + events.size() > batch_size_)
    batches_.emplace_back();
  batches_.back() += events;
  held_ += events.size();
}

std::string trace_spool::take_problem() {
  const std::lock_guard lock(mutex_);
  if (dropped_ == 0) return {};
  return fmt::format("the trace lacks {} events of rank {}, which came faster than they could be "
                     "shipped to the file; trace fewer ranks or longer tasks",
                     std::exchange(dropped_, 0), rank_);
}

double trace_spool::file_time(double time) noexcept {
  const std::lock_guard lock(mutex_);
  return clock_(time);
}

std::string trace_spool::take(bool only_full) {
  const std::lock_guard lock(mutex_);
  if (batches_.size() < (only_full ? 2 : 1)) return {};
  std::string batch = std::move(batches_.front());
  batches_.pop_front();
  held_ -= batch.size();
  return batch;
}

void trace_spool::correct_clock(double asked, double answered) {
  const std::lock_guard lock(mutex_);
  clock_.correct({asked, answered, trace_now()}); // No later time has been mapped yet.
}

void trace_spool::close() noexcept {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  batches_.clear();
}

} // namespace quiesce::detail
