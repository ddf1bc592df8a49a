// A set of devices, with a handler for the errors of queues that have none.
#pragma once

#include <sycl/detail/common/property.hpp>
#include <sycl/detail/runtime/device.hpp>

namespace sycl {

namespace detail {

struct context_state {
  std::vector<device> devices;
  async_handler handler;
  property_values properties;
};

} // namespace detail

class context : public detail::with_properties<context> {
public:
  explicit context(const property_list& list = {}) : context(device(), list) {}
  explicit context(async_handler handler, const property_list& list = {})
      : context(device(), std::move(handler), list) {}
  explicit context(const device& only, const property_list& list = {})
      : context(only, async_handler(), list) {}
  explicit context(const device& only, async_handler handler, const property_list& list = {})
      : context(std::vector{only}, std::move(handler), list) {}
  explicit context(const platform& all, const property_list& list = {})
      : context(all, async_handler(), list) {}
  explicit context(const platform& all, async_handler handler, const property_list& list = {})
      : context(all.get_devices(), std::move(handler), list) {}
  explicit context(const std::vector<device>& devices, const property_list& list = {})
      : context(devices, async_handler(), list) {}
  QUIESCE_API explicit context(const std::vector<device>& devices, async_handler handler,
                               const property_list& list = {});

  backend get_backend() const noexcept { return state_->devices.front().get_backend(); }
  bool is_host() const noexcept { return false; }
  platform get_platform() const { return state_->devices.front().get_platform(); }
  std::vector<device> get_devices() const { return state_->devices; }

  template <class Param> typename Param::return_type get_info() const {
    if constexpr (std::is_same_v<Param, info::context::platform>) {
      return get_platform();
    } else if constexpr (std::is_same_v<Param, info::context::devices>) {
      return get_devices();
    } else {
      return Param::from(detail::info_of(state_->devices.front()));
    }
  }

  friend bool operator==(const context& a, const context& b) noexcept {
    return a.state_ == b.state_;
  }

private:
  friend struct detail::internals;
  friend class detail::with_properties<context>;

  explicit context(std::shared_ptr<const detail::context_state> state) noexcept
      : state_(std::move(state)) {}
  const detail::property_values& properties() const noexcept { return state_->properties; }

  std::shared_ptr<const detail::context_state> state_;
};

} // namespace sycl

template <> struct std::hash<sycl::context> : sycl::detail::state_hash<sycl::context> {};
