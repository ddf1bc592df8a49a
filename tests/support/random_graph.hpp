// Seeded random programs, and the sequential run that is their oracle.
#pragma once

#include <quiesce/quiesce.hpp>

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>

namespace quiesce::testing {

#ifdef __CUDACC__
#define QUIESCE_TEST_ANYWHERE __host__ __device__
#else
#define QUIESCE_TEST_ANYWHERE
#endif

struct difference : std::logic_error {
  using std::logic_error::logic_error;
};

template <class Action> bool throws_planted(Action&& action) {
  try {
    action();
    return false;
  } catch (const std::range_error&) {
    return true;
  } catch (const remote_error& error) {
    if (!std::string_view(error.what()).ends_with("planted")) throw;
    return true;
  }
}

/// What `run` throws, as text; or nothing.
template <class Run> std::string first_difference(std::uint64_t seed, Run&& run) {
  try {
    run();
    return {};
  } catch (const std::exception& found) {
    return "seed " + std::to_string(seed) + ": " + found.what();
  }
}

/// What every random task computes: each element of `out` from `a`, `b` and perhaps its old value.
struct mix_kernel {
  std::uint64_t salt;
  bool keeps_old;

  QUIESCE_TEST_ANYWHERE void element(std::size_t i, const std::uint64_t* a, std::size_t a_size,
                                     const std::uint64_t* b, std::size_t b_size,
                                     std::uint64_t* out) const {
    std::uint64_t value = salt + i + (keeps_old ? out[i] * 31 : 0);
    if (a_size > 0) value = (value * 6364136223846793005U) + a[i % a_size];
    if (b_size > 0) value = (value * 1442695040888963407U) ^ b[(i + 1) % b_size];
    out[i] = value ^ (value >> 29);
  }
  template <class In, class Out> void operator()(In a, In b, Out out) const {
    for (std::size_t i = 0; i < out.size(); ++i) {
      element(i, a.data(), a.size(), b.data(), b.size(), out.data());
    }
  }
};

struct random_task {
  const data<std::uint64_t>& a;
  const data<std::uint64_t>& b;
  const data<std::uint64_t>& out;
  mix_kernel kernel;
  /// Its bodies throw instead.
  bool throws;
  int priority;
  event after;
  group* members;
  /// The device to pin it to, or null to leave that to the runtime.
  const device* place;

  /// Submits it with the CPU body and whatever `add_bodies` adds to the builder.
  template <class AddBodies> event submit(runtime& rt, AddBodies add_bodies) const {
    const auto finish = [&](auto builder) {
      builder.priority(priority).after(after);
      if (members) builder.in(*members);
      if (place) builder.on(*place);
      return add_bodies(builder.cpu([kernel = kernel, throws = throws](auto... arguments) {
               if (throws) throw std::range_error("planted");
               kernel(arguments...);
             }))
          .submit();
    };
    return kernel.keeps_old ? finish(rt.task(read(a), read(b), update(out)))
                            : finish(rt.task(read(a), read(b), write(out)));
  }
};

struct graph_shape {
  int tasks = 200;
  int data = 12;
  std::size_t largest = 40;
  /// Some tasks throw, and poison is checked too.
  bool failures = false;
};

using submitter = std::function<event(runtime&, const random_task&)>;

event submit_on_cpu(runtime& rt, const random_task& task);
/// A task that throws does so at once or at completion, as its salt decides.
event submit_with_simulated_body(runtime& rt, const random_task& task);

/// Runs one program of tasks, views, waits, loans and dropped handles. Returns the first
/// difference from the sequential run, or nothing.
std::string run_random_graph(runtime& rt, std::uint64_t seed, const graph_shape& shape,
                             const submitter& submit = submit_on_cpu);

} // namespace quiesce::testing
