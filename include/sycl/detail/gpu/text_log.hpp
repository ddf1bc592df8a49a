// Where a GPU kernel leaves what it puts in a stream, for the host to format when it has ended.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sycl::detail {

enum class text_kind : std::uint32_t {
  characters,
  small_integer,
  integer,
  natural,
  real,
  address,
  manipulator,
  precision,
  width,
  /// The log was full.
  end
};

/// Its bytes follow, padded to the alignment of the next.
struct text_record {
  std::uint64_t item;
  text_kind kind;
  std::uint32_t bytes;

  std::size_t size() const noexcept { return sizeof(text_record) + ((bytes + 7ULL) / 8 * 8); }
};

/// In host memory. Its records follow, and after `capacity` bytes there is room for one more head.
struct text_log {
  std::uint64_t used;
  std::uint64_t capacity;

  text_record* at(std::uint64_t offset) noexcept {
    return reinterpret_cast<text_record*>(reinterpret_cast<std::byte*>(this + 1) + offset);
  }
};

} // namespace sycl::detail
