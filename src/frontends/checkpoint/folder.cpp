#include "frontends/checkpoint/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <fstream>
#include <mutex>

namespace quiesce::checkpoints {
namespace {

fs::path beside(const fs::path& folder, const char* purpose) {
  return folder.parent_path() / fmt::format(".{}.quiesce-{}", folder.filename().string(), purpose);
}

[[noreturn]] void refuse_path(const fs::path& path, const char* verb, std::error_code reason) {
  throw checkpoint_error(fmt::format("{} cannot be {}: {}", path.string(), verb, reason.message()));
}
std::error_code last_error() noexcept { return {errno, std::generic_category()}; }

/// The kernel releases it when the process ends. Some file systems have no locks, and go without.
int take_lock(const fs::path& folder) {
  const fs::path file = beside(folder, "lock");
  for (;;) {
    const int descriptor = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0) refuse_path(folder, "written", last_error());
    const bool is_taken = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    // Its last holder may have removed it just after we opened it.
    struct stat opened{};
    if (!is_taken && (fstat(descriptor, &opened) != 0 || opened.st_nlink > 0)) return descriptor;
    close(descriptor);
    if (is_taken)
      throw checkpoint_error(fmt::format("another runtime is saving to {}", folder.string()));
  }
}

bool is_chunk(const std::string& name) noexcept {
  return name.starts_with('c') && name.find_first_not_of(".0123456789", 1) == std::string::npos;
}

/// Anything in a checkpoint's folder that no save has written.
std::optional<fs::path> find_other_file(const fs::path& folder, const checksums& arrays) {
  for (const fs::directory_entry& array : fs::directory_iterator(folder)) {
    if (array.path().filename() == metadata_file) continue;
    if (!arrays.contains(array.path().filename()) || !array.is_directory()) return array;
    for (const fs::directory_entry& file : fs::directory_iterator(array)) {
      const std::string name = file.path().filename();
      if (file.is_directory() || (name != metadata_file && !is_chunk(name))) return file;
    }
  }
  return std::nullopt;
}

void check_replaceable(const fs::path& folder) {
  if (!fs::exists(folder)) return;
  if (access(folder.c_str(), W_OK) != 0) refuse_path(folder, "written", last_error());
  if (fs::equivalent(folder, "."))
    throw checkpoint_error(
        fmt::format("{} is the working directory, and a save would remove it", folder.string()));
  if (fs::is_directory(folder) && fs::is_empty(folder)) return;
  checksums arrays;
  try {
    arrays = read_group(folder);
  } catch (const checkpoint_error& problem) {
    throw checkpoint_error(fmt::format("{} is not a checkpoint that a save may replace: {}",
                                       folder.string(), problem.what()));
  }
  if (const std::optional<fs::path> other = find_other_file(folder, arrays)) {
    throw checkpoint_error(fmt::format(
        "{} is not part of the checkpoint, and a save would remove it", other->string()));
  }
}

struct save_list {
  std::mutex mutex;
  std::map<std::pair<const runtime*, fs::path>, std::array<event, 2>> latest;
};

/// Never destroyed, since a static object's destructor may save. A forked child starts afresh.
constinit save_list* all_saves = nullptr;
[[maybe_unused]] const int has_save_list = [] {
  const auto start = [] { all_saves = new save_list; };
  start();
  return pthread_atfork(nullptr, nullptr, start);
}();

} // namespace

fs::path resolve_folder(const fs::path& given) {
  if (given.empty() || given.native().find('\0') != std::string::npos)
    throw usage_error("the name of a checkpoint's folder is empty, or has a null character");
  std::error_code error;
  fs::path whole = fs::absolute(given, error);
  // Before the first save, a link points to nothing.
  constexpr int most_links = 40;
  std::error_code absent;
  for (int links = 0; !error; ++links) {
    whole = fs::weakly_canonical(whole, error);
    if (!whole.has_filename()) whole = whole.parent_path();
    if (error || !fs::is_symlink(whole, absent)) break;
    whole = whole.parent_path() / fs::read_symlink(whole, error);
    if (links == most_links) error = std::make_error_code(std::errc::too_many_symbolic_link_levels);
  }
  if (error) refuse_path(given, "reached", error);
  if (beside(whole, "previous").filename().native().size() > NAME_MAX)
    throw usage_error(
        fmt::format("the name of {} is too long for a checkpoint's folder", given.string()));
  return whole;
}

std::optional<fs::path> find_checkpoint(const fs::path& folder) try {
  for (const fs::path& each : {folder, beside(folder, "previous")}) {
    if (fs::exists(each) && !(fs::is_directory(each) && fs::is_empty(each))) return each;
  }
  return std::nullopt;
} catch (const fs::filesystem_error& problem) {
  refuse_path(folder, "read", problem.code());
}

fs::path staging_folder(const fs::path& folder) { return beside(folder, "partial"); }

void write_text(const fs::path& file, const std::string& text) {
  std::ofstream out(file);
  out << text;
  out.close();
  if (!out) refuse_path(file, "written", last_error());
}

void synchronise(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  // Some file systems cannot do that for a folder, and have no need to.
  const bool failed = descriptor < 0 || (fsync(descriptor) != 0 && errno != EINVAL);
  const std::error_code reason = last_error();
  if (descriptor >= 0) close(descriptor);
  if (failed) refuse_path(path, "written", reason);
}

replacement::replacement(fs::path folder, const std::vector<std::string>& arrays)
    : folder_(std::move(folder)) {
  try {
    check_replaceable(folder_);
    fs::create_directories(folder_.parent_path());
    lock_ = take_lock(folder_);
    fs::remove_all(staging_folder(folder_));
    fs::create_directory(staging_folder(folder_));
    if (fs::exists(folder_))
      fs::permissions(staging_folder(folder_), fs::status(folder_).permissions());
    for (const std::string& name : arrays) fs::create_directory(staging_folder(folder_) / name);
  } catch (const fs::filesystem_error& problem) {
    if (lock_ >= 0) close(lock_);
    refuse_path(problem.path1(), "written", problem.code());
  }
}

replacement::~replacement() {
  std::error_code ignored; // The next save tries again.
  fs::remove_all(staging_folder(folder_), ignored);
  fs::remove(beside(folder_, "lock"), ignored);
  close(lock_);
}

void replacement::commit(const std::string& metadata) try {
  const fs::path staged = staging_folder(folder_);
  const fs::path previous = beside(folder_, "previous");
  write_text(staged / metadata_file, metadata);
  synchronise(staged / metadata_file);
  synchronise(staged);
  check_replaceable(folder_);
  // It leaves that name in one step, so what is found there is always whole.
  const auto remove_previous = [&] {
    const fs::path removed = beside(folder_, "removed");
    fs::remove_all(removed);
    if (fs::exists(previous)) fs::rename(previous, removed);
    fs::remove_all(removed);
  };
  if (renameat2(AT_FDCWD, staged.c_str(), AT_FDCWD, folder_.c_str(), RENAME_EXCHANGE) != 0) {
    if (fs::exists(folder_) && !fs::is_empty(folder_)) {
      remove_previous();
      fs::rename(folder_, previous);
    }
    fs::rename(staged, folder_);
  }
  synchronise(folder_.parent_path());
  remove_previous();
} catch (const fs::filesystem_error& problem) {
  refuse_path(folder_, "replaced", problem.code());
}

std::array<event, 2> latest_saves(const runtime& rt, const fs::path& folder) {
  const std::lock_guard lock(all_saves->mutex);
  const auto found = all_saves->latest.find({&rt, folder});
  return found == all_saves->latest.end() ? std::array<event, 2>{} : found->second;
}

void note_save(const runtime& rt, const fs::path& folder, event ended) {
  const std::lock_guard lock(all_saves->mutex);
  std::erase_if(all_saves->latest,
                [](const auto& each) { return each.second[1].status() != status::pending; });
  auto& [older, newer] = all_saves->latest[{&rt, folder}];
  older = std::exchange(newer, std::move(ended));
}

} // namespace quiesce::checkpoints
