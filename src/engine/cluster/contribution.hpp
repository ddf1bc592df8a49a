// What the ranks tell one another at the end of a collective call, and how it adds up.
//
// An error is left out of the verdict only if the program has caught it on every rank already.
// That is so if each has caught that very error, or if each has caught one of its own that is like
// it, as happens when a task that every rank runs for itself fails everywhere. If all have
// caught the same errors, their sums show that, however many those were.
#pragma once

#include "engine/graph/failure.hpp"

#include <map>
#include <optional>
#include <span>

namespace quiesce::detail {

/// A verdict has so many errors at most.
inline constexpr std::size_t most_shared_errors = 100;

/// The likeness of an error that stands for many, which only the sums can leave out.
inline constexpr std::uint64_t summary_signature = 2;

/// By the bytes of a note: how many ranks have made it, and the first of them.
using view_report_counts = std::map<std::string, std::pair<int, int>>;

/// One rank's part. It belongs to the exchange's lock from the vote until the outcome has ended.
struct contribution {
  struct entry {
    handle<failure> error;
    /// 0 unless it has been caught here. Errors that are alike have the same odd number.
    std::uint64_t signature = 0;
  };

  std::vector<entry> errors;
  /// The sum of the weights of all that has been caught here.
  std::uint64_t caught = 0;
  std::vector<std::string> view_reports;
  /// For an acquire, from the owner: the size of its view, if the others cannot know that. The
  /// outcome gives it to all.
  std::optional<std::uint64_t> rows;

  /// These two are the same on every rank.
  failure_list agreed_errors;
  view_report_counts all_view_reports;
};

/// The votes of some ranks, as they travel. It is a state machine without threads.
class partial_result {
public:
  /// An error from another rank that has been caught here only counts towards leaving it out.
  void add_error(std::span<const std::byte> encoded, std::uint64_t signature, bool remote);
  void add_caught(std::uint64_t sum);
  void add_rows(std::uint64_t rows) { rows_ = {rows}; }
  void add_view_report(const std::string& report, int rank);
  /// Adds what `pack` gave on another rank. Earlier errors stay ahead.
  void merge(std::span<const std::byte> packed);
  /// Once it has the votes of all: leaves only the verdict and the notes.
  void finish(int ranks);
  /// Empty if there is nothing to tell.
  std::vector<std::byte> pack() const;

  std::vector<std::string> errors() const;
  const view_report_counts& view_reports() const noexcept { return view_reports_; }
  std::optional<std::uint64_t> rows() const noexcept {
    return rows_.empty() ? std::nullopt : std::optional(rows_.front());
  }

private:
  void append(std::string encoded, std::uint64_t signature);

  std::vector<std::pair<std::string, std::uint64_t>> errors_;
  /// How many ranks have caught an error, by its identity and by its likeness.
  std::map<std::uint64_t, int> catchers_;
  /// How many ranks have each sum.
  std::map<std::uint64_t, int> sums_;
  /// One or none.
  std::vector<std::uint64_t> rows_;
  view_report_counts view_reports_;
  std::size_t uncaught_ = 0;
};

} // namespace quiesce::detail
