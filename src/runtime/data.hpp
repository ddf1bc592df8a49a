// Checks on the data that a task or a view names, and the return of borrowed memory.
#pragma once

#include "graph/datum.hpp"

#include <mutex>

namespace quiesce::detail {

[[noreturn]] void refuse_handle(use what, const char* user, location where);

/// What can be checked without the submission lock. Throws `usage_error`.
inline void check_handle(const core& owner, use what, const char* user, location where) {
  if (!what.target || what.target->owner.get() != &owner ||
      (writes(what.how) && !what.target->writable)) {
    refuse_handle(what, user, where);
  }
}

[[noreturn]] void refuse_use(const edge& use, std::unique_lock<spin_lock>& submission);

/// The rest. It releases the lock to throw `usage_error`.
inline void check_uses(const node& subject, std::unique_lock<spin_lock>& submission) {
  for (const edge& use : subject.uses()) {
    if (use.target->loan_ended || (reads(use.how) && !use.target->written)) {
      refuse_use(use, submission);
    }
  }
}

/// A loan has ended: its memory may be borrowed again.
void return_memory(datum& loan) noexcept;

} // namespace quiesce::detail
