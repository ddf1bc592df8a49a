// What a command group function is given, to say what it needs and what it does.
#pragma once

#include <sycl/detail/launch/cpu.hpp>
#include <sycl/detail/memory/device_global.hpp>
#include <sycl/detail/memory/transfer.hpp>
#include <sycl/detail/queue/interop.hpp>
#include <sycl/detail/queue/opencl_kernels.hpp>
#include <sycl/detail/runtime/kernel_bundle.hpp>

#if defined(QUIESCE_DETAIL_SYCL_GPU) || defined(QUIESCE_DETAIL_SYCL_SPIRV)
#include <sycl/detail/launch/device_forms.hpp>
#endif

namespace sycl {

namespace detail {

template <class Function> struct host_command {
  Function function;
  backend kind;

  void operator()(const launch_context& in) {
    if constexpr (std::is_invocable_v<Function&>) {
      function();
    } else {
      function(internals::make<interop_handle>(kind, in));
    }
  }
};

template <class Name, class Kernel>
using kernel_name = std::conditional_t<std::is_same_v<Name, unnamed>, Kernel, Name>;

template <int Dimensions> std::array<std::size_t, 3> numbers_of(const range<Dimensions>& extent) {
  std::array<std::size_t, 3> numbers{1, 1, 1};
  for (int d = 0; d < Dimensions; ++d) numbers[static_cast<std::size_t>(d)] = extent[d];
  return numbers;
}

template <class... Arguments>
concept without_offset = (!is_one_of<Arguments, id<1>, id<2>, id<3>> && ...);

template <class T> // NOLINTNEXTLINE(bugprone-sizeof-expression)
inline constexpr std::size_t elements_in = sizeof(T) / sizeof(std::remove_all_extents_t<T>);

template <class T>
concept accessor_type = owner_kind<T> == property_owner::accessor;

} // namespace detail

class handler {
  using kind = detail::command_kind;
  using unnamed = detail::unnamed;
  template <class T, class Properties>
  using global = ext::oneapi::experimental::device_global<T, Properties>;

public:
  handler(const handler&) = delete;
  handler& operator=(const handler&) = delete;

  template <class T, int Dimensions, access_mode Mode, target Target, access::placeholder Holder>
  void require(const accessor<T, Dimensions, Mode, Target, Holder>& needed) {
    const auto& window = detail::internals::state(needed);
    if (needed.is_placeholder()) state_.require_placeholder(window.mark, window.buffer, window.how);
  }
  void depends_on(event earlier) { state_.after.push_back(std::move(earlier)); }
  void depends_on(const std::vector<event>& earlier) {
    state_.after.insert(state_.after.end(), earlier.begin(), earlier.end());
  }

  template <class Name = unnamed, class Kernel> void single_task(const Kernel& kernel) {
    using body = detail::single_launch<Kernel>;
    check_attributes<Name, Kernel, body>();
    launch<Name, Kernel, body>(kind::basic_kernel, "single_task", kernel);
  }

  /// The kernel comes last, after any reductions.
  template <class Name = unnamed, class... Rest>
    requires detail::without_offset<Rest...>
  void parallel_for(range<1> extent, const Rest&... rest) {
    unpack<Name>(extent, rest...);
  }
  template <class Name = unnamed, class... Rest>
    requires detail::without_offset<Rest...>
  void parallel_for(range<2> extent, const Rest&... rest) {
    unpack<Name>(extent, rest...);
  }
  template <class Name = unnamed, class... Rest>
    requires detail::without_offset<Rest...>
  void parallel_for(range<3> extent, const Rest&... rest) {
    unpack<Name>(extent, rest...);
  }
  template <class Name = unnamed, int Dimensions, class... Rest>
  void parallel_for(nd_range<Dimensions> space, const Rest&... rest) {
    unpack<Name>(space, rest...);
  }
  template <class Name = unnamed, class Kernel, int Dimensions>
  void parallel_for(range<Dimensions> extent, id<Dimensions> offset, const Kernel& kernel) {
    over<Name>(extent, offset, kernel);
  }

  template <class Name = unnamed, class Kernel, int Dimensions>
  void parallel_for_work_group(range<Dimensions> groups, range<Dimensions> items,
                               const Kernel& kernel) {
    using body = detail::hierarchical_launch<Dimensions, Kernel>;
    check_attributes<Name, Kernel, body>(std::span(detail::numbers_of(items).data(), Dimensions));
    state_.check_shape(detail::numbers_of(groups), {});
    state_.check_shape(detail::numbers_of(groups * items), detail::numbers_of(items));
    launch<Name, Kernel, body>(kind::group_kernel, "parallel_for_work_group", groups, items,
                               kernel);
  }
  template <class Name = unnamed, class Kernel, int Dimensions>
  void parallel_for_work_group(range<Dimensions> groups, const Kernel& kernel) {
    const auto& required = detail::hierarchical_launch<Dimensions, Kernel>::call_type::attributes();
    parallel_for_work_group<Name>(groups, required.template group_range<Dimensions>(), kernel);
  }

  // These are for a kernel from `make_kernel`.
  template <class T> void set_arg(int index, const T& value) {
    if (index < 0) state_.refuse(errc::kernel_argument, "sets an argument with a negative index");
    if constexpr (requires { value.is_placeholder(); }) require(value);
    const auto at = static_cast<std::size_t>(index);
    if (arguments()->size() <= at) arguments_->resize(at + 1);
    (*arguments_)[at] = detail::opencl_argument_for(value);
  }
  template <class... Types> void set_args(const Types&... values) {
    [[maybe_unused]] int index = 0;
    (set_arg(index++, values), ...);
  }
  void single_task(const kernel& own) { parallel_for(range<1>(1), own); }
  void parallel_for(range<1> extent, const kernel& own) { launch_own(own, extent); }
  void parallel_for(range<2> extent, const kernel& own) { launch_own(own, extent); }
  void parallel_for(range<3> extent, const kernel& own) { launch_own(own, extent); }
  template <int Dimensions> void parallel_for(nd_range<Dimensions> space, const kernel& own) {
    state_.check_shape(detail::numbers_of(space.get_global_range()),
                       detail::numbers_of(space.get_local_range()));
    launch_own(own, space.get_global_range(), space.get_local_range(), space.get_offset());
  }

  template <class Function> void host_task(Function&& function) {
    act<detail::host_command<std::decay_t<Function>>>(
        kind::host_task, "host_task", std::forward<Function>(function), own_backend());
  }
  /// The function is called on a thread of the runtime, once the earlier commands are enqueued. It
  /// enqueues work on the handle's stream without waiting, and the command ends when that work has.
  template <class Function> void ext_codeplay_enqueue_native_command(Function&& function) {
    if (own_backend() == backend::ext_quiesce)
      state_.refuse(
          errc::feature_not_supported,
          "enqueues a native command, which only the queue of a GPU or an OpenCL device can");
    act<detail::host_command<std::decay_t<Function>>>(
        kind::native, "native command", std::forward<Function>(function), own_backend());
  }

  void memcpy(void* to, const void* from, std::size_t bytes) {
    transfer("memcpy", detail::block_of(to, bytes), detail::block_of(from, bytes));
  }
  template <class T> void copy(const T* from, T* to, std::size_t count) {
    memcpy(to, from, bytes_in<T>(count));
  }
  void memset(void* to, int value, std::size_t bytes) {
    repeat("memset", detail::block_of(to, bytes), static_cast<unsigned char>(value));
  }
  template <class T> void fill(void* to, const T& pattern, std::size_t count) {
    repeat("fill", detail::block_of(to, bytes_in<T>(count)), pattern);
  }
  void prefetch(const void* first, std::size_t bytes) {
    act<detail::prefetch_command>(kind::prefetch, "prefetch", detail::block_of(first, bytes));
  }
  /// No device takes advice, so this only keeps its place in the order.
  void mem_advise(const void* /*first*/, std::size_t /*bytes*/, int /*advice*/) {
    begin(kind::memory, "mem_advise");
  }

  template <class T, class Properties>
  void memcpy(global<T, Properties>& to, const void* from, std::size_t bytes = sizeof(T),
              std::size_t offset = 0) {
    memcpy(part_of_global(&to, sizeof(T), offset, bytes), from, bytes);
  }
  template <class T, class Properties>
  void memcpy(void* to, const global<T, Properties>& from, std::size_t bytes = sizeof(T),
              std::size_t offset = 0) {
    memcpy(to, part_of_global(&from, sizeof(T), offset, bytes), bytes);
  }
  template <class T, class Properties, class Element = std::remove_all_extents_t<T>>
  void copy(const std::remove_all_extents_t<T>* from, global<T, Properties>& to,
            std::size_t count = detail::elements_in<T>, std::size_t first = 0) {
    memcpy(to, from, bytes_in<Element>(count), bytes_in<Element>(first));
  }
  template <class T, class Properties, class Element = std::remove_all_extents_t<T>>
  void copy(const global<T, Properties>& from,
            std::remove_const_t<std::remove_all_extents_t<T>>* to,
            std::size_t count = detail::elements_in<T>, std::size_t first = 0) {
    memcpy(to, from, bytes_in<Element>(count), bytes_in<Element>(first));
  }

  template <detail::accessor_type From, class T> void copy(const From& from, T* to) {
    transfer("copy", detail::block_of(to, from.byte_size()), source(from));
  }
  template <class T, detail::accessor_type To> void copy(const T* from, const To& to) {
    transfer("copy", destination(to), detail::block_of(from, to.byte_size()));
  }
  template <detail::accessor_type From, class T>
  void copy(const From& from, std::shared_ptr<T> to) {
    transfer("copy", detail::block_of(to.get(), from.byte_size()), source(from), to);
  }
  template <class T, detail::accessor_type To> void copy(std::shared_ptr<T> from, const To& to) {
    transfer("copy", destination(to), detail::block_of(from.get(), to.byte_size()), from);
  }
  template <detail::accessor_type From, detail::accessor_type To>
  void copy(const From& from, const To& to) {
    if (to.byte_size() < from.byte_size())
      state_.refuse(errc::invalid, "copies into an accessor that is smaller than its source");
    transfer("copy", destination(to), source(from));
  }
  template <detail::accessor_type To>
  void fill(const To& to, const typename To::value_type& value) {
    repeat("fill", destination(to), value);
  }
  template <detail::accessor_type Accessor> void update_host(const Accessor& subject) {
    require(subject);
    update_host_memory(detail::internals::state(subject).first);
  }

  /// Later commands of the queue wait for the earlier ones, and for `earlier`.
  void ext_oneapi_barrier(const std::vector<event>& earlier = {}) {
    begin(kind::barrier, "barrier");
    depends_on(earlier);
  }

  QUIESCE_API void ext_oneapi_graph(const ext::oneapi::experimental::command_graph<
                                    ext::oneapi::experimental::graph_state::executable>& graph);

  QUIESCE_API void use_kernel_bundle(const kernel_bundle<bundle_state::executable>& bundle);
  template <auto& Name> void set_specialization_constant(detail::constant_type<Name> value) {
    refuse_constants_of_a_bundle();
    if (!state_.constants) state_.constants = std::make_unique<detail::constant_table>();
    state_.constants->set<Name>(value);
  }
  template <auto& Name> detail::constant_type<Name> get_specialization_constant() {
    refuse_constants_of_a_bundle();
    return detail::constant_table::get<Name>(state_.constants.get());
  }

private:
  friend struct detail::internals;
  handler(detail::queue_state& queue, detail::location where) noexcept : state_(queue, where) {}

  QUIESCE_API backend own_backend() const noexcept;
  void begin(kind what, std::string_view name) {
    if (state_.kind != kind::none)
      state_.refuse(errc::invalid, "has more than one command; give each a group of its own");
    state_.kind = what;
    state_.name = name;
  }
  template <class Body, class... Members>
  void act(kind what, std::string_view name, Members&&... members) {
    begin(what, name);
    state_.body.emplace<Body>(std::forward<Members>(members)...);
  }
  template <class Name, class Kernel, class Body>
  void check_attributes(std::span<const std::size_t> local = {}) const {
    if (const detail::kernel_attributes& required = Body::call_type::attributes();
        !required.empty())
      state_.check_attributes(required, detail::record_of<detail::kernel_name<Name, Kernel>>.name,
                              local);
  }
  template <class Name, class Kernel, class Body, class... Members>
  void launch(kind what, std::string_view call, Members&&... members) {
    using name = detail::kernel_name<Name, Kernel>;
    constexpr const detail::kernel_record& record = detail::record_of<name>;
    static_cast<void>(&detail::listing_of<name, Body>);
#if defined(QUIESCE_DETAIL_SYCL_GPU) || defined(QUIESCE_DETAIL_SYCL_SPIRV)
    static_cast<void>(&detail::gpu_listing_of<name, Body>);
#endif
    if (bundle_) check_bundle_has(record);
    act<Body>(what, record.is_named() ? record.name : call, std::forward<Members>(members)...);
  }

  template <class Name, class Space, class... Rest> void unpack(Space space, const Rest&... rest) {
    static_assert(sizeof...(Rest) > 0, "parallel_for needs a kernel");
    const std::tuple<const Rest&...> all(rest...);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      over<Name>(space, id<Space::dimensions>(), std::get<sizeof...(I)>(all), std::get<I>(all)...);
    }(std::make_index_sequence<sizeof...(Rest) - 1>());
  }
  template <class Name, int Dimensions, class Kernel, class... Reductions>
  void over(range<Dimensions> extent, id<Dimensions> offset, const Kernel& kernel,
            const Reductions&... reductions) {
    using body = detail::range_launch<Dimensions, Kernel, Reductions...>;
    check_attributes<Name, Kernel, body>();
    if constexpr (Dimensions > 1) state_.check_shape(detail::numbers_of(extent), {});
    launch<Name, Kernel, body>(kind::basic_kernel, "parallel_for", extent, offset, kernel,
                               std::tuple<Reductions...>(reductions...));
  }
  template <class Name, int Dimensions, class Kernel, class... Reductions>
  void over(nd_range<Dimensions> space, id<Dimensions> /*offset*/, const Kernel& kernel,
            const Reductions&... reductions) {
    using body = detail::group_launch<Dimensions, Kernel, Reductions...>;
    const std::array<std::size_t, 3> local = detail::numbers_of(space.get_local_range());
    check_attributes<Name, Kernel, body>(std::span(local.data(), Dimensions));
    state_.check_shape(detail::numbers_of(space.get_global_range()), local);
    launch<Name, Kernel, body>(kind::group_kernel, "parallel_for", space.get_group_range(),
                               space.get_local_range(), space.get_offset(), kernel,
                               std::tuple<Reductions...>(reductions...));
  }

  const std::shared_ptr<detail::opencl_arguments>& arguments() {
    if (!arguments_) arguments_ = std::make_shared<detail::opencl_arguments>();
    return arguments_;
  }
  /// Refuses one that is not from `make_kernel`, or not of the queue's device.
  QUIESCE_API void check_own(const kernel& own) const;
  template <int Dimensions>
  void launch_own(const kernel& own, range<Dimensions> global, range<Dimensions> local = {},
                  id<Dimensions> offset = {}) {
    check_own(own);
    act<detail::opencl_launch>(kind::native, "OpenCL kernel", opencl_kernel_of(own), arguments(),
                               unsigned{Dimensions}, detail::by_axes(global),
                               detail::by_axes(local), detail::by_axes(offset, 0));
  }

  template <class T> std::size_t bytes_in(std::size_t count) const {
    constexpr std::size_t size = sizeof(T); // NOLINT(bugprone-sizeof-expression)
    if (count > SIZE_MAX / size) state_.refuse(errc::invalid, "has a count that is too large");
    return count * size;
  }
  template <class T, int N, access_mode Mode, target Target, access::placeholder Holder>
  detail::byte_block source(const accessor<T, N, Mode, Target, Holder>& from) {
    require(from);
    return detail::block_of(from);
  }
  template <class T, int N, access_mode Mode, target Target, access::placeholder Holder>
  detail::byte_block destination(const accessor<T, N, Mode, Target, Holder>& to) {
    static_assert(Mode != access_mode::read, "a read-only accessor cannot be copied to or filled");
    return source(to);
  }
  /// Where those bytes of a device global of that size are on the queue's device.
  QUIESCE_API std::byte* part_of_global(const void* on_host, std::size_t size, std::size_t offset,
                                        std::size_t bytes) const;
  QUIESCE_API void check_block(const detail::byte_block& block) const;
  template <class KeepAlive = std::nullptr_t>
  void transfer(std::string_view name, const detail::byte_block& to, const detail::byte_block& from,
                KeepAlive keep_alive = nullptr) {
    check_block(to);
    check_block(from);
    act<detail::copy_command<KeepAlive>>(kind::memory, name, to, from, std::move(keep_alive));
  }
  template <class T>
  void repeat(std::string_view name, const detail::byte_block& to, const T& value) {
    check_block(to);
    act<detail::fill_command<T>>(kind::memory, name, to, value);
  }
  /// For the required buffer whose memory has that address.
  QUIESCE_API void update_host_memory(const void* address);

  QUIESCE_API void check_bundle_has(const detail::kernel_record& kernel) const;
  void refuse_constants_of_a_bundle() const {
    if (bundle_)
      state_.refuse(errc::invalid, "uses a kernel bundle, and so has no constants of its own");
  }

  detail::command_group state_;
  std::shared_ptr<const detail::bundle_contents<bundle_state::executable>> bundle_;
  std::shared_ptr<detail::opencl_arguments> arguments_;
};

} // namespace sycl
