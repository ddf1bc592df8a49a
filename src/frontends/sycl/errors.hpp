// Turns the runtime's errors into SYCL's.
#pragma once

#include <sycl/detail/common/exception.hpp>

#include <quiesce/error.hpp>
#include <quiesce/location.hpp>

namespace sycl::detail {

/// `app.cpp:12`
std::string describe(quiesce::location where);
std::string message_of(const std::exception_ptr& error);

/// Throws a `sycl::exception` with the same text.
[[noreturn]] void translate(const quiesce::error& cause);

template <class Call> decltype(auto) translated(Call&& call) {
  try {
    return call();
  } catch (const quiesce::error& cause) {
    translate(cause);
  }
}

} // namespace sycl::detail
