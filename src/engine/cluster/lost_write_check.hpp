// Finds the changes that are lost when every rank has a view to write and only the owner's is kept.
//
// Each other rank's view is a copy. As it ends, that rank makes a note of its changes, and the next
// collective call takes the notes to the owner. The owner keeps a fingerprint of what its own view
// ended with until it has compared that with all of them. None of this is in the graph, so nothing
// waits for a view that would not have waited for it anyway. What cannot be checked is reported,
// and is no error.
//
// `close` may be called by any thread; the rest need the cluster's turn. Hold no lock: they run
// user code.
#pragma once

#include "engine/cluster/contribution.hpp"
#include "engine/cluster/fingerprint.hpp"

#include <optional>

namespace quiesce::detail {

class lost_write_check {
public:
  lost_write_check(core& runtime, int rank, int ranks) noexcept
      : owner_(runtime), rank_(rank), ranks_(ranks) {}

  /// Every rank calls it, once all have been granted their view of `target`.
  void open(node& view, datum& target, location where) noexcept;
  /// The view is about to end.
  void close(const node& view) noexcept;
  /// Before the last collective call. Views that outlive it count as they are.
  void close_all() noexcept;

  /// The notes for the next collective call.
  std::vector<std::string> view_reports();
  /// That call has ended. It took the first `told` of this rank's notes. True, on every rank, if
  /// they may have shown an owner a loss.
  bool read(const view_report_counts& all, std::size_t sent);
  /// The errors that this rank has found as an owner. They stay until the program has had them.
  failure_list lost_writes();
  void forget(const failure_list& delivered);

private:
  struct record {
    std::string description;
    fingerprint::source view{};
    /// What keeps the view's memory, until somebody begins to close it.
    datum* shown = nullptr;
    bool is_ours = false;
    /// Another rank's: what its copy began as. Ours: what the view ended with. Nothing until then,
    /// or if it could not be had.
    std::optional<fingerprint> kept;
    bool closed = false;
    bool reported_undecided = false;
    /// The ranks that have not told us of their view, and the changes to compare, with their rank.
    int unreported = 0;
    std::vector<std::pair<std::string, int>> changes;
  };

  void close(std::uint64_t number) noexcept;
  void compare(record& view, std::string& report);
  void compare_all(std::unique_lock<std::mutex> lock);

  core& owner_;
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
