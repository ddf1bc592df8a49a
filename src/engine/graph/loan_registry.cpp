#include "engine/graph/loan_registry.hpp"

#include "engine/graph/node.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

namespace quiesce::detail {

void loan_registry::add(const void* key, const region& memory, bool writable, location where) {
  if (memory.empty()) return;
  const std::lock_guard lock(mutex_);
  const auto refuse_loan = [where](location other) -> bool {
    throw usage_error(fmt::format("the loan at {} overlaps the loan made at {}, and one of them is "
                                  "writable; end that loan first, or borrow both as const",
                                  describe(where), describe(other)));
  };
  writable_.for_each_overlap(memory, refuse_loan);
  if (writable) read_only_.for_each_overlap(memory, refuse_loan);
  (writable ? writable_ : read_only_).add(memory, key, where);
}

void loan_registry::remove(const void* key, const region& memory, bool writable) noexcept {
  if (memory.empty()) return;
  const std::lock_guard lock(mutex_);
  (writable ? writable_ : read_only_).remove(memory, key);
}

} // namespace quiesce::detail
