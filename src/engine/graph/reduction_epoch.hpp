// An epoch is the reductions into one area, with one operator, since that area was last used
// otherwise.
//
// A datum with no storage stands for the epoch. Its tasks use that one and not the area, so they
// wait for nothing on the area's account; their bodies get private copies. The next other access to
// the area closes the epoch with a task that follows them all, and folds the copies into the area.
#pragma once

#include "engine/graph/datum.hpp"

#include <quiesce/reduce.hpp>

#include <optional>

namespace quiesce::detail {

class reduction_epoch {
public:
  /// `model` is the datum that stands for it, and owns it. Each of `devices` gets a copy.
  reduction_epoch(datum& model, const rectangle& covered, const reducer& folding,
                  std::size_t devices);

  /// Whether another task may join.
  bool accepts(const rectangle& other, const reducer& folding, std::size_t devices) const noexcept;

  bool has_operator(const reducer& folding) const noexcept;

  /// A private copy for a CPU body. Any thread may call these two, with the number of its
  /// worker slot if it has one.
  datum& lease(std::optional<std::size_t> worker);
  void give_back(datum& copy, std::optional<std::size_t> worker) noexcept;
  std::size_t host_copies() noexcept {
    const std::lock_guard lock(lock_);
    return on_host_.size();
  }
  /// The one for a device, whose tasks follow one another on one stream.
  datum& copy_on(int memory_node) const noexcept {
    return *on_devices_[static_cast<std::size_t>(memory_node - 1)];
  }
  std::size_t devices() const noexcept { return on_devices_.size(); }

  /// Once all its tasks have ended: folds the copies into one cell of the area.
  void merge_into(datum& cell, bool has_contents);

  const rectangle area;
  /// The same in the program's own datum, which is only to be compared.
  const datum* origin = nullptr;
  rectangle origin_area;
  /// If it reduces into an alias, the sequence number of that alias's parent.
  std::uint64_t among_children_of = 0;
  /// Until it is closed, one of the cells that it covers.
  datum* first_cell = nullptr;
  const bool in_order;
  /// These two belong to the submission lock.
  bool closed = false;
  /// Its tasks wait for a milestone.
  bool held_back = false;

private:
  struct alignas(cache_line) slot {
    std::atomic<datum*> copy{nullptr};
  };

  handle<datum> make_copy() const;
  slot* slot_of(std::optional<std::size_t> worker) noexcept;

  datum& model_;
  decltype(reducer::fold) fold_;
  /// Never empty, so that even an operator without state has an address.
  std::vector<std::byte> op_;
  std::vector<std::byte> identity_;
  /// Where each core left its copy.
  std::vector<slot> slots_;
  std::vector<handle<datum>> on_devices_;
  /// The lock guards these two.
  std::vector<handle<datum>> on_host_;
  std::vector<datum*> spare_;
  spin_lock lock_;
};

/// What a use needs storage for on a device.
inline datum& stored(const edge& use, int memory_node) noexcept {
  return use.how == mode::reduce ? use.target->reduction->copy_on(memory_node) : *use.target;
}

} // namespace quiesce::detail
