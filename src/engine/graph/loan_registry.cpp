#include "engine/graph/loan_registry.hpp"

#include "engine/graph/node.hpp"

#include <quiesce/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace quiesce::detail {
namespace {

int class_of(const region& memory) noexcept {
  return static_cast<int>(std::bit_width(memory.extent()));
}

bool run_meets(std::uintptr_t first, std::size_t width, const region& other) noexcept {
  // The first column of `other` that ends after `first`.
  const std::uintptr_t first_end = other.first + other.width;
  const std::size_t column = first < first_end ? 0 : ((first - first_end) / other.pitch) + 1;
  return column < other.columns && other.first + (column * other.pitch) < first + width;
}

} // namespace

bool overlap(const region& a, const region& b) noexcept {
  if (a.pitch == b.pitch) {
    // The pattern repeats, so the first column of the later one tells all.
    return a.first < b.first ? run_meets(b.first, b.width, a) : run_meets(a.first, a.width, b);
  }
  if (a.columns > b.columns) return overlap(b, a);
  for (std::size_t column = 0; column < a.columns; ++column) {
    if (run_meets(a.first + (column * a.pitch), a.width, b)) return true;
  }
  return false;
}

const loan_registry::entry* loan_registry::find_overlap(const class_map& loans,
                                                        const region& memory) noexcept {
  for (const auto& [bits, members] : loans) {
    const std::uintptr_t reach = std::min(memory.first, (std::uintptr_t{1} << bits) - 1);
    for (auto other = members.lower_bound({memory.first - reach, nullptr});
         other != members.end() && other->first.first < memory.first + memory.extent(); ++other) {
      if (overlap(memory, other->second.memory)) return &other->second;
    }
  }
  return nullptr;
}

void loan_registry::add(const void* key, const region& memory, bool writable, location where) {
  if (memory.empty()) return;
  const std::lock_guard lock(mutex_);
  const entry* other = find_overlap(writable_, memory);
  if (!other && writable) other = find_overlap(read_only_, memory);
  if (other) {
    throw usage_error(fmt::format("the loan at {} overlaps the loan made at {}, and one of them is "
                                  "writable; end that loan first, or borrow both as const",
                                  describe(where), describe(other->where)));
  }
  (writable ? writable_ : read_only_)[class_of(memory)].emplace(std::pair{memory.first, key},
                                                                entry{memory, where});
}

void loan_registry::remove(const void* key, const region& memory, bool writable) noexcept {
  if (memory.empty()) return;
  const std::lock_guard lock(mutex_);
  class_map& loans = writable ? writable_ : read_only_;
  if (const auto members = loans.find(class_of(memory)); members != loans.end()) {
    members->second.erase({memory.first, key});
    if (members->second.empty()) loans.erase(members);
  }
}

} // namespace quiesce::detail
