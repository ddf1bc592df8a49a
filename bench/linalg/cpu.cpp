// The rows on the CPU: Quiesce on single-threaded OpenBLAS, beside OpenBLAS's own threads.
#include "linalg/lapacke.hpp"
#include "problems.hpp"

#include <fmt/core.h>

#include <chrono>
#include <thread>

namespace quiesce::bench {
namespace {

template <class Problem>
void beside_openblas(const char* routine, const Problem& problem, const settings& given,
                     const std::function<void()>& openblas) {
  const options cpu_only{.threads = given.threads, .devices = "cpu"};
  const int threads = runtime(cpu_only).threads();
  openblas_set_num_threads(threads);

  std::vector<contender> contenders = with_each_tile(given.tiles, [&](std::size_t tile) {
    runtime rt(cpu_only);
    return rate_of(problem, [&] { problem.solve(rt, tile); });
  });
  const std::size_t ours = contenders.size();
  const auto peer = [&] {
    const double rate = rate_of(problem, openblas);
    // Its threads spin for a while after a call, and would take cores from the next contender.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    return rate;
  };
  contenders.push_back({"OpenBLAS", peer});
  compare_rates(fmt::format("{} {} on {} cores, {} kernels", routine, problem.size(), threads,
                            openblas_get_corename()),
                contenders, ours, given.rounds.value_or(5));
}

} // namespace

void cpu_dgemm(const settings& given) {
  const product<double> p(given, 4096, 4096, 4096);
  beside_openblas("dgemm", p, given, [&] {
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, p.c.rows(), p.c.columns(), p.a.columns(),
                1, p.a.data(), p.a.rows(), p.b.data(), p.b.rows(), 0, p.c.data(), p.c.rows());
  });
}

void cpu_dpotrf(const settings& given) {
  const factorisation p(given.n.value_or(6144));
  beside_openblas("dpotrf", p, given, [&] {
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', p.a.rows(), p.a.data(), p.a.rows());
  });
}

} // namespace quiesce::bench
