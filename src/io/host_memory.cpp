// Asks Linux about free memory and cgroup limits, and maps pages.
#include "io/host_memory.hpp"

#include "io/error.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>
#include <optional>

namespace quiesce::io {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// The number that follows the word `key` in a file, or that starts it if `key` is empty.
std::optional<double> number_in(const std::string& path, std::string_view key = {}) {
  std::ifstream file(path);
  std::string word;
  while (word != key) {
    if (!(file >> word)) return {};
  }
  double value = 0;
  if (file >> value) return value;
  return {};
}

struct cgroup_files {
  const char* mount;
  const char* limit;
  const char* usage;
  const char* active_cache;
  const char* inactive_cache;
};
constexpr cgroup_files version_1{"/sys/fs/cgroup/memory", "/memory.limit_in_bytes",
                                 "/memory.usage_in_bytes", "total_active_file",
                                 "total_inactive_file"};
constexpr cgroup_files version_2{"/sys/fs/cgroup", "/memory.max", "/memory.current", "active_file",
                                 "inactive_file"};

/// The least room in `group` and its ancestors. Cached files count as room: the kernel drops them.
double room_in(const std::string& root, const cgroup_files& files, std::string group) {
  double room = unlimited;
  while (true) {
    const std::string folder = fmt::format("{}{}{}", root, files.mount, group);
    if (const auto limit = number_in(folder + files.limit)) {
      const double cached = number_in(folder + "/memory.stat", files.active_cache).value_or(0) +
                            number_in(folder + "/memory.stat", files.inactive_cache).value_or(0);
      const double used = std::max(0.0, number_in(folder + files.usage).value_or(0) - cached);
      room = std::min(room, std::max(0.0, *limit - used));
    }
    const std::size_t slash = group.rfind('/');
    if (slash == std::string::npos) return room;
    group.resize(slash);
  }
}

} // namespace

double available_memory(const std::string& root) {
  double room = number_in(root + "/proc/meminfo", "MemAvailable:").value_or(unlimited) * 1024;
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur != RLIM_INFINITY) {
    const double mapped = number_in(root + "/proc/self/status", "VmSize:").value_or(0) * 1024;
    room = std::min(room, std::max(0.0, static_cast<double>(address_space.rlim_cur) - mapped));
  }
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (controllers.empty()) {
      room = std::min(room, room_in(root, version_2, group));
    } else if (controllers.find("memory") != std::string::npos) {
      room = std::min(room, room_in(root, version_1, group));
    }
  }
  return room;
}

void require_memory(double bytes, std::string_view what) {
  constexpr auto addressable = static_cast<double>(std::numeric_limits<std::ptrdiff_t>::max());
  const double room = std::min(available_memory(), addressable);
  if (bytes > room) {
    throw error("{} needs {} of memory, but only {} is available", what, format_bytes(bytes),
                format_bytes(room));
  }
}

std::string format_bytes(double bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.4g} {}", bytes, units[unit]);
}

} // namespace quiesce::io
