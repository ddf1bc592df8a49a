// What the machine, the process's cgroups and its `ulimit`s allow. Each call asks the system again.
// `root` stands for `/`.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace quiesce::host {

/// The tightest CPU quota, in whole cores rounded up, on the process's cgroup or one above it.
std::optional<int> cgroup_cores(const std::filesystem::path& root = "/");

/// Physical memory and swap, in bytes. Some machines grow theirs on demand.
std::size_t installed_memory() noexcept;

/// The most bytes that this process and those beside it can hold together: the installed memory, or
/// the tightest limit of a cgroup.
std::size_t shared_memory_limit(const std::filesystem::path& root = "/");

/// The bytes that this process can still map under `ulimit -v` and `ulimit -d`, or `SIZE_MAX`.
std::size_t address_space_left(const std::filesystem::path& root = "/");

/// The most bytes that this process could hold under all of those. Size defaults from this.
std::size_t memory_limit(const std::filesystem::path& root = "/");

/// The bytes that can be taken now without swapping or passing a limit, or `SIZE_MAX`.
std::size_t available_memory(const std::filesystem::path& root = "/");

} // namespace quiesce::host
