#include "frontends/sycl/cpu/fiber_stacks.hpp"

#include <sycl/detail/common/exception.hpp>

#include <sys/mman.h>

#include <atomic>

namespace sycl::detail {
namespace {

constexpr std::size_t guard = std::size_t{64} * 1024;
/// Room to stagger the tops, which would otherwise all compete for the same sets of the caches.
constexpr std::size_t slack = 4096;
constexpr std::size_t mapped = guard + fiber_stacks::size + slack;

/// `MADV_GUARD_INSTALL`, of Linux 6.13.
constexpr int install_guard = 102;
/// Before that, a guard takes two of the 65,530 mappings that Linux allows a process by default.
constexpr std::size_t most_guards = 16384;
constinit std::atomic<std::size_t> guards{0};

} // namespace

fiber_stacks::~fiber_stacks() {
  for (void* const each : mappings_) munmap(each, mapped);
  guards -= guarded_;
}

void fiber_stacks::grow() {
  if (mappings_.size() == mappings_.capacity()) {
    free_.reserve((2 * mappings_.size()) + 32);
    mappings_.reserve((2 * mappings_.size()) + 32);
  }
  void* const low = mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (low == MAP_FAILED) {
    fail(errc::memory_allocation, "the system refused the address space for a work-item's stack; "
                                  "raise ulimit -v, or use smaller work-groups");
  }
  madvise(low, mapped, MADV_NOHUGEPAGE);
  if (madvise(low, guard, install_guard) != 0 && guards < most_guards &&
      mprotect(low, guard, PROT_NONE) == 0) {
    ++guards;
    ++guarded_;
  }
  free_.push_back(static_cast<std::byte*>(low) + mapped - (mappings_.size() * 320 % 4096));
  mappings_.push_back(low);
}

} // namespace sycl::detail
