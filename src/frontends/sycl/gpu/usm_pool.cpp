#include "frontends/sycl/gpu/usm_pool.hpp"

#include "frontends/sycl/cleanup.hpp"
#include "frontends/sycl/gpu/api.hpp"
#include "frontends/sycl/gpu_device.hpp"
#include "frontends/sycl/queue.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace sycl::detail {
namespace {

constexpr std::size_t largest_spare = std::size_t{64} << 20;
constexpr std::size_t most_spare_bytes = std::size_t{256} << 20;
/// How long an allocation that finds no room waits for memory that is on its way back.
constexpr std::chrono::seconds patience{10};

constinit std::atomic<bool> exiting{false};

std::size_t rounded(std::size_t bytes) noexcept {
  return (bytes + usm_alignment - 1) / usm_alignment * usm_alignment;
}

} // namespace

usm_pool::usm_pool(const gpu_device& owner, quiesce::device place, int ordinal)
    : owner_(owner), place_(std::move(place)), ordinal_(ordinal), process_(getpid()),
      budget_(place_.memory) {
  static_cast<void>(std::atexit([] { exiting = true; }));
}

void* usm_pool::allocate(std::size_t bytes, usm::alloc kind) {
  if (getpid() != process_) fail(errc::invalid, "a forked child cannot use its parent's GPU");
  const shape wanted{kind, rounded(bytes)};
  if (void* const spare = from_spares(wanted)) return spare;
  if (has_too_many_spares()) trim();

  if (kind != usm::alloc::host && !runtime_has_opened_) {
    // The runtime sees how much it may use when its first task arrives, and USM may be gone later.
    const quiesce::event opened = quiesce::default_runtime()
                                      .task()
                                      .name("open")
                                      .on(place_)
                                      .in(cleanup_group())
                                      .cuda([](cuda::context& /*gpu*/) {})
                                      .submit();
    runtime_has_opened_ = opened.wait_for(patience);
  }
  std::size_t room = 0;
  void* first = from_driver(wanted, room);
  if (!first && (kind == usm::alloc::host || bytes <= place_.memory)) {
    drop_spares();
    first = from_driver(wanted, room);
  }
  if (!first && (kind == usm::alloc::host || bytes <= place_.memory)) {
    // These waits are timed, since the commands in their way may be waiting for this thread.
    static_cast<void>(cleanup_group().finished().wait_for(patience));
    if (kind != usm::alloc::host)
      static_cast<void>(quiesce::default_runtime().trim(place_).wait_for(patience));
    drop_spares();
    first = from_driver(wanted, room);
  }
  if (!first && kind == usm::alloc::shared) {
    fmt::print(stderr,
               "quiesce: {} bytes of shared USM are refused, because {} has only {} free and "
               "oversubscribing a GPU can hang it\n",
               bytes, place_.name, room);
  }
  return first;
}

void* usm_pool::from_spares(shape wanted) {
  const std::lock_guard lock(mutex_);
  const auto found = spares_.find(wanted);
  if (found == spares_.end()) return nullptr;
  spare_bytes_ -= wanted.second;
  return spares_.extract(found).mapped();
}

void* usm_pool::from_driver(shape wanted, std::size_t& room) {
  const auto [kind, bytes] = wanted;
  const cuda::context_scope current(cuda::primary_context(ordinal_));
  void* first = nullptr;
  CUresult result = CUDA_SUCCESS;
  if (kind == usm::alloc::host) {
    result = cuda::api().cuMemHostAlloc(&first, bytes,
                                        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  } else {
    const bool shared = kind == usm::alloc::shared;
    std::unique_lock lock(mutex_);
    std::size_t total = 0;
    cuda::check(cuda::api().cuMemGetInfo(&room, &total), "asking for free memory");
    room = budget_.room(room);
    if (bytes > room) return nullptr;
    budget_.add(bytes, shared);
    lock.unlock();
    CUdeviceptr address = 0;
    result = shared ? sycl_api().cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL)
                    : cuda::api().cuMemAlloc(&address, bytes);
    first = cuda::from_device_pointer(address);
    lock.lock();
    if (result != CUDA_SUCCESS) budget_.remove(bytes, shared);
  }
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  cuda::check(result, "allocating USM");
  return first;
}

void usm_pool::release(void* first, std::size_t bytes, usm::alloc kind) noexcept {
  if (exiting || getpid() != process_) return;
  bytes = rounded(bytes);
  {
    const std::lock_guard lock(mutex_);
    spares_.emplace(shape{kind, bytes}, first);
    spare_bytes_ += bytes;
    if (bytes <= largest_spare && spare_bytes_ <= most_spare_bytes) return;
  }
  if (trim_is_due_.exchange(true)) return;
  try {
    after_earlier_commands(owner_,
                           [this] {
                             trim_is_due_ = false;
                             trim();
                           },
                           "sycl::free", {});
  } catch (const quiesce::usage_error&) { // NOLINT(bugprone-empty-catch): the process is ending.
  }
}

bool usm_pool::has_too_many_spares() {
  const std::lock_guard lock(mutex_);
  return spare_bytes_ > most_spare_bytes;
}

void usm_pool::trim() noexcept {
  if (exiting) return;
  std::multimap<shape, void*> surplus;
  {
    const std::lock_guard lock(mutex_);
    surplus.swap(spares_);
    spare_bytes_ = 0;
    for (auto each = surplus.begin(); each != surplus.end();) {
      const auto one = each++;
      const std::size_t bytes = one->first.second;
      if (bytes > largest_spare || spare_bytes_ + bytes > most_spare_bytes) continue;
      spare_bytes_ += bytes;
      spares_.insert(surplus.extract(one));
    }
  }
  for (const auto& [of, first] : surplus) to_driver(first, of);
}

void usm_pool::to_driver(void* first, shape of) noexcept {
  const cuda::context_scope current(cuda::primary_context(ordinal_)); // `from_driver` has made it.
  if (of.first == usm::alloc::host) return cuda::host_deleter{}(first);
  cuda::device_deleter{}(first);
  const std::lock_guard lock(mutex_);
  budget_.remove(of.second, of.first == usm::alloc::shared);
}

void usm_pool::drop_spares() noexcept {
  std::unique_lock lock(mutex_);
  const std::multimap<shape, void*> all = std::exchange(spares_, {});
  spare_bytes_ = 0;
  lock.unlock();
  for (const auto& [of, first] : all) to_driver(first, of);
}

} // namespace sycl::detail
