// Makes a context, data and nodes by hand, for the tests that link only the lower layers.
#pragma once

#include "engine/graph/context.hpp"
#include "engine/graph/graph.hpp"

#include <initializer_list>

namespace quiesce::testing {

inline detail::context_setup bare_setup() {
  detail::settings config{};
  config.threads = 2;
  return {.config = std::move(config), .made_at = {"bare.cpp", 1}};
}

template <class Context = detail::context>
detail::handle<detail::context> make_context(detail::context_setup setup = bare_setup()) {
  return detail::handle<detail::context>::adopt(new Context(std::move(setup)));
}

inline detail::handle<detail::datum> make_bytes(const detail::handle<detail::context>& owner,
                                                std::size_t count) {
  detail::shape extent{};
  extent.rows = count;
  extent.columns = extent.element_size = extent.alignment = 1;
  return detail::handle<detail::datum>::adopt(new detail::datum(owner, extent, {"bare.cpp", 2}));
}

struct bare_use {
  const detail::handle<detail::datum>& target;
  detail::mode how;
};

/// A task with no body, which is not in the graph.
inline detail::handle<detail::node> make_task(detail::context& owner,
                                              std::initializer_list<bare_use> uses) {
  auto task = detail::handle<detail::node>::adopt(
      make_node(owner, detail::node_kind::task, {.uses = uses.size()}, {"bare.cpp", 3}));
  task->sequence = owner.next_sequence();
  for (detail::edge* next = task->edges(); const bare_use& each : uses) {
    next->target = each.target.get();
    (next++)->how = each.how;
  }
  return task;
}

} // namespace quiesce::testing
