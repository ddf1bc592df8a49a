#include "frontends/sycl/gpu/transfers.hpp"

#include "base/loader/cuda_copy.hpp"
#include "frontends/sycl/block_pieces.hpp"

namespace sycl::detail {
namespace {

using cuda::copy_bytes;
using cuda::to_device_pointer;

/// The driver takes this much from pageable memory without waiting for the stream.
constexpr std::size_t seed_bytes = std::size_t{32} << 10;

void enqueue_pieces(const byte_block& to, const byte_block& from, CUstream stream) {
  for_each_piece(to, from, [stream](byte_view target, byte_view source) {
    cuda::copy_columns(target.data(), target.ld(), source.data(), source.ld(), target.rows(),
                       target.columns(), stream);
  });
}

/// Whether the pattern repeats a word of that size, which `first` is aligned to.
bool repeats_word(std::size_t size, const std::byte* first,
                  std::span<const std::byte> pattern) noexcept {
  return pattern.size() % size == 0 && to_device_pointer(first) % size == 0 &&
         std::ranges::equal(pattern.subspan(size), pattern.first(pattern.size() - size));
}

/// Sets the row if the pattern repeats a `Word`.
template <class Word, class Set>
bool set_words(std::span<std::byte> row, std::span<const std::byte> pattern, Set set,
               CUstream stream) {
  const CUdeviceptr first = to_device_pointer(row.data());
  if (!repeats_word(sizeof(Word), row.data(), pattern)) return false;
  Word word = 0;
  std::memcpy(&word, pattern.data(), sizeof(Word));
  cuda::check(set(first, word, row.size() / sizeof(Word), stream), "starting a fill");
  return true;
}

void fill_row(std::span<std::byte> row, std::span<const std::byte> pattern, cuda::context& gpu) {
  CUstream stream = gpu.stream();
  if (set_words<std::uint32_t>(row, pattern, cuda::api().cuMemsetD32Async, stream) ||
      set_words<std::uint16_t>(row, pattern, sycl_api().cuMemsetD16Async, stream) ||
      set_words<std::uint8_t>(row, pattern, sycl_api().cuMemsetD8Async, stream)) {
    return;
  }
  std::vector<std::byte> seed;
  do {
    seed.insert(seed.end(), pattern.begin(), pattern.end());
  } while (seed.size() + pattern.size() <= std::min(row.size(), seed_bytes));
  // A copy from the host straight into shared memory would wait for the stream.
  std::byte* const there = gpu.scratch<std::byte>(seed.size()).data();
  copy_bytes(there, seed.data(), seed.size(), stream);
  copy_bytes(row.data(), there, seed.size(), stream);
  for (std::size_t done = seed.size(); done < row.size(); done *= 2)
    copy_bytes(row.data() + done, row.data(), std::min(done, row.size() - done), stream);
}

} // namespace

memory_kind kind_of_memory(const void* address) {
  unsigned type = 0;
  unsigned managed = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  std::array<void*, 2> results{&type, &managed};
  if (cuda::api().cuPointerGetAttributes(2, attributes.data(), results.data(),
                                         to_device_pointer(address)) != CUDA_SUCCESS) {
    return memory_kind::pageable;
  }
  return managed != 0                   ? memory_kind::shared
         : type == CU_MEMORYTYPE_DEVICE ? memory_kind::device
         : type == CU_MEMORYTYPE_HOST   ? memory_kind::pinned
                                        : memory_kind::pageable;
}

void enqueue_copy(const byte_block& to, const byte_block& from, cuda::context& gpu) {
  if (from.size() == 0) return;
  if (!has_gaps(to) || !has_gaps(from)) return enqueue_pieces(to, from, gpu.stream());
  const byte_block packed = block_of(gpu.scratch<std::byte>(from.size()).data(), from.size());
  enqueue_pieces(packed, from, gpu.stream());
  enqueue_pieces(to, packed, gpu.stream());
}

bool fills_by_words(const byte_block& to, std::span<const std::byte> pattern) noexcept {
  // A buffer's address on the GPU is not known yet.
  return repeats_word(1, to.first, pattern) ||
         (!to.in_buffer &&
          (repeats_word(2, to.first, pattern) || repeats_word(4, to.first, pattern)));
}

void enqueue_fill(const byte_block& to, std::span<const std::byte> pattern, cuda::context& gpu) {
  if (to.size() == 0) return;
  fill_row({to.first, to.row_bytes}, pattern, gpu);
  const auto repeat_first_rows = [&](std::size_t offset, std::size_t rows) {
    cuda::copy_columns(to.first + offset, to.row_step, to.first, to.row_step, to.row_bytes, rows,
                       gpu.stream());
  };
  for (std::size_t done = 1; done < to.rows; done *= 2)
    repeat_first_rows(done * to.row_step, std::min(done, to.rows - done));
  for (std::size_t plane = 1; plane < to.planes; ++plane)
    repeat_first_rows(plane * to.plane_step, to.rows);
}

void enqueue_prefetch(const byte_block& block, cuda::context& gpu) {
  if (block.size() == 0 || kind_of_memory(block.first) != memory_kind::shared) return;
  // It is a hint, which a GPU without demand paging refuses.
  static_cast<void>(sycl_api().prefetch(to_device_pointer(block.first), block.size(), gpu.ordinal(),
                                        gpu.stream()));
}

} // namespace sycl::detail
