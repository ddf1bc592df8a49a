// One error, shared by the task that raised it and by all that it cancelled or poisoned.
#pragma once

#include <quiesce/detail/handle.hpp>

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace quiesce::detail {

/// Dropping the last reference runs the exception's destructor, which is user code: hold no lock.
struct failure {
  std::exception_ptr exception;
  /// Where it arose, in words.
  std::string origin;
  /// The node that raised it, to compare with and never to follow.
  const node* culprit = nullptr;
  /// A datum that the tasks which this cancels have been withdrawn from, and still point to.
  handle<datum> kept{}; // NOLINT(readability-redundant-member-init)
  /// The ledger whose wait delivers it; 0 if none does. Set before another thread has the failure.
  std::uint64_t ledger = 0;
  /// Its own ledger need not deliver it any more.
  std::atomic<bool> delivered{false};
  /// Somebody has looked at it, so shutdown need not print it.
  std::atomic<bool> seen{false};
  std::atomic<std::uint32_t> references{1};
  /// As other ranks get it, once it has travelled.
  std::once_flag encoding{};        // NOLINT(readability-redundant-member-init)
  std::vector<std::byte> encoded{}; // NOLINT(readability-redundant-member-init)
  /// Set if the exception's type may go with a plug-in. It has to be destroyed before `exception`.
  std::shared_ptr<void> tracking{}; // NOLINT(readability-redundant-member-init)

  [[noreturn]] void deliver() {
    delivered = true;
    seen = true;
    std::rethrow_exception(exception);
  }
};

inline void retain(failure* object) noexcept { ++object->references; }
inline void release(failure* object) noexcept {
  if (--object->references == 0) delete object;
}

inline handle<failure> make_failure(std::exception_ptr exception, std::string origin) {
  return handle<failure>::adopt(new failure{std::move(exception), std::move(origin)});
}

/// The exception's message, for reports.
std::string message_of(const std::exception_ptr& exception);

} // namespace quiesce::detail
