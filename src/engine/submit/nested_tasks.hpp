// The children of one running task that take its place in the order.
//
// They do not join the queues of the parent's data, where later tasks are waiting already. They use
// aliases: new data that have the same host storage, with queues, cells and device copies of their
// own. So among siblings everything works as it does among other tasks. Three kinds of edge and
// node tie the aliases to the parent:
//
//   held child  One that conflicts with the parent comes after it, until the parent waits for it.
//   holder      A sync node that shares the parent's place in the queues, so that later tasks wait.
//   closer      A sync node that follows the last use of the aliases. It brings them back to the
//               host, passes on their poison, and counts the holder down.
//
// If nothing but a closer waits for the parent, it needs no holder of its own, and its closer
// counts down the holder of its own parent. A chain of a million generations then takes the memory
// of one.
//
// The helpers of a parallel loop share the object with their caller. What changes in it belongs to
// the submission lock.
#pragma once

#include "engine/submit/graph_edit.hpp"
#include "engine/submit/held_data.hpp"
#include "engine/wait/child_tasks.hpp"

namespace quiesce::detail {

class nested_tasks final : public child_tasks {
public:
  /// A child's accesses, with aliases in place of its parent's data.
  struct translation {
    boost::container::small_vector<use, 4> accesses;
    boost::container::small_vector<handle<datum>, 4> parts;
  };

  /// Those of the calling body. Null if it is no body of `owner`, or the accesses cannot concern
  /// it.
  static nested_tasks* for_child(const context& owner, std::span<const use> accesses);
  /// Null unless the calling body has had a child on data that it holds.
  static nested_tasks* current() noexcept;

  const held_data& held() const noexcept { return held_; }
  /// Whether a child that conflicts with the parent has to be held. One of a device's body need not
  /// be, since the aliases are written only once that has finished.
  bool holds_back() const noexcept { return !on_device_; }
  bool has_aliases_of(const datum& origin) const noexcept;

  /// Whether a child with these accesses which comes after the nodes in `found`, would depend on a
  /// task that waits for the parent's place. It cannot take that place then. Hold no lock.
  bool depends_on_later_task(std::span<const use> accesses, std::vector<handle<node>> found);

  /// Whether a child on that datum would overtake one that keeps order, of any parent's.
  bool would_overtake(const datum& whole) const noexcept {
    return whole.left_out_at.load() > first_ancestor_;
  }

  /// For accesses that take the parent's place.
  void translate(graph_edit& edit, std::span<const use> accesses, translation& result);
  /// For a child whose uses are bound, and which is about to be linked.
  void adopt(node& child, std::span<const use> accesses, bool is_held) noexcept;
  /// For `QUIESCE_CHECK`. Without `outside`, the child depends on a later task. Hold no lock.
  void report_outsider(const use* outside, std::string_view name, location where) const;

  void release_for(node& target) override;
  void release(node& child) override;
  wait_end reclaim(const wait_request& request) override;
  void close() noexcept override;

  /// A child on the parent's data has been unable to take its place.
  std::atomic<bool> has_outsider{false};

  static void* operator new(std::size_t size) { return allocate_node(size); }
  static void operator delete(void* block) noexcept { free_node(block, sizeof(nested_tasks)); }

private:
  /// The aliases of one held datum.
  struct family {
    /// A few that do not overlap, each for just one area; or one for all that the parent holds.
    boost::container::small_vector<handle<datum>, 4> aliases;
    bool is_joined = false;
    handle<node> holder;
    std::uint32_t generation = 0;
    std::uint8_t spare_holders = 0;
  };

  /// A use by a child that the parent has waited for, whose result may not be on the host yet.
  struct released_use {
    handle<node> child;
    handle<datum> target;
  };

  explicit nested_tasks(node& parent);

  family& family_of(const held_datum& held) noexcept {
    return families_[static_cast<std::size_t>(&held - held_.all().data())];
  }
  void make_room(graph_edit& edit, const held_datum& held, const datum& target);
  handle<datum> make_alias(graph_edit& edit, const held_datum& held, const rectangle& area);
  void join_aliases(graph_edit& edit, const held_datum& held);
  failure* poison_held(const held_datum& held) const noexcept;
  void keep_place(graph_edit& edit, const held_datum& held);
  handle<node> make_beside(const held_datum& held, std::string_view name, std::size_t more_uses,
                           bool after_parent) const;
  void close(graph_edit& edit, const held_datum& held);
  void follow_own_resize();

  bool waits_for_own_place(node& other) const noexcept;
  bool may_count_later_task(node& fence) const noexcept;

  void note_away(const node& child);
  void release(node& child, ready_list& ready);
  void release_all(std::span<node* const> children);
  void add_members(const node& fence, std::vector<handle<node>>& found) const;
  std::vector<handle<node>> next_to_reclaim();

  node& parent_;
  const bool on_device_;
  const held_data held_;
  /// By held datum.
  boost::container::small_vector<family, 1> families_;
  /// No task that was submitted before this one waits for the parent's place.
  std::uint64_t first_ancestor_;
  /// The aliases that have been joined, which earlier children still use.
  std::vector<handle<datum>> replaced_;
  /// The sequence numbers of some nodes that are known to depend on no later task.
  std::unordered_set<std::uint64_t> independent_;
  /// Whether any child has been held, or released. They are also read without the lock.
  std::atomic<bool> has_held_{false};
  std::atomic<bool> has_released_{false};
  /// The cells and epochs where held children may leave their results away from the host's storage.
  std::unordered_multimap<const node*, handle<datum>> away_;
  std::vector<released_use> released_;
  /// What has to end before the parent goes on: the holders of released children, merges and
  /// copies.
  std::vector<handle<node>> awaited_;
};

/// For a child that is about to resize an alias. Throws `usage_error` if an ancestor's body is
/// still running, since the storage of that one's argument would move.
void check_resize(const node& child, datum& alias);

} // namespace quiesce::detail
