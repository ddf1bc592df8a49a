// Each thread's local memory, which the work-groups that it runs use one after another.
#include "frontends/sycl/cpu/per_thread.hpp"
#include "frontends/sycl/cpu/work_item_fibers.hpp"

#include <sycl/detail/common/exception.hpp>
#include <sycl/detail/cpu/fibers.hpp>

#include <array>

namespace sycl::detail {

constinit thread_local std::byte* local_memory = nullptr;

namespace {

struct local_arena {
  /// Left uninitialised, so that only the pages in use take memory.
  alignas(max_local_alignment) std::array<std::byte, max_local_bytes> bytes;
  /// By the kernel's local accessors; and by those and the group's objects.
  std::size_t reserved = 0;
  std::size_t used = 0;
  std::vector<void*> objects;
  /// How many objects each item has asked for.
  std::vector<unsigned> asked;
};

} // namespace

void begin_groups(std::size_t local_bytes) {
  local_arena& arena = per_thread<local_arena>::get();
  arena.reserved = local_bytes;
  local_memory = arena.bytes.data();
  forget_item_failure();
}

void end_groups() { rethrow_item_failure(); }

local_object next_local_object(group_member self, std::size_t size, std::size_t alignment) {
  if (!self.frame)
    fail(errc::feature_not_supported, "group_local_memory is only for nd_range kernels");
  local_arena& arena = per_thread<local_arena>::get();
  if (!std::exchange(self.frame->has_own_locals, true)) {
    arena.used = arena.reserved;
    arena.objects.clear();
    arena.asked.assign(self.frame->items, 0);
  }
  const unsigned number = arena.asked[self.index]++;
  if (number < arena.objects.size()) return {arena.objects[number], false};

  void* first = arena.bytes.data() + arena.used;
  std::size_t room = max_local_bytes - arena.used;
  if (!std::align(std::max<std::size_t>(alignment, 16), size, first, room))
    fail(errc::memory_allocation, "group_local_memory needs more than a work-group's local memory");
  arena.used = max_local_bytes - room + size;
  return {arena.objects.emplace_back(first), true};
}

} // namespace sycl::detail
