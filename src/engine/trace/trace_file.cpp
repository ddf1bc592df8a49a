#include "engine/trace/trace_file.hpp"

#include "base/process/fork_generation.hpp"

#include <quiesce/error.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <utility>

namespace quiesce::detail {
namespace {

constexpr std::string_view opening =
    R"({"displayTimeUnit":"ns","otherData":{"producer":"quiesce","format":1},"traceEvents":[)"
    "\n"
    R"({"ph":"M","pid":0,"name":"process_name","args":{"name":"quiesce"}})";
constexpr std::string_view closing = "\n]}\n";
constexpr std::size_t buffer_limit = std::size_t{256} * 1024;
/// A file stays open after its last runtime, for a later one to go on with, unless there are more.
constexpr std::size_t most_open_files = 16;

constinit std::atomic<std::uint32_t> last_number{0};
constinit std::mutex files_mutex;

[[maybe_unused]] const int fork_handlers = pthread_atfork(
    [] { files_mutex.lock(); }, [] { files_mutex.unlock(); }, [] { files_mutex.unlock(); });

} // namespace

double trace_now() noexcept {
  using microseconds = std::chrono::duration<double, std::micro>;
  return microseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::shared_ptr<trace_file> trace_file::open(const std::string& path, std::string_view setting) {
  const std::lock_guard lock(files_mutex);
  static auto* const files = new std::vector<std::shared_ptr<trace_file>>; // Exit still uses them.
  const auto refusal = [&](std::string_view reason) {
    return usage_error(fmt::format("{}={}: the file cannot be written: {}", setting, path, reason));
  };
  const auto open_as = [&](const std::string& name) -> std::shared_ptr<trace_file> {
    if (struct stat found{}; stat(name.c_str(), &found) == 0) {
      if (S_ISFIFO(found.st_mode)) throw refusal("it is a pipe, and a trace is rewritten in place");
      for (const std::shared_ptr<trace_file>& each : *files) {
        const bool same = each->device_ == found.st_dev && each->inode_ == found.st_ino;
        if (same && each->process_ == getpid()) return each;
      }
    }
    std::shared_ptr<trace_file> file(new trace_file(name));
    const int error = file->claim();
    if (error == taken) return nullptr;
    if (error != 0) throw refusal(std::strerror(error));
    const auto unused = std::ranges::find(*files, 1, &std::shared_ptr<trace_file>::use_count);
    if (files->size() >= most_open_files && unused != files->end()) files->erase(unused);
    return files->emplace_back(std::move(file));
  };

  struct stat found{};
  const bool special = stat(path.c_str(), &found) == 0 && !S_ISREG(found.st_mode);
  std::shared_ptr<trace_file> file = fork_generation == 0 || special ? open_as(path) : nullptr;
  if (!file) file = open_as(fmt::format("{}.{}", path, getpid()));
  if (!file) throw refusal("another process is writing to it");
  return file;
}

trace_file::trace_file(std::string path) : path_(std::move(path)), process_(getpid()) {}

trace_file::~trace_file() {
  if (descriptor_ >= 0) close(descriptor_);
}

int trace_file::claim() {
  descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
  struct stat found{};
  if (descriptor_ < 0 || fstat(descriptor_, &found) != 0) return errno;
  device_ = found.st_dev;
  inode_ = found.st_ino;
  if (S_ISREG(found.st_mode)) {
    // A child does not inherit this kind of lock. A file system that has no locks goes without.
    struct flock whole{};
    whole.l_type = F_WRLCK;
    if (fcntl(descriptor_, F_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES)) {
      return taken;
    }
    if (ftruncate(descriptor_, 0) != 0) return errno;
  }
  buffer_ = opening;
  write_out();
  return error_;
}

void trace_file::append(std::string_view events) {
  const std::lock_guard lock(mutex_);
  if (error_ != 0) return;
  buffer_ += events;
  if (buffer_.size() >= buffer_limit) write_out();
}

void trace_file::flush() noexcept {
  const std::lock_guard lock(mutex_);
  if (error_ == 0 && !buffer_.empty()) write_out();
}

std::string trace_file::take_problem() {
  const std::lock_guard lock(mutex_);
  if (error_ == 0 || std::exchange(error_told_, true)) return {};
  return fmt::format("the trace {} ends early: {}", path_, std::strerror(error_));
}

std::uint32_t trace_file::new_numbers(std::uint32_t count) noexcept {
  return last_number.fetch_add(count) + 1;
}

void trace_file::add_runtime(std::uint32_t number) {
  const std::lock_guard lock(mutex_);
  runtimes_.insert(std::ranges::upper_bound(runtimes_, number), number);
}

bool trace_file::has_runtime(std::uint32_t number) {
  const std::lock_guard lock(mutex_);
  return std::ranges::binary_search(runtimes_, number);
}

void trace_file::write_out() noexcept {
  const auto write_at = [this](std::string_view text, std::uint64_t offset) {
    while (!text.empty()) {
      const ssize_t count =
          pwrite(descriptor_, text.data(), text.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) return false;
      text.remove_prefix(static_cast<std::size_t>(count));
      offset += static_cast<std::size_t>(count);
    }
    return true;
  };
  buffer_ += closing;
  if (write_at(buffer_, written_)) {
    written_ += buffer_.size() - closing.size();
  } else {
    error_ = errno;
    // What was written before stays valid.
    if (ftruncate(descriptor_, static_cast<off_t>(written_)) == 0) write_at(closing, written_);
  }
  buffer_.clear();
}

} // namespace quiesce::detail
