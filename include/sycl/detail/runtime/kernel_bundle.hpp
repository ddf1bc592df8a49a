// Kernel bundles. Every kernel is compiled with its program, so only executable ones have kernels.
#pragma once

#include <sycl/detail/common/specialization.hpp>
#include <sycl/detail/runtime/context.hpp>
#include <sycl/detail/runtime/kernel_id.hpp>

// The type behind cl_kernel.
struct _cl_kernel; // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace sycl {

enum class bundle_state { input, object, executable };

template <bundle_state State> class kernel_bundle;

/// An image is one kernel.
template <bundle_state State> class device_image {
public:
  bool has_kernel(const kernel_id& wanted) const noexcept { return wanted == state_; }
  bool has_kernel(const kernel_id& wanted, const device& /*on*/) const noexcept {
    return has_kernel(wanted);
  }

  friend bool operator==(const device_image&, const device_image&) = default;

private:
  friend struct detail::internals;
  explicit device_image(kernel_id only) noexcept : state_(only) {}

  kernel_id state_;
};

namespace detail {

template <bundle_state State> struct bundle_contents {
  context owner;
  std::vector<device> devices;
  std::vector<device_image<State>> images;
};

/// The devices without repeats. Throws unless there are some, and all are the context's.
QUIESCE_API std::vector<device> bundle_devices(const context& owner,
                                               const std::vector<device>& devices);

template <bundle_state State>
kernel_bundle<State> make_bundle(const context& owner, const std::vector<device>& devices,
                                 const std::vector<kernel_id>& kernels) {
  bundle_contents<State> contents{owner, bundle_devices(owner, devices), {}};
  if (State != bundle_state::executable)
    fail(errc::invalid, "no device has an online compiler or linker: ask for an executable bundle");
  for (const kernel_id& each : kernels) {
    const auto image = internals::make<device_image<State>>(each);
    if (std::count(contents.images.begin(), contents.images.end(), image) == 0)
      contents.images.push_back(image);
  }
  return internals::make<kernel_bundle<State>>(
      std::make_shared<const bundle_contents<State>>(std::move(contents)));
}

class opencl_handles;
struct opencl_launch;

/// One that the program has built with OpenCL itself.
struct opencl_kernel {
  std::shared_ptr<_cl_kernel> handle;
  std::uint32_t parameters;
  std::size_t largest_group;
  void (*enqueue)(const opencl_launch& launch, opencl_handles& device);
};

[[noreturn]] inline void refuse_online() {
  fail(errc::feature_not_supported, "Quiesce does not compile or link kernels at run time");
}

} // namespace detail

class kernel {
  using contents = std::shared_ptr<const detail::bundle_contents<bundle_state::executable>>;

public:
  backend get_backend() const noexcept { return bundle_->owner.get_backend(); }
  context get_context() const { return bundle_->owner; }
  kernel_bundle<bundle_state::executable> get_kernel_bundle() const;

  template <class Param> typename Param::return_type get_info() const {
    if constexpr (std::is_same_v<Param, info::kernel::num_args>) {
      if (own_) return own_->parameters;
      detail::fail(errc::invalid,
                   "only a built-in kernel or a back end's own has numbered arguments");
    } else {
      static_assert(std::is_same_v<Param, info::kernel::attributes>, "this query needs a device");
      return {};
    }
  }
  template <class Param> typename Param::return_type get_info(const device& on) const {
    namespace asked = info::kernel_device_specific;
    if constexpr (std::is_same_v<Param, asked::global_work_size>) {
      detail::fail(errc::invalid, "only a built-in kernel has a global work size");
    } else if constexpr (std::is_same_v<Param, asked::work_group_size>) {
      return own_ ? own_->largest_group
                  : detail::largest_group(*detail::internals::state(state_), on);
    } else if constexpr (std::is_same_v<Param, asked::compile_work_group_size>) {
      const auto required = detail::attributes_of(*detail::internals::state(state_));
      return required.dimensions == 0 ? range<3>() : required.group_range<3>();
    } else if constexpr (std::is_same_v<Param, asked::compile_sub_group_size>) {
      return static_cast<std::uint32_t>(
          detail::attributes_of(*detail::internals::state(state_)).sub_group);
    } else if constexpr (std::is_same_v<Param, asked::max_num_sub_groups>) {
      return on.get_info<info::device::max_num_sub_groups>();
    } else if constexpr (detail::is_one_of<Param, asked::max_sub_group_size,
                                           asked::preferred_work_group_size_multiple>) {
      return detail::sub_group_size;
    } else {
      return Param::from(detail::info_of(on));
    }
  }
  /// queue/launch_queries.hpp has these two. `group` is a range, or a number of items.
  template <class Param> typename Param::return_type ext_oneapi_get_info(const queue& on) const;
  template <class Param, class Size, class... Bytes>
  typename Param::return_type ext_oneapi_get_info(const queue& on, const Size& group,
                                                  Bytes... local_bytes) const;

  friend bool operator==(const kernel&, const kernel&) = default;
  /// Null unless it is from `make_kernel`.
  friend const std::shared_ptr<const detail::opencl_kernel>&
  opencl_kernel_of(const kernel& subject) noexcept {
    return subject.own_;
  }

private:
  friend struct detail::internals;
  kernel(kernel_id which, contents bundle,
         std::shared_ptr<const detail::opencl_kernel> own = nullptr) noexcept
      : state_(which), bundle_(std::move(bundle)), own_(std::move(own)) {}

  kernel_id state_;
  contents bundle_;
  std::shared_ptr<const detail::opencl_kernel> own_;
};

template <bundle_state State> class kernel_bundle {
public:
  using device_image_iterator = typename std::vector<device_image<State>>::const_iterator;

  bool empty() const noexcept { return state_->images.empty(); }
  backend get_backend() const noexcept { return state_->owner.get_backend(); }
  context get_context() const noexcept { return state_->owner; }
  std::vector<device> get_devices() const noexcept { return state_->devices; }
  device_image_iterator begin() const { return state_->images.begin(); }
  device_image_iterator end() const { return state_->images.end(); }

  bool has_kernel(const kernel_id& wanted) const noexcept {
    return std::any_of(begin(), end(), [&](const auto& each) { return each.has_kernel(wanted); });
  }
  bool has_kernel(const kernel_id& wanted, const device& on) const noexcept {
    return has_kernel(wanted) && std::count(state_->devices.begin(), state_->devices.end(), on) > 0;
  }
  template <class Name, class... Device> bool has_kernel(const Device&... on) const noexcept {
    return has_kernel(detail::internals::make<kernel_id>(&detail::record_of<Name>), on...);
  }
  std::vector<kernel_id> get_kernel_ids() const {
    std::vector<kernel_id> all;
    for (const device_image<State>& each : *this) all.push_back(detail::internals::state(each));
    return all;
  }
  kernel get_kernel(const kernel_id& wanted) const
    requires(State == bundle_state::executable)
  {
    if (!has_kernel(wanted)) detail::fail(errc::invalid, "the bundle does not have that kernel");
    return detail::internals::make<kernel>(wanted, state_);
  }
  template <class Name> kernel get_kernel() const { return get_kernel(get_kernel_id<Name>()); }

  // A library cannot tell which constants a kernel reads, and no bundle here can change them.
  bool native_specialization_constant() const noexcept { return false; }
  bool contains_specialization_constants() const noexcept { return !empty(); }
  template <auto& Name> bool has_specialization_constant() const noexcept { return !empty(); }
  template <auto& Name> detail::constant_type<Name> get_specialization_constant() const {
    return detail::constant_table::get<Name>(nullptr);
  }
  template <auto& Name>
    requires(State == bundle_state::input)
  void set_specialization_constant(detail::constant_type<Name> /*value*/) {
    detail::refuse_online();
  }

  friend bool operator==(const kernel_bundle&, const kernel_bundle&) = default;

private:
  friend struct detail::internals;
  explicit kernel_bundle(std::shared_ptr<const detail::bundle_contents<State>> state) noexcept
      : state_(std::move(state)) {}

  std::shared_ptr<const detail::bundle_contents<State>> state_;
};

inline kernel_bundle<bundle_state::executable> kernel::get_kernel_bundle() const {
  return detail::internals::make<kernel_bundle<bundle_state::executable>>(bundle_);
}

template <bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context& owner, const std::vector<device>& devices,
                                       const std::vector<kernel_id>& kernels = get_kernel_ids()) {
  return detail::make_bundle<State>(owner, devices, kernels);
}
template <bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context& owner,
                                       const std::vector<kernel_id>& kernels = get_kernel_ids()) {
  return detail::make_bundle<State>(owner, owner.get_devices(), kernels);
}
template <class Name, bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context& owner, const std::vector<device>& devices) {
  return detail::make_bundle<State>(owner, devices, {get_kernel_id<Name>()});
}
template <class Name, bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context& owner) {
  return sycl::get_kernel_bundle<Name, State>(owner, owner.get_devices());
}
template <bundle_state State, std::predicate<const device_image<State>&> Selector>
kernel_bundle<State> get_kernel_bundle(const context& owner, const std::vector<device>& devices,
                                       Selector wanted) {
  std::vector<kernel_id> kernels;
  for (const device_image<State>& each : sycl::get_kernel_bundle<State>(owner, devices)) {
    if (wanted(each)) kernels.push_back(detail::internals::state(each));
  }
  return detail::make_bundle<State>(owner, devices, kernels);
}
template <bundle_state State, std::predicate<const device_image<State>&> Selector>
kernel_bundle<State> get_kernel_bundle(const context& owner, Selector wanted) {
  return sycl::get_kernel_bundle<State>(owner, owner.get_devices(), wanted);
}

template <bundle_state State>
bool has_kernel_bundle(const context& owner, const std::vector<device>& devices,
                       const std::vector<kernel_id>& /*kernels*/) {
  detail::bundle_devices(owner, devices);
  return State == bundle_state::executable;
}
template <bundle_state State>
bool has_kernel_bundle(const context& owner, const std::vector<device>& devices) {
  return sycl::has_kernel_bundle<State>(owner, devices, {}) && !get_kernel_ids().empty();
}
template <bundle_state State>
bool has_kernel_bundle(const context& owner, const std::vector<kernel_id>& kernels) {
  return sycl::has_kernel_bundle<State>(owner, owner.get_devices(), kernels);
}
template <bundle_state State> bool has_kernel_bundle(const context& owner) {
  return sycl::has_kernel_bundle<State>(owner, owner.get_devices());
}
template <class Name, bundle_state State>
bool has_kernel_bundle(const context& owner, const std::vector<device>& devices) {
  return sycl::has_kernel_bundle<State>(owner, devices, {get_kernel_id<Name>()});
}
template <class Name, bundle_state State> bool has_kernel_bundle(const context& owner) {
  return sycl::has_kernel_bundle<Name, State>(owner, owner.get_devices());
}

inline bool is_compatible(const std::vector<kernel_id>& kernels, const device& on) {
  return std::all_of(kernels.begin(), kernels.end(), [&](const kernel_id& each) {
    return detail::largest_group(*detail::internals::state(each), on) > 0;
  });
}
template <class Name> bool is_compatible(const device& on) {
  return sycl::is_compatible({get_kernel_id<Name>()}, on);
}

template <bundle_state State>
kernel_bundle<State> join(const std::vector<kernel_bundle<State>>& bundles) {
  if (bundles.empty()) {
    const context owner;
    return detail::internals::make<kernel_bundle<State>>(
        std::make_shared<const detail::bundle_contents<State>>(
            detail::bundle_contents<State>{owner, owner.get_devices(), {}}));
  }
  const kernel_bundle<State>& first = bundles.front();
  std::vector<kernel_id> kernels;
  for (const kernel_bundle<State>& each : bundles) {
    if (each.get_context() != first.get_context() || each.get_devices() != first.get_devices())
      detail::fail(errc::invalid, "joined bundles need the same context and the same devices");
    for (const kernel_id& one : each.get_kernel_ids()) kernels.push_back(one);
  }
  return detail::make_bundle<State>(first.get_context(), first.get_devices(), kernels);
}

template <class... Rest>
kernel_bundle<bundle_state::object> compile(const kernel_bundle<bundle_state::input>& /*source*/,
                                            const Rest&... /*rest*/) {
  detail::refuse_online();
}
template <class... Rest>
kernel_bundle<bundle_state::executable> build(const kernel_bundle<bundle_state::input>& /*source*/,
                                              const Rest&... /*rest*/) {
  detail::refuse_online();
}
template <class... Rest>
kernel_bundle<bundle_state::executable> link(const kernel_bundle<bundle_state::object>& /*object*/,
                                             const Rest&... /*rest*/) {
  detail::refuse_online();
}
template <class... Rest>
kernel_bundle<bundle_state::executable>
link(const std::vector<kernel_bundle<bundle_state::object>>& /*objects*/, const Rest&... /*rest*/) {
  detail::refuse_online();
}

} // namespace sycl

template <sycl::bundle_state State>
struct std::hash<sycl::kernel_bundle<State>>
    : sycl::detail::state_hash<sycl::kernel_bundle<State>> {};
template <sycl::bundle_state State>
struct std::hash<sycl::device_image<State>> : sycl::detail::state_hash<sycl::device_image<State>> {
};
template <> struct std::hash<sycl::kernel> : sycl::detail::state_hash<sycl::kernel> {};
