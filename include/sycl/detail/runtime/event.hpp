// The end of a command: to wait for, to come after, and to time.
#pragma once

#include <sycl/detail/common/exception.hpp>
#include <sycl/detail/common/info.hpp>

#include <quiesce/event.hpp>

namespace sycl {

namespace detail {

using quiesce::location;

class async_errors;
struct command_record;

/// A number that no other call gives.
QUIESCE_API std::uint64_t next_serial() noexcept;

struct event_state {
  std::uint64_t serial;
  quiesce::event task;
  /// Its queue's.
  std::shared_ptr<async_errors> errors;
  /// Null for a kernel or copy that is not timed and comes after no event.
  std::shared_ptr<command_record> record;
};

enum class moment { submit, start, end };

} // namespace detail

class event {
public:
  event() noexcept : state_{detail::next_serial(), {}, {}, {}} {}

  QUIESCE_API backend get_backend() const noexcept;
  bool is_host() const noexcept { return false; }
  /// The events given to `depends_on`, of which those that are complete may be left out.
  QUIESCE_API std::vector<event> get_wait_list() const;

  QUIESCE_API void wait(detail::location where = detail::location::current()) const;
  QUIESCE_API void wait_and_throw(detail::location where = detail::location::current()) const;
  static void wait(const std::vector<event>& all,
                   detail::location where = detail::location::current()) {
    for (const event& each : all) each.wait(where);
  }
  static void wait_and_throw(const std::vector<event>& all,
                             detail::location where = detail::location::current()) {
    wait(all, where);
    for (const event& each : all) each.wait_and_throw(where);
  }

  template <std::same_as<info::event::command_execution_status>>
  info::event_command_status get_info() const {
    return status();
  }
  template <class Param>
  std::uint64_t get_profiling_info(detail::location where = detail::location::current()) const {
    namespace asked = info::event_profiling;
    if constexpr (std::is_same_v<Param, asked::command_submit>) {
      return time_of(detail::moment::submit, where);
    } else if constexpr (std::is_same_v<Param, asked::command_start>) {
      return time_of(detail::moment::start, where);
    } else {
      static_assert(std::is_same_v<Param, asked::command_end>, "this is not a profiling query");
      return time_of(detail::moment::end, where);
    }
  }

  friend bool operator==(const event& a, const event& b) noexcept {
    return a.state_.serial == b.state_.serial;
  }

private:
  friend struct detail::internals;
  explicit event(detail::event_state state) noexcept : state_(std::move(state)) {}

  QUIESCE_API info::event_command_status status() const noexcept;
  QUIESCE_API std::uint64_t time_of(detail::moment when, detail::location where) const;

  detail::event_state state_;
};

} // namespace sycl

template <> struct std::hash<sycl::event> {
  std::size_t operator()(const sycl::event& subject) const noexcept {
    return sycl::detail::internals::state(subject).serial;
  }
};
