#include "tools/io/buffer.hpp"

#include "base/text/bytes.hpp"
#include "tools/io/error.hpp"

#include <sys/mman.h>

namespace quiesce::io {

void unmap_pages::operator()(void* first) const noexcept { munmap(first, bytes); }

std::unique_ptr<void, unmap_pages> map_pages(std::size_t bytes) {
  if (bytes == 0) return {};
  void* const first =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (first == MAP_FAILED) {
    const std::string reason = system_reason();
    throw error("cannot get {} of memory: {}", detail::format_bytes(static_cast<double>(bytes)),
                reason);
  }
  // Only advice: huge pages make the first touch and page-locking several times faster.
  madvise(first, bytes, MADV_HUGEPAGE);
  return {first, unmap_pages{bytes}};
}

} // namespace quiesce::io
