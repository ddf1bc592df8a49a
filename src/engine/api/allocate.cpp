// The calls on memory whose address the program holds: allocate, free and copy.
#include "base/text/bytes.hpp"
#include "engine/api/runtime_impl.hpp"
#include "engine/submit/sync_node.hpp"

#include <quiesce/error.hpp>
#include <quiesce/runtime.hpp>

#include <fmt/format.h>

namespace quiesce {
namespace detail {
namespace {

std::size_t aligned_size(std::size_t bytes) noexcept {
  return (bytes + allocation::alignment - 1) / allocation::alignment * allocation::alignment;
}

/// The devices, having checked that the program can use addresses on `place`.
device_set& devices_for(context& owner, const device& place, const char* call) {
  check_device(owner, place);
  device_set* const devices = runtime_of(owner).devices.get();
  if (place.index == host_memory_node || !devices->memory.on(place.index).addressable)
    throw usage_error(fmt::format(
        "{} needs a CUDA device, or an OpenCL one with unified shared memory, and was given {}",
        call, place.name));
  return *devices;
}

struct allocation_request {
  /// Empty if there is no room.
  allocation attempt(bool last_resort) const {
    void* const first =
        runtime_of(*owner).devices->allocate(memory_node, aligned_size(bytes), kind, last_resort);
    if (!first) return {};
    return internals::make<allocation>(handle<context>::share(owner), memory_node, first, bytes,
                                       kind);
  }

  context* owner;
  int memory_node;
  std::size_t bytes;
  allocation_kind kind;
};

/// The executor makes the attempt once it has evicted all that it can, so that no task takes the
/// room first. If the wait is given up, what it then allocates is freed.
allocation evict_and_allocate(const allocation_request& request,
                              std::optional<std::chrono::duration<double>> limit, location where) {
  const auto result = std::make_shared<allocation>();
  const auto attempt = [request, result]() noexcept {
    try {
      *result = request.attempt(true);
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the caller tries again.
    }
  };
  handle<node> sync_node = make_sync_node(*request.owner, "eviction for an allocation", 0, where);
  retain(sync_node.get());
  runtime_of(*request.owner).devices->give_memory_back(*sync_node, request.memory_node, attempt);
  const auto evicted = internals::make<event>(std::move(sync_node));
  if (!limit) evicted.wait(where);
  const bool ended = !limit || evicted.wait_for(*limit, where);
  return ended && result->data() ? std::move(*result) : request.attempt(true);
}

} // namespace
} // namespace detail

allocation runtime::allocate(std::size_t bytes, const device& place, allocation_kind kind,
                             std::optional<std::chrono::duration<double>> limit, location where) {
  using namespace detail;
  device_set& all = devices_for(*state_, place, "runtime::allocate");
  if (bytes == 0) return {};
  const bool on_host = kind == allocation_kind::host;
  const std::size_t budget = all.memory.on(place.index).pool.budget();
  const allocation_request request{state_.get(), place.index, bytes, kind};
  if (bytes <= (on_host ? std::size_t{PTRDIFF_MAX} : budget)) {
    allocation made = request.attempt(false);
    const bool may_evict = !on_host && (!limit || limit->count() > 0);
    if (!made.data() && may_evict &&
        aligned_size(bytes) <= budget - all.usage(place.index).allocated)
      made = evict_and_allocate(request, limit, where);
    if (made.data()) return made;
  }
  const std::string wanted = fmt::format("the allocation at {}:{} needs {}", where.file, where.line,
                                         describe_bytes(bytes));
  if (on_host)
    throw out_of_memory(wanted + " of page-locked host memory, which the driver refused");
  throw out_of_memory(fmt::format(
      "{} on {}, where allocations hold {} of {} and the driver has {} free", wanted, place.name,
      describe_bytes(all.usage(place.index).allocated), describe_bytes(budget),
      describe_bytes(all.memory.on(place.index).addressable->free_bytes())));
}

void runtime::trim_cache(const device& place) {
  detail::devices_for(*state_, place, "runtime::trim_cache").trim_cache(place.index);
}

void runtime::copy_bytes(matrix_view<const std::byte> from, matrix_view<std::byte> to,
                         const device& place) {
  using namespace detail;
  device_set& all = devices_for(*state_, place, "runtime::copy");
  if (from.rows() != to.rows() || from.columns() != to.columns())
    refuse("runtime::copy needs two views of the same shape");
  if (to.columns() > 1 && std::min(from.ld(), to.ld()) < to.rows())
    refuse("runtime::copy was given a view whose leading dimension is less than its rows");
  if (to.rows() > 0 && to.columns() > 0) all.memory.on(place.index).addressable->copy(from, to);
}

bool allocation::reset() noexcept {
  using namespace detail;
  const handle<context> owner = std::move(owner_);
  const allocated_block block{std::exchange(first_, nullptr), aligned_size(std::exchange(size_, 0)),
                              kind_};
  return owner && !owner->forked() && !owner->abandoned &&
         runtime_of(*owner).devices->deallocate(device_, block);
}

} // namespace quiesce
