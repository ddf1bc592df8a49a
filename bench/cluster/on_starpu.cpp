#include "compare.hpp"
#include "relay_race.hpp"

#include <starpu_mpi.h>

#include <array>
#include <cstdlib>
#include <stdexcept>

namespace quiesce::bench {

double race_on_starpu(const relay_race& race) {
  setenv("STARPU_WORKERS_GETBIND", "1", 0); // Or both ranks put their worker on the first core.
  starpu_conf settings{};
  starpu_conf_init(&settings);
  settings.ncpus = 1;
  settings.ncuda = 0;
  settings.nopencl = 0;
  if (starpu_mpi_init_conf(nullptr, nullptr, 0, MPI_COMM_WORLD, &settings) != 0) {
    throw std::runtime_error("StarPU did not start");
  }
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  starpu_codelet leg{};
  starpu_codelet_init(&leg);
  leg.cpu_funcs[0] = [](void** data, void*) {
    // NOLINTBEGIN(performance-no-int-to-ptr)
    *reinterpret_cast<long*>(STARPU_VECTOR_GET_PTR(data[1])) =
        *reinterpret_cast<long*>(STARPU_VECTOR_GET_PTR(data[0])) + 1;
    // NOLINTEND(performance-no-int-to-ptr)
  };
  leg.nbuffers = 2;
  leg.modes[0] = STARPU_R;
  leg.modes[1] = STARPU_W;
  std::vector<long> own(race.words);
  std::array<starpu_data_handle_t, 2> batons{};
  for (int owner = 0; starpu_data_handle_t& baton : batons) {
    starpu_vector_data_register(&baton, owner == rank ? STARPU_MAIN_RAM : -1,
                                owner == rank ? reinterpret_cast<std::uintptr_t>(own.data()) : 0,
                                static_cast<std::uint32_t>(race.words), sizeof(long));
    starpu_mpi_data_register(baton, owner, owner);
    ++owner;
  }
  starpu_mpi_barrier(MPI_COMM_WORLD);
  const double seconds = seconds_of([&] {
    for (int i = 0; i < race.legs; ++i) {
      starpu_mpi_task_insert(MPI_COMM_WORLD, &leg, STARPU_R, batons[i % 2], STARPU_W,
                             batons[1 - (i % 2)], 0);
    }
    starpu_mpi_wait_for_all(MPI_COMM_WORLD);
  });
  for (starpu_data_handle_t baton : batons) starpu_data_unregister(baton);
  starpu_mpi_shutdown();
  if (own[0] != race.legs - rank) throw std::runtime_error("StarPU's result is wrong");
  return seconds;
}

} // namespace quiesce::bench
