#include "base/host/job.hpp"

#include "base/host/affinity.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace quiesce::host {
namespace {

/// A variable that another process was started with.
std::optional<std::string> variable_of(pid_t process, const std::string& name) {
  std::ifstream file(fmt::format("/proc/{}/environ", process));
  for (std::string entry; std::getline(file, entry, '\0');) {
    if (entry.starts_with(name + '=')) return entry.substr(name.size() + 1);
  }
  return std::nullopt;
}

pid_t parent_of(pid_t process) {
  std::ifstream file(fmt::format("/proc/{}/status", process));
  pid_t parent = 0;
  for (std::string word; parent == 0 && file >> word;) {
    if (word == "PPid:") file >> parent;
  }
  return parent;
}

job_on_node describe_job(const char* rank_variable, std::size_t rank, std::size_t ranks) {
  job_on_node job{rank, ranks, std::nullopt};
  // Scripts between the launcher and this process have a rank too.
  pid_t launcher = getppid();
  while (launcher > 0 && variable_of(launcher, rank_variable)) launcher = parent_of(launcher);
  if (detail::core_mask mask{};
      launcher > 0 && sched_getaffinity(launcher, sizeof(mask), mask.data()) == 0)
    job.cores = CPU_COUNT_S(sizeof(mask), mask.data());
  const char* const gpus = std::getenv("CUDA_VISIBLE_DEVICES");
  job.has_own_gpus = gpus && variable_of(launcher, "CUDA_VISIBLE_DEVICES") != gpus;
  return job;
}

std::optional<job_on_node> find_job() {
  // Slurm lists the ranks of each machine, as in "4(x2),3". The first stands for all.
  for (const auto& [rank_variable, size_variable] :
       {std::pair{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
        {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
        {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"}}) {
    const char* const rank_text = std::getenv(rank_variable);
    const char* const size_text = std::getenv(size_variable);
    if (!rank_text || !size_text) continue;
    const std::size_t rank = std::strtoul(rank_text, nullptr, 10);
    const std::size_t ranks = std::strtoul(size_text, nullptr, 10);
    constexpr std::size_t most_ranks = 1 << 16;
    if (rank < ranks && ranks <= most_ranks) return describe_job(rank_variable, rank, ranks);
  }
  return std::nullopt;
}

} // namespace

const std::optional<job_on_node>& job_on_this_node() {
  static const std::optional<job_on_node> job = find_job();
  return job;
}

} // namespace quiesce::host
