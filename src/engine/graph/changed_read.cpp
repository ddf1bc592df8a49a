#include "engine/graph/changed_read.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

namespace quiesce::detail {

void refuse_changed_read(const node& task, const edge& use, bool through_argument) {
  throw usage_error(fmt::format(
      through_argument
          ? fmt::runtime(
                "QUIESCE_CHECK: {} changed {}, which it declared as read; declare it as update")
          : fmt::runtime(
                "QUIESCE_CHECK: while {} ran, {}, which it declared as read, was changed through "
                "another pointer: by this task, by one beside it or by the program"),
      describe(task), describe(*use.target)));
}

} // namespace quiesce::detail
