#include "array/cuda/disk_cache.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace quiesce::arrays::gpu {
namespace {

namespace fs = std::filesystem;

/// Empty if there is to be no cache.
fs::path cache_folder() {
  if (const char* const chosen = std::getenv("QUIESCE_CACHE")) return chosen;
  if (const char* const all = std::getenv("XDG_CACHE_HOME"); all && *all)
    return fs::path(all) / "quiesce";
  const char* const home = std::getenv("HOME");
  return home && *home ? fs::path(home) / ".cache" / "quiesce" : fs::path();
}

std::string digest_of(const std::string& text) {
  return fmt::format("{:016x}", std::hash<std::string>()(text));
}

/// A file has its key, so that two with one name are told apart, and a digest against damage.
std::string header_for(const std::string& key, const std::string& code) {
  return key + digest_of(code);
}

} // namespace

std::optional<std::string> find_cached(const std::string& key) {
  const fs::path folder = cache_folder();
  if (folder.empty()) return {};
  std::ostringstream contents;
  contents << std::ifstream(folder / (digest_of(key) + ".kernel"), std::ios::binary).rdbuf();
  const std::string whole = std::move(contents).str();
  std::string code = whole.substr(std::min(header_for(key, {}).size(), whole.size()));
  if (!whole.starts_with(header_for(key, code))) return {};
  return code;
}

void keep_cached(const std::string& key, const std::string& code) {
  const fs::path folder = cache_folder();
  if (folder.empty()) return;
  std::error_code failed;
  fs::create_directories(folder, failed);
  const fs::path draft = folder / fmt::format("{}.{}.part", digest_of(key), gettid());
  std::ofstream file(draft, std::ios::binary);
  file << header_for(key, code) << code;
  file.close();
  if (file) fs::rename(draft, folder / (digest_of(key) + ".kernel"), failed);
  if (!file || failed) fs::remove(draft, failed);
}

} // namespace quiesce::arrays::gpu
