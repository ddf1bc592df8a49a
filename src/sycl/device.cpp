// Finds and selects devices, and makes contexts of them.
#include "sycl/cpu_facts.hpp"
#include "sycl/device_filter.hpp"

#include <sycl/detail/runtime/queue.hpp>

#include <fmt/core.h>

namespace sycl {

namespace detail {

struct device_state {
  info::device_type type;
  const std::vector<aspect>& (*aspects)();
  const device_facts& (*facts)();
};

namespace {

constexpr device_state the_cpu{info::device_type::cpu, cpu_aspects, cpu_facts};

struct device_list {
  device_filter filter = device_filter::from_environment();
  std::vector<device> admitted;

  device_list() {
    if (filter.admits({{"quiesce", "opencl", "native_cpu", "host"}, "cpu", 0}))
      admitted.push_back(internals::make<device>(&the_cpu));
  }
};

const device_list& devices() {
  static const auto* const list = new device_list; // The destructors of globals may need it.
  return *list;
}

std::vector<device> without_repeats(const std::vector<device>& all) {
  std::vector<device> distinct;
  for (const device& each : all) {
    if (std::ranges::count(distinct, each) == 0) distinct.push_back(each);
  }
  return distinct;
}

} // namespace

device select_device(const std::function<int(const device&)>& score) {
  const device_list& list = devices();
  const device* best = nullptr;
  int highest = -1;
  for (const device& each : list.admitted) {
    if (const int points = score(each); points > highest) {
      best = &each;
      highest = points;
    }
  }
  if (best) return *best;
  throw exception(errc::runtime,
                  list.admitted.empty()
                      ? fmt::format("no SYCL device matches {}; the CPU is there, as *:cpu",
                                    list.filter.setting())
                      : "no SYCL device suits the selector; the only one is the CPU, which "
                        "default_selector_v and cpu_selector_v choose");
}

const device_facts& facts_of(const device& subject) { return internals::state(subject)->facts(); }

std::string platform_version() { return QUIESCE_VERSION; }

context default_context() {
  static const auto* const shared = new context(platform());
  return *shared;
}

std::vector<device> bundle_devices(const context& owner, const std::vector<device>& devices) {
  if (devices.empty()) fail(errc::invalid, "a kernel bundle needs at least one device");
  for (const device& each : devices) {
    if (std::ranges::count(internals::state(owner)->devices, each) == 0)
      fail(errc::invalid, "a kernel bundle names a device that is not its context's");
  }
  return without_repeats(devices);
}

} // namespace detail

device::device() : device(default_selector_v) {}

bool device::has(aspect wanted) const { return std::ranges::count(state_->aspects(), wanted) > 0; }

std::vector<device> device::get_devices(info::device_type type) {
  std::vector<device> all = detail::devices().admitted;
  if (type == info::device_type::automatic) return all.empty() ? all : std::vector{device()};
  std::erase_if(all, [type](const device& each) {
    return type != info::device_type::all && each.state_->type != type;
  });
  return all;
}

context::context(const std::vector<device>& devices, async_handler handler,
                 const property_list& list) {
  if (devices.empty()) detail::fail(errc::invalid, "a context needs at least one device");
  state_ = std::make_shared<const detail::context_state>(detail::context_state{
      detail::without_repeats(devices), std::move(handler), detail::internals::state(list)});
}

} // namespace sycl
