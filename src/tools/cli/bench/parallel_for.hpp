// Spreads a loop over the runtime's CPU cores.
#pragma once

#include <quiesce/runtime.hpp>

#include <algorithm>
#include <functional>

namespace quiesce::cli {

/// Calls `body(first, end)` on pieces of [0, `count`) of at most `grain`, and waits for them.
inline void parallel_for(runtime& rt, std::size_t count, std::size_t grain,
                         const std::function<void(std::size_t, std::size_t)>& body) {
  group pieces(rt);
  for (std::size_t first = 0; first < count; first += grain) {
    const std::size_t end = std::min(count, first + grain);
    rt.task().name("prepare or check").in(pieces).run([&body, first, end] { body(first, end); });
  }
  pieces.wait();
}

} // namespace quiesce::cli
