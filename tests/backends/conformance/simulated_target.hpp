// The simulated device, as the conformance suite sees it. Every target has these members.
#pragma once

#include "backends/conformance/operation.hpp"
#include "support/checks.hpp"
#include "support/simulated_device.hpp"

namespace quiesce::testing {

struct target {
  using context = sim::context;
  template <class T> using array = device_span<T>;
  /// It lives as long as a case does.
  using environment = sim::machine;

  static std::string name() { return "sim:0"; }
  /// Skips or fails the case if the device is not there.
  static void require() {}

  template <class Builder, class Body> static auto with_body(Builder&& builder, Body body) {
    return sim::with_body(builder, std::move(body));
  }

  /// These enqueue one kernel each.
  template <class In, class Out> static void apply(context& c, operation what, In in, Out out) {
    c.enqueue([what, from = as_integers(in), to = as_integers(out)] {
      for (std::size_t i = 0; i < to.rows() * to.columns(); ++i) what.element(i, from, to);
    });
  }
  static void dawdle(context& c, std::chrono::microseconds roughly) {
    c.enqueue([roughly] { jitter(roughly); });
  }
  static void mix(context& c, mix_kernel kernel, array<const std::uint64_t> a,
                  array<const std::uint64_t> b, array<std::uint64_t> out) {
    c.enqueue([=] { kernel(a, b, out); });
  }
  static void mix(context& c, block_kernel kernel, matrix_view<const word> a,
                  matrix_view<const word> b, matrix_view<word> out) {
    c.enqueue([=] { kernel(a, b, out); });
  }

  /// Keeps what the body enqueues next from running until `open` is set.
  static void hold(context& c, const std::atomic<bool>& open) { c.enqueue(nothing, &open); }
  /// Gives the work that is not held every chance to overtake that which is.
  static void let_others_pass(const environment& machine) { machine.until_stuck(); }

  static array<int> scratch(context& c, std::size_t size) {
    return {static_cast<int*>(c.services().scratch(size * sizeof(int))), size};
  }
  static array<int> late_status(context& c, std::function<void(int)> on_failure) {
    const auto status = std::make_shared<int>(0);
    c.services().on_completion([status, on_failure = std::move(on_failure)] {
      if (*status != 0) on_failure(*status);
    });
    return {status.get(), 1};
  }
};

} // namespace quiesce::testing
