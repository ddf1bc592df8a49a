// Keeps compiled kernels between runs, in the folder that docs/python.md names. Processes and
// threads may share it. Whatever goes wrong with it only costs a compilation.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace quiesce::arrays::gpu {

inline constexpr std::uintmax_t most_cached_bytes = std::uintmax_t{128} << 20;

/// `key` says everything that the code depends on.
std::optional<std::string> find_cached(const std::string& key);
/// Past `most_cached_bytes`, it deletes the kernels that have gone unused for longest.
void keep_cached(const std::string& key, const std::string& code);

} // namespace quiesce::arrays::gpu
