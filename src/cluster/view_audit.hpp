// Finds the changes that are lost when every rank has a view to write and only the owner's is kept.
//
// Each other rank's view is a copy. As it ends, that rank makes a note of the elements that it
// changed and of a hash of their values, and the next collective call takes the notes to the owner.
// The owner keeps what its own view ended with until it has compared that with all of them. None of
// this is in the graph, so nothing waits for a view that would not have waited for it anyway.
//
// `close` may be called by any thread; the rest need the cluster's turn.
#pragma once

#include "cluster/ballot.hpp"
#include "graph/datum.hpp"

#include <optional>

namespace quiesce::detail {

class view_audit {
public:
  view_audit(int rank, int ranks) noexcept : rank_(rank), ranks_(ranks) {}

  /// Every rank calls it, once all have been granted their view of `target`.
  void open(node& view, datum& target, location where) noexcept;
  /// The view is about to end. It runs user code: hold no lock.
  void close(const node& view) noexcept;

  /// The notes for the next collective call.
  std::vector<std::string> notes();
  /// That call has ended. It took the first `told` of this rank's notes.
  void read(const note_counts& all, std::size_t told);
  /// Whether an owner may have found a loss since `take_losses`. The same on every rank.
  bool has_heard_changes() const noexcept { return heard_changes_; }
  /// The errors that this rank has found, as an owner or for want of memory.
  failure_list take_losses();

private:
  /// Elements in one run, without padding; or an object's bytes, as one element.
  using contents = std::vector<std::byte>;

  struct record {
    std::string description;
    padding_clearer clear_padding = nullptr;
    /// The bytes that count as changed together.
    std::size_t unit = 1;
    bool is_object = false;
    bool is_ours = false;
    /// Another rank's: what its copy began as, or what each element did. Ours: what the view ended
    /// with. Nothing until then, or if it could not be had.
    std::optional<contents> kept;
    bool closed = false;
    /// The ranks that have not told us of their view, and the changes to compare, with their rank.
    int unheard = 0;
    std::vector<std::pair<std::string, int>> changes;
  };

  void compare_all();
  void give_up(const record& view) noexcept;

  const int rank_;
  const int ranks_;
  std::uint64_t opened_ = 0;
  bool heard_changes_ = false;

  /// Guards the rest.
  std::mutex mutex_;
  std::map<std::uint64_t, record> records_;
  std::vector<std::string> notes_;
  failure_list losses_;
};

} // namespace quiesce::detail
