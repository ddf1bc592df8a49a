#include "frontends/array/cuda/disk_cache.hpp"

#include "base/threads/thread_id.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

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

/// The folder may hold the user's own files too.
bool is_ours(std::string_view name, std::string_view ending) {
  const std::size_t digits = digest_of({}).size();
  return name.find_first_not_of("0123456789abcdef") == digits && name[digits] == '.' &&
         name.ends_with(ending);
}

/// By hand, because many file systems do not keep the time of access.
void note_use(const fs::path& file) {
  const std::array<timespec, 2> times{{{0, UTIME_NOW}, {0, UTIME_OMIT}}};
  utimensat(AT_FDCWD, file.c_str(), times.data(), 0);
}

/// It takes no lock. A reader keeps a file that it has opened, and processes that trim at once
/// choose the same files.
void trim(const fs::path& folder) {
  struct kernel_file {
    std::time_t used;
    std::uintmax_t bytes;
    fs::path path;
  };
  constexpr std::uintmax_t block = 4096;
  constexpr std::time_t longest_write = 3600;
  std::vector<kernel_file> kernels;
  std::uintmax_t total = 0;
  std::error_code failed;
  std::error_code ignored;
  for (fs::directory_iterator each(folder, failed); !failed && each != fs::directory_iterator();
       each.increment(failed)) {
    const std::string name = each->path().filename();
    struct stat status{};
    if (lstat(each->path().c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    if (is_ours(name, ".kernel")) {
      const auto bytes = (static_cast<std::uintmax_t>(status.st_size) + block - 1) / block * block;
      kernels.push_back({std::max(status.st_atime, status.st_mtime), bytes, each->path()});
      total += bytes;
    } else if (is_ours(name, ".part") && status.st_mtime < std::time(nullptr) - longest_write) {
      fs::remove(each->path(), ignored); // Its writer was killed.
    }
  }
  if (total <= most_cached_bytes) return;
  std::ranges::sort(kernels, {}, &kernel_file::used);
  for (const kernel_file& oldest : kernels) {
    if (total <= most_cached_bytes) break;
    fs::remove(oldest.path, ignored);
    total -= oldest.bytes;
  }
}

} // namespace

std::optional<std::string> find_cached(const std::string& key) {
  const fs::path folder = cache_folder();
  if (folder.empty()) return {};
  std::ostringstream contents;
  const fs::path file = folder / (digest_of(key) + ".kernel");
  contents << std::ifstream(file, std::ios::binary).rdbuf();
  const std::string whole = std::move(contents).str();
  std::string code = whole.substr(std::min(header_for(key, {}).size(), whole.size()));
  if (!whole.starts_with(header_for(key, code))) return {};
  note_use(file);
  return code;
}

void keep_cached(const std::string& key, const std::string& code) {
  const fs::path folder = cache_folder();
  if (folder.empty()) return;
  std::error_code failed;
  fs::create_directories(folder, failed);
  const fs::path draft =
      folder / fmt::format("{}.{}.part", digest_of(key), detail::kernel_thread_id());
  std::ofstream file(draft, std::ios::binary);
  file << header_for(key, code) << code;
  file.close();
  if (file) fs::rename(draft, folder / (digest_of(key) + ".kernel"), failed);
  if (!file || failed) fs::remove(draft, failed);
  trim(folder);
}

} // namespace quiesce::arrays::gpu
