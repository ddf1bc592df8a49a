// Keeps compiled kernels between runs, in the folder that docs/python.md names. Processes and
// threads may share it. Whatever goes wrong with it only costs a compilation.
#pragma once

#include <optional>
#include <string>

namespace quiesce::arrays::gpu {

/// `key` says everything that the code depends on.
std::optional<std::string> find_cached(const std::string& key);
void keep_cached(const std::string& key, const std::string& code);

} // namespace quiesce::arrays::gpu
