// oneTBB: a task group for independent tasks, and a flow graph, building included, for the rest.
#include "compare.hpp"
#include "workload.hpp"

#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_group.h>

#include <deque>

namespace quiesce::bench {

double run(const workload& graph) {
  const auto body = [turns = graph.turns] { work(turns); };
  const auto threads = static_cast<std::size_t>(graph.threads);
  const auto run_group = [&body](std::size_t rounds, std::size_t tasks) {
    tbb::task_group group;
    for (std::size_t round = 0; round < rounds; ++round) {
      for (std::size_t i = 0; i < tasks; ++i) group.run(body);
      group.wait();
    }
  };
  if (graph.pattern == "start") {
    return seconds_of([&] {
      tbb::task_scheduler_handle scheduler{tbb::attach{}};
      const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
      run_group(1, 1);
      tbb::finalize(scheduler);
    });
  }

  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  run_group(1, 1000);
  if (graph.pattern == "independent") return seconds_of([&] { run_group(1, graph.tasks); });
  if (graph.pattern == "round-trip") return seconds_of([&] { run_group(graph.tasks, 1); });

  const edge_list edges(graph);
  tbb::flow::graph flow;
  std::deque<tbb::flow::continue_node<tbb::flow::continue_msg>> nodes;
  return seconds_of([&] {
    for (std::size_t i = 0; i < graph.tasks; ++i) {
      nodes.emplace_back(flow, [body](tbb::flow::continue_msg) { body(); });
      for (const std::uint32_t source : edges.predecessors(i)) make_edge(nodes[source], nodes[i]);
    }
    for (std::size_t i = 0; i < graph.tasks; ++i) {
      if (edges.predecessors(i).empty()) nodes[i].try_put({});
    }
    flow.wait_for_all();
  });
}

} // namespace quiesce::bench
