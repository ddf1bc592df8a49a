// Finds the changes that are lost when every rank has a view to write and only the owner's is kept.
//
// Every rank but the owner has a copy. When its view ends, it records its changes in a view report,
// and the next collective call takes the reports to the owner. The owner keeps a fingerprint of its
// own view's final contents until it has compared that with all the reports. None of this is in the
// graph, so it adds no dependency on a view. A view that cannot be checked gives a warning, not an
// error.
//
// Any thread may call `close`; the other members need the submit guard. Hold no lock when calling
// them: they run user code.
#pragma once

#include "engine/cluster/contribution.hpp"
#include "engine/cluster/fingerprint.hpp"

#include <optional>

namespace quiesce::detail {

class lost_write_check {
public:
  lost_write_check(context& runtime, int rank, int ranks) noexcept
      : owner_(runtime), rank_(rank), ranks_(ranks) {}

  /// Every rank calls it, once all have been granted their view of `target`.
  void open(node& view, datum& target, location where) noexcept;
  /// The view is about to end.
  void close(const node& view) noexcept;
  /// Before the last collective call. Views that are still open are compared as they are now.
  void close_all() noexcept;

  /// The reports for the next collective call.
  std::vector<std::string> view_reports();
  /// For the result of that call, which took the first `sent` of this rank's reports. True, on
  /// every rank, if an owner may have found a lost write.
  bool read(const view_report_counts& all, std::size_t sent);
  /// The errors that this rank has found as an owner. They stay until they have been delivered.
  failure_list lost_writes();
  void forget(const failure_list& delivered);

private:
  struct record {
    std::string description;
    fingerprint::source view{};
    /// The datum that keeps the view's memory. Null once a thread has begun to close the view.
    datum* shown = nullptr;
    bool is_ours = false;
    /// If another rank is the owner, the first contents of our copy; otherwise the final contents
    /// of our view. Empty until those are known, or if the fingerprint could not be taken.
    std::optional<fingerprint> kept;
    bool closed = false;
    bool reported_undecided = false;
    /// How many ranks have not reported yet; and the changes to compare, each with its rank.
    int unreported = 0;
    std::vector<std::pair<std::string, int>> changes;
  };

  void close(std::uint64_t number) noexcept;
  void compare(record& view, std::string& report);
  void compare_all(std::unique_lock<std::mutex> lock);

  context& owner_;
  const int rank_;
  const int ranks_;
  std::uint64_t opened_ = 0;

  /// Guards the rest.
  std::mutex mutex_;
  std::map<std::uint64_t, record> records_;
  std::vector<std::string> view_reports_;
  failure_list lost_writes_;
};

} // namespace quiesce::detail
