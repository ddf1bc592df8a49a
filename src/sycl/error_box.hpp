// A queue's asynchronous errors. Its events share it, so it may outlive the queue.
#pragma once

#include <sycl/detail/runtime/exception.hpp>
#include <sycl/detail/runtime/info.hpp>

#include <quiesce/location.hpp>

#include <atomic>

namespace sycl::detail {

/// Each error is taken once: by the handler, or else it is printed, at exit at the latest.
class error_box {
public:
  error_box(async_handler handler, backend kind) noexcept
      : queue_backend(kind), handler_(std::move(handler)) {}
  error_box(const error_box&) = delete;
  ~error_box();

  void add(std::exception_ptr error, quiesce::location submitted_at) noexcept;
  /// Without a handler, it reports the errors and terminates.
  void deliver();
  /// For the queue's destructor: without a handler, it only reports.
  void deliver_last() noexcept;
  /// No error is in it, and none can come.
  bool is_spent() const noexcept { return drained && !has_errors_; }

  /// For the events, which know nothing else of their queue.
  const backend queue_backend;
  /// The queue has gone, and its commands have ended.
  std::atomic<bool> drained{false};

private:
  struct entry {
    std::exception_ptr error;
    quiesce::location submitted_at;
  };
  friend struct unread_errors;

  std::vector<entry> take() noexcept;
  void hand_over(const std::vector<entry>& errors) const;
  static void print(const std::vector<entry>& errors, const char* why) noexcept;

  const async_handler handler_;
  /// Set while the process's list has errors for this box.
  std::atomic<bool> has_errors_{false};
};

} // namespace sycl::detail
