// Integers that a body's kernels leave a status in, each with a pinned copy that the host reads.
#pragma once

#include "base/containers/object_pool.hpp"
#include "base/loader/cuda_resources.hpp"

#include <vector>

namespace quiesce::cuda {

struct status_slot {
  int* device;
  int* host;
};

/// Cuts slots from large blocks. It belongs to the thread that drives the device, and outlives its
/// slots.
class status_slots {
public:
  /// The slot comes back when the last copy of the result has gone.
  std::shared_ptr<const status_slot> take() {
    return pool_.take([this] { return std::make_unique<status_slot>(cut_slot()); });
  }

private:
  status_slot cut_slot() {
    constexpr std::size_t count = 1024;
    if (unused_ == 0) {
      CUdeviceptr address = 0;
      check(api().cuMemAlloc(&address, count * sizeof(int)), "allocating status words");
      unique_device_memory device(from_device_pointer(address));
      blocks_.emplace_back(std::move(device), make_pinned(count * sizeof(int)));
      unused_ = count;
    }
    --unused_;
    const auto& [on_device, on_host] = blocks_.back();
    return {static_cast<int*>(on_device.get()) + unused_,
            static_cast<int*>(on_host.get()) + unused_};
  }

  std::vector<std::pair<unique_device_memory, unique_pinned>> blocks_;
  /// In the last block.
  std::size_t unused_ = 0;
  detail::object_pool<status_slot> pool_;
};

} // namespace quiesce::cuda
