// Starts and ends MPI if the program does not, and ends the runtimes that would outlive it.
#pragma once

#include <functional>

namespace quiesce::mpi {

/// Throws `usage_error` if MPI has ended.
void init_if_needed();

/// `finish` is called when MPI is about to end, unless its key has been removed. See
/// `transport::on_ending`.
void call_at_finalize(const void* key, std::function<bool()> finish);
void cancel_at_finalize(const void* key) noexcept;

} // namespace quiesce::mpi
