// Tells a forked child from its parent.
#pragma once

namespace quiesce::detail {

/// How many forks lie between the first process and this one. It changes only in a new child, which
/// has one thread.
inline constinit unsigned fork_generation = 0;

} // namespace quiesce::detail
