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

/// An atomic flag that all its copies share.
class shared_flag {
public:
  shared_flag& operator=(bool value) noexcept {
    state_->store(value);
    return *this;
  }
  explicit operator bool() const noexcept { return state_->load(); }
  bool exchange(bool value) noexcept { return state_->exchange(value); }
  bool is_last_copy() const noexcept { return state_.use_count() == 1; }

private:
  std::shared_ptr<std::atomic<bool>> state_ = std::make_shared<std::atomic<bool>>(false);
};

/// Dropping the last reference runs the exception's destructor, which is user code: hold no lock.
struct failure {
  std::exception_ptr exception;
  /// Where it arose, in words.
  std::string origin;
  /// The node that raised it, to compare with and never to follow.
  const node* culprit = nullptr;
  /// A datum that the tasks which this cancels have been withdrawn from, and still point to.
  handle<datum> kept{}; // NOLINT(readability-redundant-member-init)
  /// These four are set before another thread has the failure. The error log that keeps it and the
  /// task scope whose wait delivers it, or 0; and its task's place in the order of submission.
  std::uint64_t log = 0;
  std::uint64_t scope = 0;
  std::uint64_t sequence = UINT64_MAX;
  /// It was rebuilt from another rank's bytes.
  bool remote = false;
  /// Its own task scope need not deliver it any more.
  std::atomic<bool> delivered{false};
  /// The last error log whose runtime's wait has taken it.
  std::atomic<std::uint64_t> taken_by{0};
  /// The program has been given it by a call that is not collective, or by one that is.
  std::atomic<bool> caught_here{false};
  std::atomic<bool> caught_everywhere{false};
  /// Somebody has looked at it, so shutdown need not print it.
  shared_flag seen{};
  std::atomic<std::uint32_t> references{1};
  /// As other ranks get it, once it has travelled.
  std::once_flag encoding{};        // NOLINT(readability-redundant-member-init)
  std::vector<std::byte> encoded{}; // NOLINT(readability-redundant-member-init)
  /// Set if the exception's type may go with a plug-in. It has to be destroyed before `exception`.
  std::shared_ptr<void> tracking{}; // NOLINT(readability-redundant-member-init)

  /// Sets `caught_here`, unless the caller is a task that deals with an error of its children.
  void note_caught() noexcept;

  [[noreturn]] void deliver() {
    delivered = true;
    seen = true;
    note_caught();
    std::rethrow_exception(exception);
  }
};

using failure_list = std::vector<handle<failure>>;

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
