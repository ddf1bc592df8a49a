#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/gpu_device.hpp"

#include <sycl/detail/memory/transfer.hpp>

#include <quiesce/parallel_for.hpp>

namespace sycl::detail {
namespace {

/// Less than this is not worth another core.
constexpr std::size_t bytes_per_core = std::size_t{256} * 1024;

/// From that offset in the block to the end of its row.
std::span<std::byte> row_from(const byte_block& block, std::size_t offset) noexcept {
  const std::size_t row = offset / block.row_bytes;
  const std::size_t within = offset % block.row_bytes;
  return {block.first + (row / block.rows * block.plane_step) +
              (row % block.rows * block.row_step) + within,
          block.row_bytes - within};
}

bool overlap(const byte_block& a, const byte_block& b) noexcept {
  const auto end_of = [](const byte_block& block) {
    return row_from(block, block.size() - 1).data() + 1;
  };
  return std::less()(a.first, end_of(b)) && std::less()(b.first, end_of(a));
}

void repeat(std::span<std::byte> to, std::span<const std::byte> pattern) noexcept {
  if (std::ranges::count(pattern, pattern[0]) == std::ssize(pattern)) {
    std::memset(to.data(), std::to_integer<int>(pattern[0]), to.size());
    return;
  }
  // The source doubles for as long as it stays in the cache.
  std::memcpy(to.data(), pattern.data(), pattern.size());
  for (std::size_t done = pattern.size(), step = done; done < to.size(); done += step) {
    if (done <= 8192) step = done;
    std::memcpy(to.data() + done, to.data(), std::min(step, to.size() - done));
  }
}

} // namespace

void copy_block(const byte_block& to, const byte_block& from) {
  if (from.size() == 0) return;
  const gpu_device* const taker = gpu_holding(to.first);
  const gpu_device* const giver = gpu_holding(from.first);
  if (taker && giver && &taker->platform() != &giver->platform()) {
    std::vector<std::byte> between(from.size()); // Neither driver knows the other's memory.
    copy_block(block_of(between.data(), between.size()), from);
    return copy_block(to, block_of(between.data(), between.size()));
  }
  if (taker || giver) return translated([&] { (taker ? taker : giver)->copy_now(to, from); });
  const auto copy = [&](std::size_t begin, std::size_t end) {
    while (begin < end) {
      const std::span<std::byte> source = row_from(from, begin);
      const std::span<std::byte> target = row_from(to, begin);
      const std::size_t bytes = std::min({end - begin, source.size(), target.size()});
      std::memmove(target.data(), source.data(), bytes);
      begin += bytes;
    }
  };
  overlap(to, from) ? copy(0, from.size())
                    : quiesce::parallel_for(from.size(), copy, bytes_per_core);
}

void fill_block(const byte_block& to, const void* pattern, std::size_t pattern_bytes) {
  if (to.size() > 0 && gpu_holding(to.first))
    fail(errc::invalid, "a queue of the CPU was asked to fill USM of a GPU or an OpenCL device");
  const auto fill = [&](std::size_t first, std::size_t last) {
    for (std::size_t begin = first * pattern_bytes, end = last * pattern_bytes; begin < end;) {
      const std::span<std::byte> row = row_from(to, begin);
      const std::size_t bytes = std::min(end - begin, row.size());
      repeat(row.first(bytes), {static_cast<const std::byte*>(pattern), pattern_bytes});
      begin += bytes;
    }
  };
  quiesce::parallel_for(to.size() / pattern_bytes, fill, bytes_per_core / pattern_bytes);
}

} // namespace sycl::detail
