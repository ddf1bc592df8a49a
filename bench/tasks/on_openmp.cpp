// Built twice: for GCC's libgomp, and by clang for LLVM's libomp.
#include "workload.hpp"

#include <chrono>

namespace quiesce::bench {
namespace {

void submit(const task_spec& task, [[maybe_unused]] int* data, std::uint32_t turns) {
  [[maybe_unused]] const std::uint32_t* const in = task.reads.data();
  [[maybe_unused]] const std::uint32_t out = task.updated;
  // The branches differ in their pragmas. NOLINTNEXTLINE(bugprone-branch-clone)
  if (task.read_count == 0) {
#pragma omp task depend(inout : data[out])
    work(turns);
  } else if (task.read_count == 1) {
#pragma omp task depend(in : data[in[0]]) depend(inout : data[out])
    work(turns);
  } else if (task.read_count == 2) {
#pragma omp task depend(in : data[in[0]], data[in[1]]) depend(inout : data[out])
    work(turns);
  } else {
#pragma omp task depend(in : data[in[0]], data[in[1]], data[in[2]]) depend(inout : data[out])
    work(turns);
  }
}

} // namespace

double run(const workload& graph) {
  if (graph.pattern == "start") return -1;
  std::vector<int> values(graph.data_count());
  const std::uint32_t turns = graph.turns;
  std::chrono::duration<double> taken{};
#pragma omp parallel num_threads(graph.threads)
  {
#pragma omp barrier
#pragma omp single
    {
      const auto start = std::chrono::steady_clock::now();
      if (graph.pattern == "independent") {
        for (std::size_t i = 0; i < graph.tasks; ++i) {
#pragma omp task
          work(turns);
        }
      } else if (graph.pattern == "round-trip") {
        for (std::size_t i = 0; i < graph.tasks; ++i) {
          submit({}, values.data(), turns);
#pragma omp taskwait
        }
      } else {
        graph.for_each([&](const task_spec& task) { submit(task, values.data(), turns); });
      }
#pragma omp taskwait
      taken = std::chrono::steady_clock::now() - start;
    }
  }
  return taken.count();
}

} // namespace quiesce::bench
