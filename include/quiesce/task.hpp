// The builder that `runtime::task` returns.
#pragma once

#include <quiesce/cuda.hpp>
#include <quiesce/detail/by_value.hpp>
#include <quiesce/detail/submission.hpp>
#include <quiesce/group.hpp>
#include <quiesce/opencl.hpp>

#include <string_view>
#include <tuple>

namespace quiesce {

/// Describes one task; nothing happens until `submit` or `run`. Settings may come in any order.
/// Keep one in an `auto` variable to set it up in steps, while the handles that it names live.
template <class Closure, class... Accesses> class [[nodiscard]] task_builder {
public:
  /// What errors and reports call the task. The text is copied.
  task_builder& name(std::string_view text) & {
    settings_.name = text;
    return *this;
  }
  /// Among ready tasks the higher priority starts first. The default is 0.
  task_builder& priority(int value) & noexcept {
    settings_.priority = value;
    return *this;
  }
  /// Starts only after `earlier`, and is cancelled unless that ended as done.
  task_builder& after(event earlier) & {
    if (detail::internals::state(settings_.first_after) ||
        detail::internals::runs_at(settings_.first_after).cluster != 0) {
      settings_.more_after.push_back(std::move(earlier));
    } else {
      settings_.first_after = std::move(earlier);
    }
    return *this;
  }
  task_builder& after(std::span<const event> earlier) & {
    for (const event& each : earlier) after(each);
    return *this;
  }
  task_builder& in(group& members) & {
    settings_.group = detail::internals::state(members);
    if (!settings_.group) detail::refuse("a task was put in a group that has been moved from");
    return *this;
  }
  /// Pins the task to one of `runtime::devices()`.
  task_builder& on(const device& place) & noexcept {
    settings_.device = place.index;
    return on(place.kind);
  }
  /// Pins the task to the devices of one kind.
  task_builder& on(device_kind kind) & noexcept {
    settings_.kinds = detail::kind_bit(kind);
    return *this;
  }
  /// Runs the task on that rank, whoever owns its data.
  task_builder& on(rank where) & noexcept {
    settings_.rank = where.value;
    return *this;
  }
  /// Roughly how much arithmetic the task does. It spares placement a trial on a slow device.
  task_builder& flops(double count) & noexcept {
    settings_.flops = count;
    return *this;
  }
  /// For clean-up: runs even if its data is poisoned or an event that it comes after failed.
  task_builder& always() & noexcept {
    settings_.always = true;
    return *this;
  }
  /// Says that the CPU body, and destroying the closure, take microseconds and never block. If the
  /// task has no other body and is ready when it is submitted, it may then run at once on the
  /// submitting thread. After a device has run it, it ends without waking a worker.
  task_builder& brief() & noexcept {
    settings_.brief = true;
    return *this;
  }
  /// Says that the CUDA body only enqueues work, takes microseconds and never blocks. If the GPU is
  /// idle and has the data, the body may then run at once on the submitting thread.
  task_builder& brief_launch() & noexcept {
    settings_.brief_launch = true;
    return *this;
  }
  /// Says that the CUDA body does nothing but enqueue work on its stream, and the same work
  /// whenever it gets the same addresses. A `graph` may then capture that work, and call the body
  /// no more.
  task_builder& repeatable() & noexcept {
    settings_.repeatable = true;
    return *this;
  }

  /// For a task that another submits: it is ordered when it is submitted, like one from another
  /// thread, and never takes its parent's place.
  task_builder& unnested() & noexcept {
    settings_.unnested = true;
    return *this;
  }
  /// For a task that another submits: it does not take its parent's place once an earlier sibling
  /// on the parent's data has been unable to, since it would overtake that.
  task_builder& keeps_order() & noexcept {
    settings_.keeps_order = true;
    return *this;
  }

  task_builder&& name(std::string_view text) && { return std::move(name(text)); }
  task_builder&& priority(int value) && noexcept { return std::move(priority(value)); }
  task_builder&& after(event earlier) && { return std::move(after(std::move(earlier))); }
  task_builder&& after(std::span<const event> earlier) && { return std::move(after(earlier)); }
  task_builder&& in(group& members) && { return std::move(in(members)); }
  task_builder&& on(const device& place) && noexcept { return std::move(on(place)); }
  task_builder&& on(device_kind kind) && noexcept { return std::move(on(kind)); }
  task_builder&& on(rank where) && noexcept { return std::move(on(where)); }
  task_builder&& flops(double count) && noexcept { return std::move(flops(count)); }
  task_builder&& always() && noexcept { return std::move(always()); }
  task_builder&& brief() && noexcept { return std::move(brief()); }
  task_builder&& brief_launch() && noexcept { return std::move(brief_launch()); }
  task_builder&& repeatable() && noexcept { return std::move(repeatable()); }
  task_builder&& unnested() && noexcept { return std::move(unnested()); }
  task_builder&& keeps_order() && noexcept { return std::move(keeps_order()); }

  /// Adds the CPU body, which takes a `std::span` or `matrix_view` for each access. Like `cuda`,
  /// it uses this builder up and returns a new one.
  template <class Function> auto cpu(Function&& body) {
    static_assert(std::is_invocable_v<std::decay_t<Function>&,
                                      detail::argument_of<Accesses, detail::cpu_context>...>,
                  "a CPU body takes one std::span or matrix_view for each access, in order, of "
                  "const elements for read; a reference for an object, and arguments for a list");
    static_assert(
        !detail::copies_an_argument<std::decay_t<Function>,
                                    detail::argument_of<Accesses, detail::cpu_context>...>(
            std::index_sequence_for<Accesses...>{}),
        "the body takes an object by value, and would change only a copy: take a reference");
    return with_body<detail::cpu_context>(std::forward<Function>(body));
  }
  /// Adds the CUDA body, which takes the context, then a `device_span` or `matrix_view` for each
  /// access.
  template <class Function> auto cuda(Function&& body) {
    static_assert(std::is_invocable_v<std::decay_t<Function>&, quiesce::cuda::context&,
                                      detail::argument_of<Accesses, quiesce::cuda::context>...>,
                  "a CUDA body takes a cuda::context&, then one device_span or matrix_view for "
                  "each access, in order, of const elements for read");
    return with_body<quiesce::cuda::context>(std::forward<Function>(body));
  }

  /// Adds the OpenCL body, which takes the context, then the device's storage for each access.
  template <class Function> auto opencl(Function&& body) {
    static_assert(std::is_invocable_v<std::decay_t<Function>&, quiesce::opencl::context&,
                                      detail::argument_of<Accesses, quiesce::opencl::context>...>,
                  "an OpenCL body takes an opencl::context&, then one opencl::array or "
                  "opencl::matrix for each access, in order, of const elements for read");
    return with_body<quiesce::opencl::context>(std::forward<Function>(body));
  }

  /// Never waits for a task, and runs none but a `brief` one. On `usage_error` nothing was
  /// submitted.
  event submit(location where = location::current()) {
    static_assert(Closure::kinds != 0,
                  "give the task a body with cpu(), cuda() or opencl(), or use run()");
    const auto uses = std::apply(describe, accesses_);
    event task = detail::submit(settings_, uses, detail::body_table_of<Closure, Accesses...>,
                                &closure_, where);
    settings_.submitted = true;
    return task;
  }
  /// The same as `cpu(body).submit()`.
  template <class Function> event run(Function&& body, location where = location::current()) {
    return cpu(std::forward<Function>(body)).submit(where);
  }

private:
  template <class, class...> friend class task_builder;
  friend struct detail::internals;

  task_builder(detail::context* owner, Accesses&&... accesses) : accesses_(std::move(accesses)...) {
    settings_.owner = owner;
  }
  template <class Rest, class Function>
  task_builder(task_builder<Rest, Accesses...>& from, Function&& body)
      : settings_(std::move(from.settings_)), accesses_(std::move(from.accesses_)),
        closure_{std::move(from.closure_), std::forward<Function>(body)} {
    from.settings_.submitted = true;
  }

  static auto describe(const Accesses&... accesses) {
    if constexpr ((std::is_same_v<Accesses, access_list> || ...)) {
      std::vector<detail::use> uses;
      const auto add = [&uses]<class Access>(const Access& each) {
        if constexpr (std::is_same_v<Access, access_list>) {
          each.describe(uses);
        } else {
          uses.push_back(each.describe());
        }
      };
      (add(accesses), ...);
      return uses;
    } else if constexpr ((std::is_same_v<Accesses, access_span> || ...)) {
      static_assert(sizeof...(Accesses) == 1, "an access_span stands for all of a task's accesses");
      return (accesses.describe(), ...);
    } else {
      return std::array<detail::use, sizeof...(Accesses)>{accesses.describe()...};
    }
  }

  template <class Context, class Function> auto with_body(Function&& body) {
    static_assert((Closure::kinds & detail::kind_bit(Context::kind)) == 0,
                  "the task already has a body for this kind of device");
    using longer = detail::bodies<Context, std::decay_t<Function>, Closure>;
    return task_builder<longer, Accesses...>(*this, std::forward<Function>(body));
  }

  detail::task_settings settings_;
  std::tuple<Accesses...> accesses_;
  [[no_unique_address]] Closure closure_;
};

} // namespace quiesce
