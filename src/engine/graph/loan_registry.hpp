// The program's memory that is on loan, kept in order to refuse loans that overlap.
#pragma once

#include <quiesce/location.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>

namespace quiesce::detail {

/// `columns` runs of `width` bytes, whose starts are `pitch` apart.
struct region {
  std::uintptr_t first;
  std::size_t width;
  std::size_t columns;
  std::size_t pitch;

  bool empty() const noexcept { return width == 0 || columns == 0; }
  std::size_t extent() const noexcept { return ((columns - 1) * pitch) + width; }
};

/// Exact: the tiles of one matrix interleave without overlapping. Neither may be empty.
bool overlap(const region& a, const region& b) noexcept;

/// Any thread may call any member.
class loan_registry {
public:
  /// Throws `usage_error` if it overlaps another loan and either of them is writable.
  void add(const void* key, const region& memory, bool writable, location where);
  void remove(const void* key, const region& memory, bool writable) noexcept;

private:
  struct entry {
    region memory;
    location where;
  };
  /// Loans are sorted by address within classes of like extent, which bounds how far before a
  /// region one that reaches into it can start.
  using size_class = std::map<std::pair<std::uintptr_t, const void*>, entry>;
  using class_map = std::map<int, size_class>;

  static const entry* find_overlap(const class_map& loans, const region& memory) noexcept;

  std::mutex mutex_;
  class_map writable_;
  class_map read_only_;
};

} // namespace quiesce::detail
