#include "base/host/limits.hpp"

#include "base/host/address_space.hpp"

#include <sys/sysinfo.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace quiesce::host {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kibibyte = 1024;

/// The number that follows the word `key` in a file, or that starts it if `key` is empty. No limit
/// is spelt `max` in version 2 of cgroups and `-1` in version 1, and both give nothing.
std::optional<std::size_t> number_in(const fs::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; word != key;) {
    if (!(file >> word)) return {};
  }
  long long value = 0;
  if (file >> value && value >= 0) return value;
  return {};
}

std::size_t left_of(std::size_t limit, std::size_t used) noexcept {
  return limit - std::min(limit, used);
}

struct cgroup {
  fs::path folder;
  bool version_2;
};

/// The process's cgroups that may have `controller`, and all above them.
std::vector<cgroup> cgroups_with(const std::string& controller, const fs::path& root) {
  std::vector<cgroup> all;
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(memberships, id, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, group)) {
    const bool version_2 = controllers.empty();
    if (!version_2 && ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
      continue;
    const fs::path mount = root / "sys/fs/cgroup" / (version_2 ? "" : controller);
    // In a container the mount may begin anywhere along the path, so every level is tried.
    for (fs::path level = fs::path(group).relative_path();; level = level.parent_path()) {
      all.push_back({mount / level, version_2});
      if (level.empty()) break;
    }
  }
  return all;
}

std::optional<int> quota_in(const cgroup& group) {
  long long quota = 0;
  long long period = 0;
  if (group.version_2) {
    std::ifstream(group.folder / "cpu.max") >> quota >> period;
  } else if (std::ifstream(group.folder / "cpu.cfs_quota_us") >> quota && quota > 0) {
    std::ifstream(group.folder / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min((quota + period - 1) / period, 1LL << 20));
}

std::optional<std::size_t> memory_limit_in(const cgroup& group) {
  return number_in(group.folder / (group.version_2 ? "memory.max" : "memory.limit_in_bytes"));
}

/// Cached files do not count: the kernel drops them.
std::size_t memory_used_in(const cgroup& group) {
  const auto cached = [&group](const std::string& key) {
    return number_in(group.folder / "memory.stat", group.version_2 ? key : "total_" + key)
        .value_or(0);
  };
  const char* const usage = group.version_2 ? "memory.current" : "memory.usage_in_bytes";
  return left_of(number_in(group.folder / usage).value_or(0),
                 cached("active_file") + cached("inactive_file"));
}

} // namespace

std::optional<int> cgroup_cores(const fs::path& root) {
  std::optional<int> tightest;
  for (const cgroup& group : cgroups_with("cpu", root)) {
    if (const auto cores = quota_in(group)) tightest = std::min(*cores, tightest.value_or(*cores));
  }
  return tightest;
}

std::size_t installed_memory() noexcept {
  struct sysinfo info{};
  return sysinfo(&info) == 0 ? (info.totalram + info.totalswap) * info.mem_unit : SIZE_MAX;
}

std::size_t shared_memory_limit(const fs::path& root) {
  std::size_t most = installed_memory();
  for (const cgroup& group : cgroups_with("memory", root)) {
    most = std::min(most, memory_limit_in(group).value_or(most));
  }
  return most;
}

std::size_t address_space_left(const fs::path& root) {
  const auto left_under = [&root](std::size_t limit, std::string_view key) {
    if (limit == SIZE_MAX) return limit;
    return left_of(limit, number_in(root / "proc/self/status", key).value_or(0) * kibibyte);
  };
  return std::min(left_under(ulimit_of(RLIMIT_AS), "VmSize:"),
                  left_under(ulimit_of(RLIMIT_DATA), "VmData:"));
}

std::size_t memory_limit(const fs::path& root) {
  return std::min({shared_memory_limit(root), ulimit_of(RLIMIT_AS), ulimit_of(RLIMIT_DATA)});
}

std::size_t available_memory(const fs::path& root) {
  std::size_t room = address_space_left(root);
  if (const auto free = number_in(root / "proc/meminfo", "MemAvailable:")) {
    room = std::min(room, *free * kibibyte);
  }
  for (const cgroup& group : cgroups_with("memory", root)) {
    if (const auto limit = memory_limit_in(group)) {
      room = std::min(room, left_of(*limit, memory_used_in(group)));
    }
  }
  return room;
}

} // namespace quiesce::host
