// The file that holds what does not fit in host memory.
//
// It never has a name, so only this process can open it, and it goes when the process does. It
// bypasses the page cache where the file system can, and else drops what it has used from there.
// Any thread may call any member. Addresses and sizes are whole pages.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <system_error>
#include <vector>

namespace quiesce::detail {

class spill_file {
public:
  /// Throws `std::system_error`.
  explicit spill_file(const std::string& folder);
  spill_file(const spill_file&) = delete;
  ~spill_file();

  /// The offset of room for so many bytes.
  std::int64_t take_extent(std::size_t bytes);
  void give_back(std::int64_t offset, std::size_t bytes);

  /// The calling thread has to block `SIGXFSZ`.
  std::error_code write(std::int64_t offset, std::span<std::byte> memory) noexcept;
  std::error_code read(std::int64_t offset, std::span<std::byte> memory) const noexcept;

private:
  bool release_free_extents() noexcept;
  void drop_from_cache(std::int64_t offset, std::size_t bytes) const noexcept;

  int descriptor_;
  bool is_direct_ = false;
  std::mutex mutex_;
  std::int64_t end_ = 0;
  /// By size, a power of two. The file system may still keep blocks for the first kind.
  std::map<std::size_t, std::vector<std::int64_t>> free_;
  std::map<std::size_t, std::vector<std::int64_t>> holes_;
};

} // namespace quiesce::detail
