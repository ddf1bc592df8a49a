// Holds a rank's events until they can be shipped to the rank that has the file. Any thread may
// call any member.
#pragma once

#include "engine/trace/clock_map.hpp"
#include "engine/trace/trace_sink.hpp"

#include <deque>
#include <mutex>

namespace quiesce::detail {

class trace_spool final : public trace_sink {
public:
  /// Events are kept in batches of about `batch_size` bytes. Whoever ships them also makes them, so
  /// nobody can be made to wait for room: what does not fit in `limit` bytes is dropped.
  trace_spool(int rank, clock_map clock, std::size_t batch_size, std::size_t limit)
      : rank_(rank), batch_size_(batch_size), limit_(limit), clock_(std::move(clock)) {}

  void append(std::string_view events) override;
  void flush() noexcept override {}
  std::string take_problem() override;
  bool has_runtime(std::uint32_t /*number*/) override { return false; }
  double file_time(double time) noexcept override;

  /// The oldest batch, or nothing. With `only_full`, one that is still growing stays.
  std::string take(bool only_full);
  /// For a round trip to the file's clock that has just ended.
  void correct_clock(double asked, double answered);
  /// Later events have no way to the file, and are not missed.
  void close() noexcept;

private:
  const int rank_;
  const std::size_t batch_size_;
  const std::size_t limit_;

  /// Guards the rest.
  std::mutex mutex_;
  clock_map clock_;
  std::deque<std::string> batches_;
  std::size_t held_ = 0;
  std::uint64_t dropped_ = 0;
  bool closed_ = false;
};

} // namespace quiesce::detail
