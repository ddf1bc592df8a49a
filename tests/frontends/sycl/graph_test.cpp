// sycl_ext_oneapi_graph.
#include <sycl/ext/oneapi/experimental/graph.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

namespace {

namespace graphs = sycl::ext::oneapi::experimental;

template <class Call> bool is_invalid(const Call& call) {
  try {
    call();
  } catch (const sycl::exception& refusal) {
    return refusal.code() == sycl::errc::invalid;
  }
  return false;
}

/// x = 3 x + `amount`, within a prime.
auto mix(int* x, int amount) {
  return [=](sycl::handler& h) { h.single_task([=] { *x = ((3 * *x) + amount) % 10007; }); };
}
int mixed(int x, std::initializer_list<int> amounts) {
  for (const int each : amounts) x = ((3 * x) + each) % 10007;
  return x;
}

TEST(CommandGraph, AnInOrderQueueRunsNoOtherThreadsCommandBesideIt) {
  sycl::queue q{sycl::property::queue::in_order()};
  int* const x = sycl::malloc_shared<int>(1, q);
  *x = 0;
  graphs::command_graph graph(q);
  graph.begin_recording(q);
  for (int i = 0; i < 8; ++i) q.submit(mix(x, 1));
  graph.end_recording();
  const auto ready = graph.finalize();
  constexpr int rounds = 2000;
  std::jthread other([&] {
    for (int i = 0; i < rounds; ++i) q.submit(mix(x, 1));
  });
  for (int i = 0; i < rounds; ++i) q.ext_oneapi_graph(ready);
  other.join();
  q.wait();
  int expected = 0;
  for (int i = 0; i < 9 * rounds; ++i) expected = mixed(expected, {1});
  EXPECT_EQ(*x, expected);
  sycl::free(x, q);
}

TEST(CommandGraph, ARecordedQueueRunsNothingUntilTheGraphIsSubmitted) {
  sycl::queue q{sycl::property::queue::in_order()};
  constexpr std::size_t size = 1000;
  int* const x = sycl::malloc_shared<int>(size + 2, q);
  x[size] = x[size + 1] = 0;
  graphs::command_graph graph(q);
  graph.begin_recording(q);
  EXPECT_EQ(q.ext_oneapi_get_state(), graphs::queue_state::recording);
  const sycl::event first = q.fill(x, 2, size);
  q.parallel_for(sycl::range(size), sycl::reduction(x + size, sycl::plus<>()),
                 [=](sycl::id<1> i, auto& sum) { sum += x[i]; });
  for (int i = 0; i < 8; ++i) q.submit(mix(x + size + 1, i));
  EXPECT_TRUE(is_invalid([&] { q.wait(); }));
  EXPECT_TRUE(is_invalid([&] { first.wait(); }));
  EXPECT_TRUE(is_invalid([&] { graph.add(); }));
  graph.end_recording();
  q.wait();
  EXPECT_EQ(x[size], 0);
  EXPECT_EQ(graphs::node::get_node_from_event(first).get_type(), graphs::node_type::memfill);

  const auto runnable = graph.finalize();
  int expected = 0;
  for (int i = 0; i < 20; ++i) {
    q.ext_oneapi_graph(runnable);
    q.submit(mix(x + size + 1, 100));
    expected = mixed(expected, {0, 1, 2, 3, 4, 5, 6, 7, 100});
  }
  q.wait();
  EXPECT_EQ(x[size], 20 * 2000);
  EXPECT_EQ(x[size + 1], expected);
  const bool on_opencl = sycl::device().get_backend() == sycl::backend::opencl;
  EXPECT_THAT(runnable.ext_quiesce_report(),
              testing::HasSubstr(on_opencl ? "one by one: 10 tasks" : "to 10 run as one"));
  sycl::free(x, q);
}

TEST(CommandGraph, ExplicitNodesFollowTheirEdgesInSubgraphsAndAfterAnUpdate) {
  sycl::queue q;
  int* const x = sycl::malloc_shared<int>(1, q);
  *x = 0;
  graphs::command_graph inner(q.get_context(), q.get_device());
  const graphs::node last = inner.add(mix(x, 3));
  const graphs::node first = inner.add(mix(x, 1));
  const graphs::node middle = inner.add(mix(x, 2), {graphs::property::node::depends_on(first)});
  inner.make_edge(middle, last);
  EXPECT_TRUE(is_invalid([&] { inner.make_edge(last, first); }));
  EXPECT_EQ(inner.get_root_nodes(), std::vector{first});
  auto part = inner.finalize({graphs::property::graph::updatable()});

  graphs::command_graph outer(q);
  outer.add(mix(x, 4));
  outer.add([&](sycl::handler& h) { h.ext_oneapi_graph(part); },
            {graphs::property::node::depends_on_all_leaves()});
  outer.add([&](sycl::handler& h) { h.host_task([x] { *x = mixed(*x, {5}); }); },
            {graphs::property::node::depends_on_all_leaves()});
  const auto all = outer.finalize();
  q.ext_oneapi_graph(all, q.submit(mix(x, 6)));
  q.ext_oneapi_graph(all).wait();
  const int expected = mixed(0, {6, 4, 1, 2, 3, 5, 4, 1, 2, 3, 5});
  EXPECT_EQ(*x, expected);

  inner.add(mix(x, 7), {graphs::property::node::depends_on(last)});
  part.update(inner);
  q.ext_oneapi_graph(part).wait();
  EXPECT_EQ(*x, mixed(expected, {1, 2, 3, 7}));
  sycl::free(x, q);
}

TEST(CommandGraph, BuffersAndEventsOrderRecordedCommandsOfSeveralQueues) {
  int caught = 0;
  sycl::queue q(
      [&](const sycl::exception_list& errors) { caught += static_cast<int>(errors.size()); });
  sycl::queue other(q.get_context(), q.get_device());
  int value = 0;
  {
    sycl::buffer<int> x(&value, 1);
    const auto mix_in = [&](int amount) {
      return [&x, amount](sycl::handler& h) {
        const sycl::accessor v(x, h);
        h.single_task([=] { v[0] = ((3 * v[0]) + amount) % 10007; });
      };
    };
    EXPECT_TRUE(is_invalid([&] { graphs::command_graph(q).add(mix_in(0)); }));
    graphs::command_graph graph(q, {graphs::property::graph::assume_buffer_outlives_graph()});
    graph.begin_recording(q);
    q.submit(mix_in(1));
    const sycl::event second = q.submit(mix_in(2));
    other.submit([&](sycl::handler& h) {
      h.depends_on(second);
      h.host_task([] { throw std::runtime_error("planted"); });
    });
    EXPECT_EQ(other.ext_oneapi_get_graph(), graph);
    graph.end_recording();
    const auto runnable = graph.finalize();
    for (int i = 0; i < 3; ++i) {
      q.ext_oneapi_graph(runnable);
      sycl::host_accessor(x)[0] += 10;
    }
    q.wait_and_throw();
  }
  EXPECT_EQ(value, mixed(mixed(mixed(0, {1, 2}) + 10, {1, 2}) + 10, {1, 2}) + 10);
  EXPECT_EQ(caught, 3);
}

} // namespace
