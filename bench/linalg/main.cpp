// Quiesce's linear algebra beside threaded BLAS, StarPU, cuBLAS, cublasXt and cuSOLVER.
#include "rows.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <exception>
#include <functional>
#include <map>

namespace quiesce::bench {
namespace {

using row = std::function<void(const settings&)>;

/// A GPU row from ordinary memory, at that size unless another is given.
[[maybe_unused]] row pageable(void (*run)(const settings&), std::size_t n) {
  return [run, n](settings given) {
    given.pageable = true;
    given.n = given.n.value_or(n);
    run(given);
  };
}

} // namespace
} // namespace quiesce::bench

int main(int argc, char** argv) {
  using namespace quiesce::bench;
  const std::map<std::string, row> rows{
      {"cpu-dgemm", cpu_dgemm},
      {"cpu-dpotrf", cpu_dpotrf},
      {"cpu-dgetrf", cpu_dgetrf},
      {"cpu-dgeqrf", cpu_dgeqrf},
      {"cpu-dsyevd", cpu_dsyevd},
      {"cpu-dgesdd", cpu_dgesdd},
      {"spill-dgemm", spill_dgemm},
      {"spill-dpotrf", spill_dpotrf},
#ifdef QUIESCE_BENCH_CUDA
      {"gpu-sgemm", gpu_sgemm},
      {"gpu-dgemm", gpu_dgemm},
      {"gpu-dpotrf", gpu_dpotrf},
      {"gpu-dgetrf", gpu_dgetrf},
      {"gpu-dsyevd", gpu_dsyevd},
      {"gpu-dgesdd", gpu_dgesdd},
      {"gpu-with-cpu", gpu_with_cpu},
      {"pageable-dgemm-4096", pageable(gpu_dgemm, 4096)},
      {"pageable-dgemm", pageable(gpu_dgemm, 16384)},
      {"pageable-dpotrf", pageable(gpu_dpotrf, 16384)},
      {"pageable-dgetrf", pageable(gpu_dgetrf, 32768)},
      {"pageable-dsyevd", pageable(gpu_dsyevd, 16384)},
      {"pageable-dgesdd", pageable(gpu_dgesdd, 8192)},
#endif
  };
  std::vector<std::string> chosen{"cpu-dgemm", "cpu-dpotrf", "cpu-dgetrf", "cpu-dgeqrf"};
  settings given;
  const CLI::Range positive(1, 1 << 30);

  CLI::App app("Compares Quiesce's linear algebra with its peers, and checks the results.");
  app.add_option("rows", chosen, "What to run")->check(CLI::IsMember(rows))->capture_default_str();
  app.add_option("-n", given.n, "Columns of the result")->check(positive);
  app.add_option("-m", given.m, "Rows of a product; follows -n")->check(positive);
  app.add_option("-k", given.k, "Depth of a product; follows -n")->check(positive);
  app.add_option("-t,--threads", given.threads, "CPU cores")->check(positive);
  app.add_option("-r,--rounds", given.rounds, "Timed rounds")->check(positive);
  app.add_option("-b,--tiles", given.tiles, "Tile sizes to run beside the automatic one")
      ->delimiter(',')
      ->check(positive);
  app.add_option("--devices", given.devices, "Quiesce's devices in the GPU rows")
      ->capture_default_str();
  app.add_option("--starpu", given.starpu_schedulers, "StarPU's schedulers in the CPU rows")
      ->delimiter(',')
      ->check(CLI::IsMember({"eager", "lws", "prio", "ws"}))
      ->capture_default_str();
  app.add_flag("--without-starpu", given.without_starpu, "Leave StarPU out");
  app.add_option("--xt-blocks", given.xt_blocks, "Block sizes for cublasXt; the fastest takes part")
      ->delimiter(',')
      ->check(positive)
      ->capture_default_str();
  app.add_flag("--pageable", given.pageable, "Do not pin the operands of the GPU rows");
  app.add_option("--spill", given.spill, "The folder for the spill rows")->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  try {
    for (const std::string& name : chosen) rows.at(name)(given);
  } catch (const std::exception& failure) {
    fmt::print(stderr, "bench_linalg: {}\n", failure.what());
    return 1;
  }
}
