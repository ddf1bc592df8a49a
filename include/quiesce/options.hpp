// A runtime's settings. A field that is set wins over its environment variable.
#pragma once

#include <quiesce/cluster.hpp>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace quiesce {

enum class on_deadlock : std::uint8_t { throw_error, report };

// Every field has an initialiser, so that naming only some of them draws no warning.
// NOLINTBEGIN(readability-redundant-member-init)
struct options {
  /// `QUIESCE_THREADS`: CPU cores to use. Default: what affinity and the cgroup quota allow.
  std::optional<int> threads{};
  /// `QUIESCE_DEVICES`: such as `cpu` or `cpu,cuda:0`. Default: the CPU and every GPU.
  std::optional<std::string> devices{};
  /// `QUIESCE_DEVICE_MEMORY`: the most bytes to hold on each device.
  std::optional<std::size_t> device_memory{};
  /// `QUIESCE_STALL`: seconds without progress before a wait prints a report; 0 for none.
  std::optional<double> stall{};
  /// `QUIESCE_DEADLOCK`: whether a proven deadlock throws, or is reported while the wait goes on.
  std::optional<on_deadlock> deadlock{};
  /// `QUIESCE_SCHEDULE`: run one repeatable, hostile schedule, chosen by this seed.
  std::optional<std::uint64_t> schedule{};
  /// `QUIESCE_CHECK`: catch tasks that break their declared accesses.
  std::optional<bool> check{};
  /// `QUIESCE_TRACE`: the file for a trace that Perfetto opens; empty for none.
  std::optional<std::string> trace{};
  /// The ranks to span, from <quiesce/mpi.hpp>. Making and destroying the runtime is then
  /// collective.
  quiesce::cluster cluster{};
  /// `QUIESCE_RECEIVE_MEMORY`: the most bytes of other ranks' data to hold.
  std::optional<std::size_t> receive_memory{};
  /// Unfinished tasks beyond which submission slows to the rate at which they finish.
  std::size_t backlog = 65536;
  /// Called as a task fails, on the thread that ran it and before its event ends.
  std::function<void(std::exception_ptr)> on_error{};
  /// Receives each report whole, from any thread. Default: standard error.
  std::function<void(std::string_view)> report{};
  /// `QUIESCE_HOST_MEMORY`: the most bytes of host memory for the runtime's own data.
  std::optional<std::size_t> host_memory{};
  /// `QUIESCE_SPILL`: a folder for the data that does not fit in that; empty for none.
  std::optional<std::string> spill{};
};
// NOLINTEND(readability-redundant-member-init)

} // namespace quiesce
