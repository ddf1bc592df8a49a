// Which places hold the current contents of one datum, and which copies are under way.
//
// It only keeps the books: it has no thread, lock or storage. Place 0 is the host, and every copy
// goes to or from there.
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

  explicit coherence(bool on_host) noexcept : valid_(on_host ? bit(host_place) : 0) {}

  bool valid(int place) const noexcept { return (valid_ & bit(place)) != 0; }
  /// False if it was never written, or if its only copy was lost.
  bool exists() const noexcept { return valid_ != 0; }
  bool moving() const noexcept { return arriving_ != 0; }
  bool arriving(int place) const noexcept { return (arriving_ & bit(place)) != 0; }

  /// The copy to start now to bring the contents nearer to `place`; none if they are there, do not
  /// exist, or are on their way.
  std::optional<move> next_move(int place) const noexcept {
    if (valid(place) || !exists()) return std::nullopt;
    const move step =
        valid(host_place) ? move{host_place, place} : move{std::countr_zero(valid_), host_place};
    if (arriving(step.to)) return std::nullopt;
    return step;
  }
  void begin(move step) noexcept {
    arriving_ |= bit(step.to);
    if (step.to == host_place) sender_ = step.from;
  }
  void finish(move step, bool succeeded) noexcept {
    arriving_ &= ~bit(step.to);
    if (succeeded) valid_ |= bit(step.to);
  }

  /// A task is about to change the contents at `place`. Nothing may be moving.
  void overwrite(int place) noexcept { valid_ = bit(place); }

  /// Whether the storage at `place` can go without losing the contents or disturbing a copy.
  bool can_drop(int place) const noexcept {
    const bool sending = arriving(host_place) && sender_ == place;
    return !arriving(place) && !sending && valid_ != bit(place);
  }
  void drop(int place) noexcept { valid_ &= ~bit(place); }

private:
  static constexpr std::uint64_t bit(int place) noexcept { return std::uint64_t{1} << place; }

  std::uint64_t valid_;
  std::uint64_t arriving_ = 0;
  /// The source of the copy that is arriving at the host.
  int sender_ = host_place;
};

} // namespace quiesce::detail
