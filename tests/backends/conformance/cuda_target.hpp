// The first NVIDIA GPU, as the conformance suite sees it. simulated_target.hpp explains the
// members.
#pragma once

#include "backends/conformance/operation.hpp"
#include "support/checks.hpp"

#include <variant>

namespace quiesce::testing {

static __global__ void apply_on_gpu(operation what, matrix_view<const int> in,
                                    matrix_view<int> out) {
  const std::size_t i = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  if (i < out.rows() * out.columns()) what.element(i, in, out);
}
static __global__ void dawdle_on_gpu(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}
static __global__ void mix_on_gpu(mix_kernel kernel, device_span<const std::uint64_t> a,
                                  device_span<const std::uint64_t> b,
                                  device_span<std::uint64_t> out) {
  for (std::size_t i = threadIdx.x; i < out.size(); i += blockDim.x) {
    kernel.element(i, a.data(), a.size(), b.data(), b.size(), out.data());
  }
}
static __global__ void mix_blocks_on_gpu(block_kernel kernel, matrix_view<const word> a,
                                         matrix_view<const word> b, matrix_view<word> out) {
  kernel(a, b, out);
}

struct target {
  using context = cuda::context;
  template <class T> using array = device_span<T>;
  using environment = std::monostate;

  static std::string name() { return "cuda:0"; }
  static void require() {
    try {
      const runtime probe({.threads = 1, .devices = name()});
    } catch (const usage_error& absent) {
      GTEST_SKIP() << "needs gpu: " << absent.what();
    }
  }

  template <class Builder, class Body> static auto with_body(Builder&& builder, Body body) {
    return builder.cuda(std::move(body));
  }

  template <class In, class Out> static void apply(context& c, operation what, In in, Out out) {
    const matrix_view<int> to = as_integers(out);
    const auto blocks = static_cast<unsigned>((to.rows() * to.columns() / 256) + 1);
    apply_on_gpu<<<blocks, 256, 0, c.stream()>>>(what, as_integers(in), to);
  }
  static void dawdle(context& c, std::chrono::microseconds roughly) {
    dawdle_on_gpu<<<1, 1, 0, c.stream()>>>(roughly.count() * 1500);
  }
  static void mix(context& c, mix_kernel kernel, array<const std::uint64_t> a,
                  array<const std::uint64_t> b, array<std::uint64_t> out) {
    mix_on_gpu<<<1, 128, 0, c.stream()>>>(kernel, a, b, out);
  }
  static void mix(context& c, block_kernel kernel, matrix_view<const word> a,
                  matrix_view<const word> b, matrix_view<word> out) {
    mix_blocks_on_gpu<<<1, 1, 0, c.stream()>>>(kernel, a, b, out);
  }

  // A real device does not say when it has nothing else to run, so the others get some time.
  static void hold(context& c, const std::atomic<bool>& open) {
    until_set(open);
    dawdle(c, 30ms);
  }
  static void let_others_pass(const environment&) {}

  static array<int> scratch(context& c, std::size_t size) { return c.scratch<int>(size); }
  static array<int> late_status(context& c, std::function<void(int)> on_failure) {
    return {c.late_status(std::move(on_failure)), 1};
  }
};

} // namespace quiesce::testing
