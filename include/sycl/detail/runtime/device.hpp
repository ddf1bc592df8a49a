// The platforms, their devices, and the selectors that choose among them.
#pragma once

#include <sycl/detail/common/exception.hpp>
#include <sycl/detail/common/info.hpp>
#include <sycl/detail/common/work_group.hpp>

#include <algorithm>

namespace sycl {

namespace detail {

struct device_state;

struct platform_state {
  backend kind;
  std::string name, vendor, version;
};

template <class Selector>
concept selector_type = std::is_invocable_r_v<int, const Selector&, const device&>;

/// The first device with the highest score, unless that is negative.
QUIESCE_API device select_device(const std::function<int(const device&)>& score);
/// The same for the selectors of the CPU. It does not look for GPUs, which would start CUDA.
QUIESCE_API device select_cpu();
template <class Selector> device select_with(const Selector& selector);
QUIESCE_API const device_info& info_of(const device& subject);
QUIESCE_API std::string platform_version();

template <class Param, class... Options>
inline constexpr bool is_one_of = (std::is_same_v<Param, Options> || ...);

} // namespace detail

class device {
public:
  QUIESCE_API device();
  template <detail::selector_type Selector>
  explicit device(const Selector& selector) : device(detail::select_with(selector)) {}

  QUIESCE_API backend get_backend() const noexcept;
  bool is_cpu() const { return has(aspect::cpu); }
  bool is_gpu() const { return has(aspect::gpu); }
  bool is_accelerator() const { return has(aspect::accelerator); }
  bool is_host() const noexcept { return false; }
  QUIESCE_API platform get_platform() const;
  QUIESCE_API bool has(aspect wanted) const;
  bool has_extension(const std::string& /*name*/) const noexcept { return false; }

  template <class Param> typename Param::return_type get_info() const {
    namespace asked = info::device;
    if constexpr (std::is_same_v<Param, asked::platform>) {
      return static_cast<const std::conditional_t<true, device, Param>&>(*this).get_platform();
    } else if constexpr (std::is_same_v<Param, asked::profile>) {
      return "FULL_PROFILE";
    } else if constexpr (std::is_same_v<Param, asked::sub_group_sizes>) {
      if (!detail::info_of(*this).has_sub_groups(detail::sub_group_size)) return {};
      return {detail::sub_group_size};
    } else if constexpr (std::is_same_v<Param, asked::max_num_sub_groups>) {
      return static_cast<std::uint32_t>(detail::info_of(*this).group_size / detail::sub_group_size);
    } else if constexpr (std::is_same_v<Param, asked::parent_device>) {
      detail::fail(errc::invalid, "this device has no parent, because it is not a sub-device");
    } else if constexpr (detail::is_one_of<Param, asked::execution_capabilities,
                                           asked::preferred_interop_user_sync>) {
      if (get_backend() != backend::opencl)
        detail::fail(errc::invalid, "only a device of the OpenCL back end answers this query");
      if constexpr (std::is_same_v<Param, asked::execution_capabilities>) {
        return {info::execution_capability::exec_kernel};
      } else {
        return true;
      }
    } else {
      if constexpr (requires { Param::needs; }) {
        if (!has(Param::needs))
          detail::fail(errc::feature_not_supported, "only a GPU answers this query");
      }
      return Param::from(detail::info_of(*this));
    }
  }

  QUIESCE_API bool ext_oneapi_can_access_peer(
      const device& peer,
      ext::oneapi::peer_access how = ext::oneapi::peer_access::access_supported) const;
  QUIESCE_API void ext_oneapi_enable_peer_access(const device& peer) const;
  QUIESCE_API void ext_oneapi_disable_peer_access(const device& peer) const;

  template <info::partition_property, class How = std::vector<std::size_t>>
  std::vector<device> create_sub_devices(const How& /*how*/) const {
    detail::fail(errc::feature_not_supported, "Quiesce does not divide a device into sub-devices");
  }

  QUIESCE_API static std::vector<device>
  get_devices(info::device_type type = info::device_type::all);

  friend bool operator==(const device&, const device&) = default;

private:
  friend struct detail::internals;
  explicit device(const detail::device_state* state) noexcept : state_(state) {}

  const detail::device_state* state_;
};

/// One has the CPU, and one NVIDIA's GPUs. Each OpenCL device has its own.
class platform {
public:
  platform() : platform(device().get_platform()) {}
  template <detail::selector_type Selector>
  explicit platform(const Selector& selector) : platform(device(selector).get_platform()) {}

  backend get_backend() const noexcept { return state_->kind; }
  bool is_host() const noexcept { return false; }
  QUIESCE_API std::vector<device>
  get_devices(info::device_type type = info::device_type::all) const;
  bool has(aspect wanted) const {
    const std::vector<device> all = get_devices();
    return std::all_of(all.begin(), all.end(), [&](const device& d) { return d.has(wanted); });
  }
  bool has_extension(const std::string& /*name*/) const noexcept { return false; }

  template <class Param> typename Param::return_type get_info() const {
    namespace asked = info::platform;
    if constexpr (std::is_same_v<Param, asked::name>) {
      return state_->name;
    } else if constexpr (std::is_same_v<Param, asked::vendor>) {
      return state_->vendor;
    } else if constexpr (std::is_same_v<Param, asked::version>) {
      return state_->version;
    } else if constexpr (std::is_same_v<Param, asked::profile>) {
      return "FULL_PROFILE";
    } else {
      static_assert(std::is_same_v<Param, asked::extensions>, "this is not a query for a platform");
      return {};
    }
  }

  QUIESCE_API static std::vector<platform> get_platforms();

  friend bool operator==(const platform&, const platform&) = default;

private:
  friend struct detail::internals;
  explicit platform(const detail::platform_state* state) noexcept : state_(state) {}

  const detail::platform_state* state_;
};

/// The base of the selectors from before SYCL 2020.
class device_selector {
public:
  virtual ~device_selector() = default;
  virtual int operator()(const device& candidate) const = 0;
  device select_device() const { return device(*this); }
};

namespace detail {

template <aspect Kind> struct kind_selector : device_selector {
  int operator()(const device& each) const override { return each.has(Kind) ? 1 : -1; }
};

} // namespace detail

inline int default_selector_v(const device& each) { return each.is_gpu() ? 2 : 1; }
inline int cpu_selector_v(const device& each) { return each.is_cpu() ? 1 : -1; }
inline int gpu_selector_v(const device& each) { return each.is_gpu() ? 1 : -1; }
inline int accelerator_selector_v(const device& each) { return each.is_accelerator() ? 1 : -1; }

struct default_selector : device_selector {
  int operator()(const device& each) const override { return default_selector_v(each); }
};
struct cpu_selector : detail::kind_selector<aspect::cpu> {};
struct host_selector : detail::kind_selector<aspect::cpu> {};
struct gpu_selector : detail::kind_selector<aspect::gpu> {};
struct accelerator_selector : detail::kind_selector<aspect::accelerator> {};

template <class Selector> device detail::select_with(const Selector& selector) {
  if constexpr (is_one_of<Selector, cpu_selector, host_selector>) return select_cpu();
  if constexpr (std::is_same_v<std::decay_t<Selector>, decltype(&cpu_selector_v)>) {
    if (const std::decay_t<Selector> function = selector; function == &cpu_selector_v)
      return select_cpu();
  }
  return select_device([&](const device& each) -> int { return selector(each); });
}

inline auto aspect_selector(const std::vector<aspect>& wanted,
                            const std::vector<aspect>& denied = {}) {
  return [wanted, denied](const device& each) {
    const auto has = [&](aspect one) { return each.has(one); };
    const bool fits = std::all_of(wanted.begin(), wanted.end(), has) &&
                      std::none_of(denied.begin(), denied.end(), has);
    return fits ? default_selector_v(each) : -1;
  };
}
template <std::same_as<aspect>... Rest> auto aspect_selector(aspect first, Rest... rest) {
  return sycl::aspect_selector(std::vector<aspect>{first, rest...});
}
template <aspect... Wanted> auto aspect_selector() {
  return sycl::aspect_selector(std::vector<aspect>{Wanted...});
}

// Which devices there are is known only when the program runs.
template <aspect Aspect> struct any_device_has : std::true_type {};
template <aspect Aspect> struct all_devices_have : std::false_type {};
template <aspect Aspect> inline constexpr bool any_device_has_v = any_device_has<Aspect>::value;
template <aspect Aspect> inline constexpr bool all_devices_have_v = all_devices_have<Aspect>::value;

} // namespace sycl

template <> struct std::hash<sycl::device> : sycl::detail::state_hash<sycl::device> {};
template <> struct std::hash<sycl::platform> : sycl::detail::state_hash<sycl::platform> {};
