#include "engine/device/device_catalog.hpp"

#include "engine/device/device_set.hpp"
#include "engine/graph/context.hpp"

namespace quiesce::detail {
namespace {

device cpu_device() {
  const device_finding cpu = find_cpu();
  return {cpu.kind, 0, cpu.name, cpu.description, cpu.memory};
}

} // namespace

device_catalog::device_catalog(const context& owner, device_set* devices, device_choice choice,
                               search find_later)
    : owner_(owner), devices_(devices), find_later_(find_later), cpu_(cpu_device()), all_{cpu_} {
  if (!choice.postponed) complete(std::move(choice));
}

void device_catalog::close() noexcept {
  const std::lock_guard lock(mutex_);
  complete_ = true;
}

void device_catalog::find() const {
  if (owner_.forked()) return;
  // Outside the mutex, since it can take seconds. Each back end searches only once.
  device_choice choice =
      choose_devices(find_later_.families(), std::nullopt, owner_.config.devices_setting);
  const std::lock_guard lock(mutex_);
  if (complete_) return;
  if (!choice.devices.empty()) find_later_.on_devices_found();
  complete(std::move(choice));
}

void device_catalog::complete(device_choice choice) const {
  std::vector<device> all{cpu_};
  for (chosen_device& each : choice.devices) {
    each.identity.memory =
        std::min(each.identity.memory, owner_.config.device_memory.value_or(SIZE_MAX));
    all.push_back(each.identity);
  }
  if (!choice.devices.empty()) devices_->add(std::move(choice.devices));
  all_ = std::move(all);
  complete_ = true;
}

} // namespace quiesce::detail
