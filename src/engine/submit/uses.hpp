// Turns the accesses of a task or a view into its uses, and checks them.
#pragma once

#include "engine/submit/graph_edit.hpp"

namespace quiesce::detail {

[[noreturn]] void refuse_handle(const use& what, const char* user, location where);

/// What can be checked without the submission lock. Throws `usage_error`.
inline void check_handle(const context& owner, const use& what, const char* user, location where) {
  if (!what.target || what.target->owner.get() != &owner ||
      (writes(what.how) && !what.target->writable)) {
    refuse_handle(what, user, where);
  }
}

/// Throws `usage_error` unless the runtime has that rank.
void check_rank(const context& owner, int rank, const char* user, location where);

/// What can be checked only under that lock. `bind_uses` calls it.
void check_access(const node& subject, const use& access);

/// How many uses an access will probably take.
inline std::size_t guess_uses(const use& what) noexcept {
  return what.how == mode::reduce ? 1 : what.target->cell_count.load(std::memory_order_relaxed);
}

/// Gives every mention of one datum the mode that covers them all, and leaves only the first
/// queued. Throws `usage_error` if there is no such mode.
void merge_mentions(node& subject);

/// The quick way, for accesses that are to be one use each. It needs no lock, and is right if
/// `are_direct` then holds under the lock.
inline void fill_direct(node& subject, std::span<const use> accesses) {
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    set_use(subject.edges()[i], *accesses[i].target, accesses[i].how);
  }
  if (accesses.size() > 1) merge_mentions(subject);
}
inline bool are_direct(const node& subject) noexcept {
  return std::ranges::none_of(subject.uses(), [](const edge& use) {
    return use.target->indirect || use.how > mode::commute || !use.target->written;
  });
}

/// The general way. It returns how many uses the accesses need, and fills them in if the node has
/// that many. Throws `usage_error`. It may cut cells and merge reductions, which changes no
/// outcome.
std::size_t bind_uses(graph_edit& edit, node& subject, std::span<const use> accesses);
/// After `bind_uses`, for a node that is about to be linked.
void note_writes(const node& subject) noexcept;

} // namespace quiesce::detail
