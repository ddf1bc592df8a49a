// One GPU's USM. Freeing a block waits for the whole GPU. So small blocks are kept for reuse, and
// so are all others until the GPU's pending commands have ended, or an allocation finds too many.
#pragma once

#include "frontends/sycl/gpu/usm_budget.hpp"

#include <sycl/detail/queue/usm.hpp>

#include <quiesce/device.hpp>

#include <map>
#include <mutex>

namespace sycl::detail {

class gpu_device;

class usm_pool {
public:
  usm_pool(const gpu_device& owner, quiesce::device place, int ordinal);

  /// Null if there is no room, even once the runtime has given back what it holds for buffers.
  void* allocate(std::size_t bytes, usm::alloc kind);
  /// It does nothing at exit, or in a forked child.
  void release(void* first, std::size_t bytes, usm::alloc kind) noexcept;

private:
  using shape = std::pair<usm::alloc, std::size_t>;

  void* from_spares(shape wanted);
  /// Leaves in `room` what there was room for.
  void* from_driver(shape wanted, std::size_t& room);
  void to_driver(void* first, shape of) noexcept;
  bool has_too_many_spares();
  /// Drops the spares that are too large or too many.
  void trim() noexcept;
  void drop_spares() noexcept;

  const gpu_device& owner_;
  const quiesce::device place_;
  const int ordinal_;
  const int process_;
  std::atomic<bool> runtime_has_opened_{false};
  std::atomic<bool> trim_is_due_{false};

  /// It is not held while memory is allocated or freed.
  std::mutex mutex_;
  usm_budget budget_;
  std::multimap<shape, void*> spares_;
  std::size_t spare_bytes_ = 0;
};

} // namespace sycl::detail
