// What a running task holds of the program's data, and so which children may take its place. It
// does not change once it is made, so any thread may read it.
#pragma once

#include "engine/graph/datum.hpp"

#include <boost/container/small_vector.hpp>

#include <unordered_map>

namespace quiesce::detail {

/// The task's uses of one of the program's data, or of aliases of it.
struct held_datum {
  struct argument {
    rectangle area;
    bool writes_all;
    bool writes_some;
  };

  datum* origin;
  /// Those that are in a queue. They do not overlap.
  boost::container::small_vector<edge*, 1> uses{}; // NOLINT(readability-redundant-member-init)
  boost::container::small_vector<argument, 1>
      arguments{}; // NOLINT(readability-redundant-member-init)
  /// The least rectangle with all of them.
  rectangle extent{}; // NOLINT(readability-redundant-member-init)
  /// It has one use, of all of the origin, whose size may then change.
  bool is_entire = false;
  bool writes = false;
};

/// How a child's accesses stand to its parent's.
struct child_access {
  /// One of them names some of what the parent holds.
  bool shares_data = false;
  /// The first that the parent has not made, and does not hold in a sufficient mode; or null.
  const use* outside = nullptr;
  bool conflicts = false;
  /// One of them names data that the parent has made.
  bool uses_own_data = false;

  bool takes_place() const noexcept { return shares_data && !outside; }
};

inline bool is_made_by(const node& task, const datum& whole) noexcept {
  return whole.made_by == task.sequence || whole.made_by == made_by_anybody;
}

class held_data {
public:
  explicit held_data(const node& task);

  child_access compare(std::span<const use> accesses) const noexcept;

  std::span<const held_datum> all() const noexcept { return {held_.data(), held_.size()}; }
  /// Null if the task holds none of that whole.
  const held_datum* find(const datum& origin) const noexcept;
  /// The task's use of the epoch that a child with this access can join, or null.
  edge* find_epoch(const use& access) const noexcept;
  /// Whether the task writes any of `area`.
  bool writes_to(const held_datum& held, const rectangle& area) const noexcept;

private:
  const held_datum::argument* argument_with(const held_datum& held,
                                            const rectangle& area) const noexcept;
  void compare_one(const use& access, child_access& result) const noexcept;

  const node& task_;
  boost::container::small_vector<held_datum, 1> held_;
  /// By origin, if the task has many uses.
  std::unique_ptr<std::unordered_map<const datum*, std::size_t>> index_;
  std::vector<edge*> epochs_;
  /// Children mostly go through the arguments in order, so a search starts where the last one
  /// ended. Relaxed: it is only a guess.
  mutable std::atomic<std::size_t> last_argument_{0};
};

} // namespace quiesce::detail
