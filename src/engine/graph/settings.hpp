// A runtime's options and the environment, checked and merged.
#pragma once

#include <quiesce/options.hpp>

#include <string>
#include <string_view>

namespace quiesce::detail {

struct settings {
  /// 0 until the machine has been shared out, unless it was given.
  int threads;
  std::optional<std::string> devices;
  /// What to call the list of devices in an error.
  const char* devices_setting;
  std::optional<std::size_t> device_memory;
  /// Until the ranks on this machine are known, it is empty if only `spill` was given.
  std::optional<std::size_t> host_memory;
  /// Empty for none.
  std::string spill;
  const char* spill_setting;
  double stall;
  on_deadlock deadlock;
  std::optional<std::uint64_t> schedule;
  bool check;
  /// Empty for none.
  std::string trace;
  const char* trace_setting;
  std::optional<std::size_t> receive_memory;
  std::size_t backlog;
  std::function<void(std::exception_ptr)> on_error;
  std::function<void(std::string_view)> report;
};

} // namespace quiesce::detail
