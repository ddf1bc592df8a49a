// What the routines, and no user, may know of a grid and of a scope.
#pragma once

#include <quiesce/linalg/routines.hpp>

namespace quiesce::linalg::detail {

struct linalg_internals {
  static int all_ranks(const linalg::grid& ranks) noexcept { return ranks.all_ranks_; }
  static const linalg::machine& each_rank(const linalg::grid& ranks) noexcept {
    return ranks.each_;
  }
  /// Null if it was made from a runtime.
  static group* members(const linalg::scope& in) noexcept { return in.members_; }
  static std::optional<int> place(const linalg::scope& in) noexcept { return in.place_; }
};

} // namespace quiesce::linalg::detail

namespace quiesce::linalg {
using internals = detail::linalg_internals;
}
