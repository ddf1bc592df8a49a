#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/gpu_device.hpp"
#include "frontends/sycl/process_wide.hpp"
#include "frontends/sycl/queue.hpp"

#include <sycl/detail/queue/usm.hpp>

#include <fmt/format.h>

#include <bit>
#include <map>

namespace sycl {

namespace detail {
namespace {

struct allocation {
  std::size_t bytes;
  usm::alloc kind;
  device place;
  std::weak_ptr<const context_state> owner;
  /// What was allocated, which is more than the program has if it had to be aligned.
  std::span<std::byte> block;
  std::uint64_t number;
  /// The serial of the command that allocated it, or 0.
  std::uint64_t made_in;
  /// Owns `block`, unless that is the CPU's, from `malloc`.
  quiesce::allocation on_gpu;

  /// A function that frees the block.
  std::function<void()> take_block() {
    gpu_device* const gpu = gpu_of(place);
    if (!gpu) return [first = block.data()] { std::free(first); };
    return [gpu, memory = std::make_shared<quiesce::allocation>(std::move(on_gpu))] {
      gpu->release(std::move(*memory));
    };
  }
};

struct pointer_info {
  usm::alloc kind;
  device place;
};

struct allocation_list {
  std::map<std::uintptr_t, allocation> by_address;
};

/// Of the context's allocation that has the address.
std::optional<pointer_info> find(const void* address, const context& in) {
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  const process_wide<allocation_list> all;
  auto found = all->by_address.upper_bound(wanted);
  if (found == all->by_address.begin()) return std::nullopt;
  const auto& [first, block] = *--found;
  const auto& asked = internals::state(in);
  if (wanted - first >= block.bytes || block.owner.owner_before(asked) ||
      asked.owner_before(block.owner)) {
    return std::nullopt;
  }
  return pointer_info{block.kind, block.place};
}

} // namespace

void* allocate_usm(std::size_t alignment, std::size_t count, std::size_t unit,
                   std::size_t unit_alignment, const device& on, const context& in,
                   usm::alloc kind) {
  if (kind != usm::alloc::host && std::ranges::count(internals::state(in)->devices, on) == 0)
    fail(errc::invalid, "memory is allocated for a device that is not its context's");
  std::size_t bytes = 0;
  if (count == 0 || kind == usm::alloc::unknown || std::popcount(alignment) > 1 ||
      alignment > PTRDIFF_MAX / 2 || __builtin_mul_overflow(count, unit, &bytes) ||
      bytes > PTRDIFF_MAX) {
    return nullptr;
  }
  alignment = std::max({alignment, unit_alignment, std::size_t{128}});
  const device place = kind == usm::alloc::host ? internals::state(in)->devices.front() : on;
  translated(catch_up_with_frees);
  void* first = nullptr;
  std::size_t room = bytes;
  quiesce::allocation on_gpu;
  if (gpu_device* const gpu = gpu_of(place)) {
    if (alignment > usm_alignment) room += alignment;
    on_gpu = translated([&] { return gpu->allocate(room, kind); });
    first = on_gpu.data();
  } else {
    // glibc's aligned allocations leave scraps, which keep a freed block from being used again.
    room += alignment;
    first = std::malloc(room);
  }
  if (!first) return nullptr;
  allocation made{bytes,
                  kind,
                  place,
                  internals::state(in),
                  {static_cast<std::byte*>(first), room},
                  announce_allocation(),
                  running_command::serial(),
                  std::move(on_gpu)};
  std::align(alignment, bytes, first, room);
  process_wide<allocation_list>()->by_address.insert_or_assign(
      reinterpret_cast<std::uintptr_t>(first), std::move(made));
  return first;
}

} // namespace detail

void free(void* first, const context& in, detail::location where) {
  using namespace detail;
  if (!first) return;
  auto entry =
      process_wide<allocation_list>()->by_address.extract(reinterpret_cast<std::uintptr_t>(first));
  if (!entry) {
    throw exception(in, errc::invalid,
                    fmt::format("sycl::free at {} was given {}, which is not the start of a USM "
                                "allocation, or has been freed already",
                                describe(where), first));
  }
  translated([&] {
    allocation& freed = entry.mapped();
    // A command may hand its block on to those that were queued behind it already.
    const bool handed_on = freed.made_in != 0 && freed.made_in != running_command::serial();
    after_users_of(handed_on ? usm_users::before_all : freed.number, freed.block,
                   freed.take_block(), "sycl::free", where);
  });
}

usm::alloc get_pointer_type(const void* address, const context& in) {
  const std::optional<detail::pointer_info> found = detail::find(address, in);
  return found ? found->kind : usm::alloc::unknown;
}

device get_pointer_device(const void* address, const context& in) {
  const std::optional<detail::pointer_info> found = detail::find(address, in);
  if (!found)
    detail::fail(errc::invalid, "the pointer is not into a USM allocation of this context");
  return found->place;
}

} // namespace sycl
