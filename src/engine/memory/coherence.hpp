// Which memory nodes hold the current contents of one datum, and which copies are under way.
//
// It only tracks state: it has no thread, lock or storage. Every copy goes to or from the host.
#pragma once

#include "engine/graph/memory_node.hpp"

#include <bit>
#include <cstdint>
#include <optional>

namespace quiesce::detail {

class coherence {
public:
  struct move {
    int from;
    int to;
  };

  explicit coherence(bool on_host) noexcept : valid_(on_host ? bit(host_memory_node) : 0) {}

  bool valid(int memory_node) const noexcept { return (valid_ & bit(memory_node)) != 0; }
  /// False if it was never written, or if its only copy was lost.
  bool exists() const noexcept { return valid_ != 0; }
  bool moving() const noexcept { return arriving_ != 0; }
  bool arriving(int memory_node) const noexcept { return (arriving_ & bit(memory_node)) != 0; }

  /// The copy to start now to bring the contents nearer to `memory_node`; none if they are there,
  /// do not exist, or are on their way.
  std::optional<move> next_move(int memory_node) const noexcept {
    if (valid(memory_node) || !exists()) return std::nullopt;
    const move step = valid(host_memory_node) ? move{host_memory_node, memory_node}
                                              : move{std::countr_zero(valid_), host_memory_node};
    if (arriving(step.to)) return std::nullopt;
    return step;
  }
  void begin(move step) noexcept {
    arriving_ |= bit(step.to);
    if (step.to == host_memory_node) sender_ = step.from;
  }
  void finish(move step, bool succeeded) noexcept {
    arriving_ &= ~bit(step.to);
    if (succeeded) valid_ |= bit(step.to);
  }

  /// A task is about to change the contents at `memory_node`. Nothing may be moving.
  void overwrite(int memory_node) noexcept { valid_ = bit(memory_node); }

  /// Whether the storage at `memory_node` can go without losing the contents or disturbing a copy.
  bool can_drop(int memory_node) const noexcept {
    const bool sending = arriving(host_memory_node) && sender_ == memory_node;
    return !arriving(memory_node) && !sending && valid_ != bit(memory_node);
  }
  void drop(int memory_node) noexcept { valid_ &= ~bit(memory_node); }

private:
  static constexpr std::uint64_t bit(int memory_node) noexcept {
    return std::uint64_t{1} << memory_node;
  }

  std::uint64_t valid_;
  std::uint64_t arriving_ = 0;
  /// The source of the copy that is arriving at the host.
  int sender_ = host_memory_node;
};

} // namespace quiesce::detail
