#include "engine/memory/spill_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstdlib>
#include <utility>

namespace quiesce::detail {
namespace {

int open_without_name(const std::string& folder) {
  int descriptor = open(folder.c_str(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) { // Such as on NFS and Lustre.
    std::string name = folder + "/.quiesce-spill-XXXXXX";
    descriptor = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor >= 0) unlink(name.c_str());
  }
  if (descriptor < 0) throw std::system_error(errno, std::generic_category());
  return descriptor;
}

/// `call` is `pread` or `pwrite`.
template <class Call>
std::error_code transfer_all(Call call, int descriptor, std::int64_t offset,
                             std::span<std::byte> memory) noexcept {
  while (!memory.empty()) {
    const ssize_t done = call(descriptor, memory.data(), memory.size(), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return {done == 0 ? ENODATA : errno, std::generic_category()};
    memory = memory.subspan(static_cast<std::size_t>(done));
    offset += done;
  }
  return {};
}

} // namespace

spill_file::spill_file(const std::string& folder) : descriptor_(open_without_name(folder)) {
  is_direct_ = fcntl(descriptor_, F_SETFL, O_DIRECT) == 0;
}

spill_file::~spill_file() { close(descriptor_); }

std::int64_t spill_file::take_extent(std::size_t bytes) {
  const std::size_t size = std::bit_ceil(bytes);
  const std::lock_guard lock(mutex_);
  for (std::vector<std::int64_t>* const spare : {&free_[size], &holes_[size]}) {
    if (spare->empty()) continue;
    const std::int64_t offset = spare->back();
    spare->pop_back();
    return offset;
  }
  end_ += static_cast<std::int64_t>(size);
  return end_ - static_cast<std::int64_t>(size);
}

void spill_file::give_back(std::int64_t offset, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  free_[std::bit_ceil(bytes)].push_back(offset);
}

/// True if there were any.
bool spill_file::release_free_extents() noexcept {
  bool any = false;
  const std::lock_guard lock(mutex_);
  for (auto& [size, offsets] : free_) {
    for (const std::int64_t offset : std::exchange(offsets, {})) {
      fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset,
                static_cast<off_t>(size));
      holes_[size].push_back(offset);
      any = true;
    }
  }
  return any;
}

void spill_file::drop_from_cache(std::int64_t offset, std::size_t bytes) const noexcept {
  if (!is_direct_)
    posix_fadvise(descriptor_, offset, static_cast<off_t>(bytes), POSIX_FADV_DONTNEED);
}

std::error_code spill_file::write(std::int64_t offset, std::span<std::byte> memory) noexcept {
  std::error_code error = transfer_all(pwrite, descriptor_, offset, memory);
  if (error && release_free_extents()) error = transfer_all(pwrite, descriptor_, offset, memory);
  // A write to the cache has not failed yet, and the cache keeps what is not on the disk.
  if (!error && !is_direct_ && fdatasync(descriptor_) != 0)
    error = {errno, std::generic_category()};
  drop_from_cache(offset, memory.size());
  return error;
}

std::error_code spill_file::read(std::int64_t offset, std::span<std::byte> memory) const noexcept {
  const std::error_code error = transfer_all(pread, descriptor_, offset, memory);
  drop_from_cache(offset, memory.size());
  return error;
}

} // namespace quiesce::detail
