#include "schedule/cpu_count.hpp"

#include "sync/affinity.hpp"

#include <algorithm>
#include <fstream>
#include <string>

namespace quiesce::detail {
namespace {

namespace fs = std::filesystem;

/// No limit is spelt `max` in version 2 of cgroups and `-1` in version 1.
std::optional<int> quota_in(const fs::path& folder, bool version_2) {
  long long quota = 0;
  long long period = 0;
  if (version_2) {
    std::ifstream(folder / "cpu.max") >> quota >> period;
  } else if (std::ifstream(folder / "cpu.cfs_quota_us") >> quota && quota > 0) {
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min((quota + period - 1) / period, 1LL << 20));
}

} // namespace

std::optional<int> cgroup_cores(const fs::path& root) {
  std::optional<int> tightest;
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(memberships, id, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, group)) {
    const bool version_2 = controllers.empty();
    if (!version_2 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const fs::path mount = root / (version_2 ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    // In a container the mount may begin anywhere along the path, so every level is tried.
    for (fs::path level = fs::path(group).relative_path();; level = level.parent_path()) {
      if (const auto cores = quota_in(mount / level, version_2)) {
        tightest = std::min(*cores, tightest.value_or(*cores));
      }
      if (level.empty()) break;
    }
  }
  return tightest;
}

std::vector<int> allowed_cores() { return affinity().cores(); }

int usable_cores() {
  static const std::optional<int> quota = cgroup_cores("/");
  const auto allowed = static_cast<int>(allowed_cores().size());
  return std::max(1, std::min(allowed, quota.value_or(allowed)));
}

} // namespace quiesce::detail
