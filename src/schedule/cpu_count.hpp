// How many cores this process may really use.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace quiesce::detail {

/// The tightest CPU quota, in whole cores rounded up, on the process's cgroup or one above it.
/// `root` stands for `/`.
std::optional<int> cgroup_cores(const std::filesystem::path& root);

/// The calling thread's affinity, as it was before OpenMP bound it.
std::vector<int> allowed_cores();
/// How many those are, capped by the quota.
int usable_cores();

} // namespace quiesce::detail
