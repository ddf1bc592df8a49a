// A loop that one task spreads over the workers.
#pragma once

#include <quiesce/detail/export.hpp>
#include <quiesce/location.hpp>

#include <cstddef>
#include <type_traits>

namespace quiesce {

namespace detail {

using loop_body = void (*)(const void* closure, std::size_t begin, std::size_t end);
QUIESCE_API void run_loop(std::size_t count, std::size_t grain, loop_body body, const void* closure,
                          location where);

} // namespace detail

/// Inside a CPU body: calls `body(begin, end)` on ranges that together cover 0 to `count` once, on
/// this core and on those that are free, and returns when all have. A range has at least `grain`
/// indices unless it is the last. The first exception is rethrown, and no range starts after it.
template <class Body>
void parallel_for(std::size_t count, const Body& body, std::size_t grain = 1,
                  location where = location::current()) {
  static_assert(std::is_invocable_v<const Body&, std::size_t, std::size_t>,
                "the body of a loop takes the beginning and the end of a range of indices");
  if constexpr (std::is_function_v<Body>) {
    quiesce::parallel_for(count, &body, grain, where);
  } else {
    detail::run_loop(
        count, grain,
        [](const void* closure, std::size_t begin, std::size_t end) {
          (*static_cast<const Body*>(closure))(begin, end);
        },
        static_cast<const void*>(&body), where);
  }
}

} // namespace quiesce
