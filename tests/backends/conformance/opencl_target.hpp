// An OpenCL device, as the conformance suite sees it. simulated_target.hpp explains the members.
//
// QUIESCE_TEST_OPENCL names the device. Without it, the tests use opencl:0.
#pragma once

#include "backends/conformance/operation.hpp"
#include "support/checks.hpp"

#include <cstdlib>
#include <variant>

namespace quiesce::testing {

struct target {
  using context = opencl::context;
  template <class T> using array = opencl::array<T>;
  using environment = std::monostate;

  static std::string name() {
    const char* const named = std::getenv("QUIESCE_TEST_OPENCL");
    return named ? named : "opencl:0";
  }
  static void require() {
    try {
      const runtime probe({.threads = 1, .devices = name()});
    } catch (const usage_error& absent) {
      GTEST_SKIP() << "needs opencl: " << absent.what();
    }
  }

  template <class Builder, class Body> static auto with_body(Builder&& builder, Body body) {
    return builder.opencl(std::move(body));
  }

  // The groups have one size throughout, because PoCL compiles a kernel again for each.
  template <class In, class Out> static void apply(context& c, operation what, In in, Out out) {
    const auto to = as_matrix(out);
    c.launch({source, "apply"}, opencl::grid(to.rows(), to.columns()).in_groups(32), what.how,
             what.constant, as_matrix(in), to);
  }
  static void dawdle(context& c, std::chrono::microseconds roughly) {
    static const int turns_in_a_microsecond = finding().is_gpu ? 15 : 500;
    c.launch({source, "dawdle"}, opencl::grid(1).in_groups(1),
             static_cast<int>(roughly.count()) * turns_in_a_microsecond, opencl::local<int>{1});
  }
  static void mix(context& c, mix_kernel kernel, array<const std::uint64_t> a,
                  array<const std::uint64_t> b, array<std::uint64_t> out) {
    c.launch({source, "mix_words"}, opencl::grid(out.size()).in_groups(32), kernel.salt,
             kernel.keeps_old ? 1 : 0, a, b, out);
  }
  static void mix(context& c, block_kernel kernel, opencl::matrix<const word> a,
                  opencl::matrix<const word> b, opencl::matrix<word> out) {
    c.launch({source, "mix_blocks"}, opencl::grid(1).in_groups(1), kernel.salt,
             static_cast<int>(kernel.does), a, b, out);
  }

  // A real device does not say when it has nothing else to run, so the others get some time.
  static void hold(context& c, const std::atomic<bool>& open) {
    until_set(open);
    dawdle(c, 30ms);
  }
  static void let_others_pass(const environment&) {}

  static array<int> scratch(context& c, std::size_t size) { return c.scratch<int>(size); }
  static array<int> late_status(context& c, std::function<void(int)> on_failure) {
    return c.late_status(std::move(on_failure));
  }

  static device_finding finding() {
    const std::vector<device_finding> all = find_devices();
    return *std::ranges::find(all, name(), &device_finding::name);
  }

private:
  template <class T> static opencl::matrix<T> as_matrix(opencl::matrix<T> x) { return x; }
  /// Any elements of 4 bytes, as integers.
  template <class T> static opencl::matrix<int> as_matrix(array<T> x) {
    static_assert(sizeof(T) == sizeof(int));
    return {x.buffer(), x.offset(), x.size(), 1, x.size()};
  }

  static constexpr std::string_view source = R"(
    kernel void apply(int how, int constant_term, QS_MATRIX(const int, in), QS_MATRIX(int, out)) {
      const size_t row = get_global_id(0), column = get_global_id(1);
      if (row >= out_rows) return;
      const int value = constant_term + (in_rows > 0 ? QS_AT2(in, row, column) : 0);
      global int* const result = &QS_AT2(out, row, column);
      switch (how) {
      case 0: *result = value; break;
      case 1: *result += value; break;
      case 2: *result *= value; break;
      case 3: *result = min(*result, value); break;
      case 4: *result = max(*result, value); break;
      }
    }
    kernel void dawdle(int turns, volatile local uint* word) {
      *word = 0;
      for (int i = 0; i < turns; ++i) *word = *word * *word + 1;
    }
    kernel void mix_words(ulong salt, int keeps_old, QS_ARRAY(const ulong, a),
                          QS_ARRAY(const ulong, b), QS_ARRAY(ulong, out)) {
      const size_t i = get_global_id(0);
      if (i >= out_size) return;
      ulong value = salt + i + (keeps_old ? QS_AT(out, i) * 31 : 0);
      if (a_size > 0) value = value * 6364136223846793005UL + QS_AT(a, i % a_size);
      if (b_size > 0) value = (value * 1442695040888963407UL) ^ QS_AT(b, (i + 1) % b_size);
      QS_AT(out, i) = value ^ (value >> 29);
    }
    kernel void mix_blocks(ulong value, int does, QS_MATRIX(const ulong, a),
                           QS_MATRIX(const ulong, b), QS_MATRIX(ulong, out)) {
      for (ulong i = 0; i < a_rows * a_columns; ++i)
        value = value * 6364136223846793005UL + QS_AT2(a, i % a_rows, i / a_rows);
      for (ulong i = 0; i < b_rows * b_columns; ++i)
        value = value * 6364136223846793005UL + QS_AT2(b, i % b_rows, i / b_rows);
      for (ulong i = 0; i < out_rows * out_columns; ++i) {
        value = value * 1442695040888963407UL + 1;
        global ulong* const element = &QS_AT2(out, i % out_rows, i / out_rows);
        *element = does == 0   ? value
                   : does == 1 ? (*element * 31) ^ value
                   : does == 2 ? *element + value
                               : min(*element, value);
      }
    })";
};

} // namespace quiesce::testing
