// Turns exceptions into statuses on the way out to C, and statuses into exceptions on the way back.
#pragma once

#include <quiesce/error.hpp>
#include <quiesce/location.hpp>
#include <quiesce/quiesce.h>

#include <cxxabi.h>

#include <cstdint>

namespace quiesce::c {

/// For the exception in flight. It sets the thread's message.
qs_status status_of_failure() noexcept;
/// For a timed wait.
qs_status status_of_wait(bool has_ended) noexcept;

template <class Work> qs_status guarded(const Work& work) {
  try {
    if constexpr (std::is_void_v<decltype(work())>) {
      work();
      return QS_OK;
    } else {
      return work();
    }
  } catch (const abi::__forced_unwind&) { // The thread is being cancelled.
    throw;
  } catch (...) {
    return status_of_failure();
  }
}

inline location place_of(const char* file, int line) noexcept {
  return {file ? file : "", static_cast<unsigned>(line)};
}

[[noreturn]] void refuse_null(const char* name);
/// What an argument that is called `name` points to.
template <class T> T& required(T* pointer, const char* name) {
  if (!pointer) refuse_null(name);
  return *pointer;
}
template <class T, class Value> void set_if_wanted(T* result, Value value) noexcept {
  if (result) *result = value;
}

/// How many calls have failed on this thread.
std::uint64_t failures_so_far() noexcept;
[[noreturn]] void throw_returned(int returned, const char* who, location where, bool has_message);

/// Calls a function of the program's, which fails unless it returns 0. If one of its own calls has
/// failed, that message is taken for the cause.
template <class Call> void call_back(const char* who, location where, const Call& call) {
  const std::uint64_t before = failures_so_far();
  if (const int returned = call(); returned != 0)
    throw_returned(returned, who, where, failures_so_far() != before);
}

} // namespace quiesce::c
