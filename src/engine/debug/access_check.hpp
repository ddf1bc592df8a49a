// `QUIESCE_CHECK`: catches tasks that break their declared accesses.
#pragma once

#include "engine/graph/datum.hpp"

#include <cstdint>
#include <memory>
#include <vector>

namespace quiesce::detail {

/// Surrounds a CPU body. The body gets a private copy of what it only reads, so that the task that
/// changes it is the one that is named, and the other readers are not harmed. An object is not
/// copied, and is checked only if it can be packed.
class host_access_check {
public:
  host_access_check(const node& task, std::span<buffer> arguments);
  /// After the body.
  void verify() const;

private:
  struct read_copy {
    /// One for each cell.
    std::span<const edge> uses;
    buffer original;
    buffer copy;
    std::size_t hash;
    std::shared_ptr<void> memory;
  };

  static const edge& changed_use(const read_copy& read) noexcept;
  void watch(std::span<const edge> uses, buffer& argument);

  const node& task_;
  std::vector<read_copy> reads_;
};

} // namespace quiesce::detail
