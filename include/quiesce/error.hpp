// The errors that Quiesce itself raises. A task's own exception reaches its waiter unchanged.
#pragma once

#include <quiesce/detail/export.hpp>

#include <stdexcept>

namespace quiesce {

class QUIESCE_API error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The program broke a rule of the API. The call that throws it has changed nothing.
class QUIESCE_API usage_error : public error {
public:
  using error::error;
};

/// A wait is part of a proven cycle. The tasks in it stay pending.
class QUIESCE_API deadlock_error : public error {
public:
  using error::error;
};

class QUIESCE_API out_of_memory : public error {
public:
  using error::error;
};

/// A driver, a device or one of their libraries failed.
class QUIESCE_API device_error : public error {
public:
  using error::error;
};

/// The ranks did not submit the same tasks, or did not wait at the same points. The runtime's ranks
/// cannot work together any more.
class QUIESCE_API divergence_error : public error {
public:
  using error::error;
};

/// An exception of the program's own type on another rank. It carries the message.
class QUIESCE_API remote_error : public error {
public:
  using error::error;
};

/// The work was called off: its group was cancelled, or a promise that it needed was dropped.
class QUIESCE_API cancelled_error : public error {
public:
  using error::error;
};

} // namespace quiesce
