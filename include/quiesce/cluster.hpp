// The names with which a program spreads over ranks. <quiesce/mpi.hpp> makes a `cluster`.
#pragma once

#include <quiesce/detail/handle.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

namespace quiesce {

namespace detail {
class transport;
}

/// The ranks that a runtime spans. A default-constructed one is this process alone.
class cluster {
public:
  cluster() = default;

private:
  friend struct detail::internals;
  using connector = std::function<std::unique_ptr<detail::transport>()>;
  explicit cluster(connector connect) : state_(std::move(connect)) {}

  connector state_;
};

/// Where a task runs, or who gets a view.
struct rank {
  explicit constexpr rank(int number) noexcept : value(number) {}

  int value;
};

/// Who keeps a datum. Every rank makes the owned data in the same order, which is how they know
/// that they mean the same one.
struct owner {
  explicit constexpr owner(int number) noexcept : rank(number) {}
  /// With a number from `runtime::reserve_ids`, a rank makes the datum only if and when it needs
  /// it.
  constexpr owner(int number, std::uint64_t reserved) noexcept : rank(number), id(reserved) {}

  int rank;
  std::optional<std::uint64_t> id;
};

/// What this rank has exchanged since its runtime started. Data of 512 bytes or less, which is
/// sent inside a control message, is not counted.
struct cluster_usage {
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  /// The part of `bytes_sent` that was passed on for other owners.
  std::uint64_t bytes_forwarded = 0;
  /// The most bytes of received copies held at once.
  std::size_t peak_memory = 0;
};

namespace detail {

/// The rank of data that has no owner, and of a task that every rank runs for itself.
inline constexpr int no_rank = -1;

} // namespace detail

} // namespace quiesce
