// Initializes and finalizes MPI if the program does not, and ends the runtimes that would outlive
// it.
#pragma once

#include <functional>

namespace quiesce::mpi {

/// Throws `usage_error` if MPI has been finalized, or in the child of a fork.
void init_if_needed();

/// `finish` is called just before MPI is finalized, unless its key has been cancelled. See
/// `transport::on_finalize`.
void call_at_finalize(const void* key, std::function<bool()> finish);
void cancel_at_finalize(const void* key) noexcept;

} // namespace quiesce::mpi
