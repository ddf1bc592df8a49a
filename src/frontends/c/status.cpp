#include "frontends/c/status.hpp"

#include <quiesce/linalg.hpp>

#include <fmt/format.h>
#include <pthread.h>

#include <new>
#include <utility>

namespace quiesce::c {
namespace {

class body_failure : public error {
public:
  using error::error;
};

/// It has no destructor, so that exit handlers can still fail.
struct last_failure {
  static constexpr std::size_t room = 16 << 10;

  char* message;
  std::size_t column;
  std::uint64_t count;
};
constinit thread_local last_failure last{};

/// Null if there is no memory for it.
char* room_for_message() noexcept {
  static const pthread_key_t freed_with_thread = [] {
    pthread_key_t key{};
    pthread_key_create(&key, [](void*) { delete[] std::exchange(last.message, nullptr); });
    return key;
  }();
  if (!last.message) {
    last.message = new (std::nothrow) char[last_failure::room];
    pthread_setspecific(freed_with_thread, last.message);
  }
  return last.message;
}

qs_status note(qs_status status, std::string_view text, std::size_t column = 0) noexcept {
  last.column = column;
  ++last.count;
  if (char* const message = room_for_message()) {
    const std::string_view kept = text.substr(0, last_failure::room - 1);
    std::char_traits<char>::move(message, kept.data(), kept.size()); // It may be the last message.
    message[kept.size()] = 0;
  }
  return status;
}

} // namespace

qs_status status_of_failure() noexcept try { throw; } catch (const usage_error& cause) {
  return note(QS_USAGE_ERROR, cause.what());
} catch (const deadlock_error& cause) {
  return note(QS_DEADLOCK, cause.what());
} catch (const out_of_memory& cause) {
  return note(QS_OUT_OF_MEMORY, cause.what());
} catch (const std::bad_alloc&) {
  return note(QS_OUT_OF_MEMORY, "the host is out of memory");
} catch (const device_error& cause) {
  return note(QS_DEVICE_ERROR, cause.what());
} catch (const cancelled_error& cause) {
  return note(QS_CANCELLED, cause.what());
} catch (const divergence_error& cause) {
  return note(QS_DIVERGED, cause.what());
} catch (const body_failure& cause) {
  return note(QS_TASK_FAILED, cause.what());
} catch (const remote_error& cause) {
  return note(QS_TASK_FAILED, cause.what());
} catch (const linalg::not_positive_definite& cause) {
  return note(QS_NOT_POSITIVE_DEFINITE, cause.what(), cause.column());
} catch (const linalg::singular_matrix& cause) {
  return note(QS_SINGULAR, cause.what(), cause.column());
} catch (const linalg::not_finite& cause) {
  return note(QS_NOT_FINITE, cause.what());
} catch (const linalg::no_convergence& cause) {
  return note(QS_NO_CONVERGENCE, cause.what());
} catch (const std::exception& cause) {
  return note(QS_OTHER_ERROR, cause.what());
} catch (...) {
  return note(QS_OTHER_ERROR, "a body has thrown an exception of an unknown type");
}

qs_status status_of_wait(bool has_ended) noexcept {
  return has_ended ? QS_OK : note(QS_PENDING, "the time was up before the tasks had ended");
}

void refuse_null(const char* name) { throw usage_error(fmt::format("{} is null", name)); }

std::uint64_t failures_so_far() noexcept { return last.count; }

void throw_returned(int returned, const char* who, location where, bool has_message) {
  const std::string culprit = fmt::format("{} at {}:{}", who, where.file, where.line);
  throw body_failure(has_message ? fmt::format("{} has failed: {}", culprit, qs_message())
                                 : fmt::format("{} has returned {}", culprit, returned));
}

} // namespace quiesce::c

const char* qs_message() { return quiesce::c::last.message ? quiesce::c::last.message : ""; }

size_t qs_info() { return quiesce::c::last.column; }

qs_status qs_fail(const char* message) {
  return quiesce::c::note(QS_TASK_FAILED, message ? message : "");
}
