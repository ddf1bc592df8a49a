// Integers that a body's kernels leave a status in, each with a pinned twin that the host reads.
#pragma once

#include "base/loader/cuda_resources.hpp"

#include <vector>

namespace quiesce::cuda {

struct status_slot {
  int* device;
  int* host;
};

/// It belongs to the thread that drives the device, and outlives its slots.
class status_pool {
public:
  /// The slot comes back when the last copy of the result has gone.
  std::shared_ptr<const status_slot> take() {
    if (free_.empty()) grow();
    const status_slot slot = free_.back();
    free_.pop_back();
    return {new status_slot(slot), [this](const status_slot* used) {
              free_.push_back(*used);
              delete used;
            }};
  }

private:
  void grow() {
    constexpr std::size_t count = 1024;
    CUdeviceptr address = 0;
    check(api().cuMemAlloc(&address, count * sizeof(int)), "allocating status words");
    unique_device_memory device(from_device_pointer(address));
    blocks_.emplace_back(std::move(device), make_pinned(count * sizeof(int)));
    const auto& [on_device, on_host] = blocks_.back();
    for (std::size_t i = 0; i < count; ++i) {
      free_.push_back(
          {static_cast<int*>(on_device.get()) + i, static_cast<int*>(on_host.get()) + i});
    }
  }

  std::vector<std::pair<unique_device_memory, unique_pinned>> blocks_;
  std::vector<status_slot> free_;
};

} // namespace quiesce::cuda
