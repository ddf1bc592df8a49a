// Gathers how each rank's share of a save or a check has gone, and gives all ranks one outcome.
//
// Tasks on files do not throw. They note their error, and the task that judges throws the first, so
// that a full disk is one error and not one for each chunk.
#pragma once

#include "frontends/checkpoint/item.hpp"

#include <mutex>

namespace quiesce::checkpoints {

/// The first error among one rank's tasks. Any thread may call any member.
class first_error {
public:
  /// Calls `action` unless there has been one.
  template <class Action> void attempt(Action&& action) noexcept {
    try {
      if (text().empty()) action();
    } catch (const std::exception& problem) {
      const std::lock_guard lock(mutex_);
      if (text_.empty()) text_ = problem.what();
    }
  }
  std::string text() {
    const std::lock_guard lock(mutex_);
    return text_;
  }

private:
  std::mutex mutex_;
  std::string text_;
};

class agreement {
public:
  /// One for each item.
  using sums = std::vector<std::uint64_t>;

  /// Every rank makes it, and calls the members, at the same point.
  agreement(runtime& rt, std::size_t items, location where);

  /// For this rank's tasks: the access by which each adds to its item's checksum.
  auto adding() const { return reduce(sums_); }
  /// Once this rank's tasks have ended, calls `finish`. Once all ranks' have, and none with an
  /// error, calls `judge` on rank 0 with each rank's sums. `clean_up` follows there in any case.
  /// All three run off the cores. The event has the outcome.
  event conclude(std::function<void()> finish, std::function<void(const std::vector<sums>&)> judge,
                 std::function<void()> clean_up);

  const std::shared_ptr<first_error> error = std::make_shared<first_error>();

private:
  runtime& rt_;
  location where_;
  data<std::uint64_t> sums_;
};

/// Every rank calls it. This rank's result is written once `action` has run off the cores on rank
/// 0, after `earlier` there, and has its error.
data<char> start_on_first_rank(runtime& rt, std::function<void()> action, const event& earlier,
                               location where);

} // namespace quiesce::checkpoints
