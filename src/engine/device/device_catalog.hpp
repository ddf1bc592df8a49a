// The devices of one runtime, which are looked for only when something could use them.
//
// Looking starts the drivers, and a forked child cannot use a driver that its parent has started.
// Any thread may call any member. The list changes at most once, from the CPU alone to all devices.
#pragma once

#include "engine/device/device_choice.hpp"

#include <quiesce/device.hpp>

#include <atomic>
#include <mutex>
#include <span>

namespace quiesce::detail {

class device_set;

class device_catalog {
public:
  struct search {
    family_list (*families)() = nullptr;
    /// Called if the search has started a driver whose devices are taken.
    void (*on_devices_found)() noexcept = nullptr;
  };

  /// The devices go to `devices`, which is null if there can be none. If `choice` is postponed,
  /// `find_later` makes it when it is needed.
  device_catalog(const context& owner, device_set* devices, device_choice choice,
                 search find_later);
  /// Devices that have not been looked for by now never will be.
  void close() noexcept;

  const device& cpu() const noexcept { return cpu_; }
  /// The CPU first. The first call looks for the others, and must hold no lock of the runtime's.
  std::span<const device> all() const {
    if (!complete_.load(std::memory_order_acquire)) find();
    return known();
  }
  /// Those that any task or datum can be on so far.
  std::span<const device> known() const noexcept {
    return complete_.load(std::memory_order_acquire) ? std::span<const device>(all_)
                                                     : std::span(&cpu_, 1);
  }

private:
  void find() const;
  void complete(device_choice choice) const;

  const context& owner_;
  device_set* const devices_;
  const search find_later_;
  const device cpu_;
  /// Guards `all_` until the list is complete.
  mutable std::mutex mutex_;
  mutable std::vector<device> all_;
  mutable std::atomic<bool> complete_{false};
};

} // namespace quiesce::detail
