// Shows a task's body as a range in a profiler, if one is attached.
#pragma once

#include "engine/graph/context.hpp"
#include "engine/interfaces/builtin_backends.hpp"

namespace quiesce::detail {

class profiler_range {
public:
  explicit profiler_range(const node& task) : profiler_(task.owner->profiler) {
    if (profiler_) begin(task);
  }
  profiler_range(const profiler_range&) = delete;
  ~profiler_range() {
    if (profiler_) profiler_->end_range();
  }

private:
  [[gnu::noinline]] void begin(const node& task) const {
    profiler_->begin_range(
        (task.name().empty() ? describe(task.where()) : std::string(task.name())).c_str());
  }

  const profiler_hooks* const profiler_;
};

} // namespace quiesce::detail
