#include "compare.hpp"
#include "workload.hpp"

#include <starpu.h>

#include <stdexcept>

namespace quiesce::bench {
namespace {

std::uint32_t turns = 0;

void start(int threads) {
  starpu_conf settings{};
  starpu_conf_init(&settings);
  settings.ncpus = threads;
  settings.ncuda = 0;
  settings.nopencl = 0;
  if (starpu_init(&settings) != 0) throw std::runtime_error("StarPU did not start");
}

} // namespace

double run(const workload& graph) {
  turns = graph.turns;
  std::array<starpu_codelet, 5> codelets{}; // By the number of data.
  for (int count = 0; starpu_codelet& each : codelets) {
    starpu_codelet_init(&each);
    each.cpu_funcs[0] = [](void**, void*) { work(turns); };
    each.nbuffers = count;
    for (int i = 0; i < count; ++i) each.modes[i] = i == 0 ? STARPU_RW : STARPU_R;
    ++count;
  }
  std::vector<int> values(graph.data_count());
  std::vector<starpu_data_handle_t> handles(values.size());
  const auto submit = [&](const task_spec* spec, bool wait) {
    starpu_task* const task = starpu_task_create();
    task->cl = &codelets[spec ? spec->read_count + 1 : 0];
    task->synchronous = wait ? 1 : 0;
    if (spec) task->handles[0] = handles[spec->updated];
    for (std::uint32_t i = 0; spec && i < spec->read_count; ++i) {
      task->handles[i + 1] = handles[spec->reads[i]];
    }
    if (starpu_task_submit(task) != 0) throw std::runtime_error("StarPU refused a task");
  };
  if (graph.pattern == "start") {
    return seconds_of([&] {
      start(graph.threads);
      submit(nullptr, true);
      starpu_shutdown();
    });
  }

  start(graph.threads);
  for (std::size_t i = 0; i < values.size(); ++i) {
    starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM,
                                  reinterpret_cast<std::uintptr_t>(&values[i]), sizeof(int));
  }
  const task_spec update_first{};
  submit(&update_first, true);
  const double seconds = seconds_of([&] {
    if (graph.pattern == "independent") {
      for (std::size_t i = 0; i < graph.tasks; ++i) submit(nullptr, false);
    } else if (graph.pattern == "round-trip") {
      for (std::size_t i = 0; i < graph.tasks; ++i) submit(&update_first, true);
    } else {
      graph.for_each([&](const task_spec& task) { submit(&task, false); });
    }
    starpu_task_wait_for_all();
  });
  for (starpu_data_handle_t each : handles) starpu_data_unregister(each);
  starpu_shutdown();
  return seconds;
}

} // namespace quiesce::bench
