// The rows on the CPU: Quiesce on single-threaded BLAS, beside that library's own threads and the
// same tiles on StarPU.
#include "frontends/linalg/cpu/lapacke.hpp"
#include "on_starpu.hpp"
#include "problems.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <chrono>
#include <map>
#include <thread>

namespace quiesce::bench {
namespace {

template <class Function> Function* symbol(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

// BLIS may come with another library's LAPACK, so the first that is found counts.
const auto set_mkl_threads = symbol<void(int)>("MKL_Set_Num_Threads");
const auto set_blis_threads = symbol<void(std::int64_t)>("bli_thread_set_num_threads");
const std::string blas_name = set_mkl_threads ? "MKL" : set_blis_threads ? "BLIS" : "OpenBLAS";

void set_blas_threads(int count) {
  if (set_mkl_threads) return set_mkl_threads(count);
  if (set_blis_threads) return set_blis_threads(count);
  const auto set = symbol<void(int)>("openblas_set_num_threads");
  if (!set) throw std::runtime_error("the peer on the CPU has to be OpenBLAS, MKL or BLIS");
  set(count);
}

std::string blas_kernels() {
  return blas_name == "OpenBLAS" ? symbol<char*()>("openblas_get_corename")() : blas_name;
}

/// Null if StarPU is left out, which it then says.
const starpu_routines* load_starpu() {
#ifdef QUIESCE_BENCH_STARPU
  void* const module = dlopen("liblinalg_on_starpu.so", RTLD_NOW);
  if (void* const found = module ? dlsym(module, "quiesce_starpu_routines") : nullptr) {
    return static_cast<const starpu_routines*>(found);
  }
  fmt::print("left out StarPU: {}\n", dlerror());
#else
  fmt::print("left out StarPU: the build did not find it (libstarpu-dev)\n");
#endif
  return nullptr;
}

options cpu_only(const settings& given) { return {.threads = given.threads, .devices = "cpu"}; }

/// The side that Quiesce gives its tiles along `extent` elements.
std::size_t automatic_side(const settings& given, std::size_t extent) {
  runtime rt(cpu_only(given));
  return linalg::matrix<double>(rt, extent, 1).tile_height();
}

template <class Problem>
void beside_peers(const char* routine, const Problem& problem, const settings& given,
                  const std::map<std::string, std::function<void()>>& threaded,
                  const std::function<void(const starpu_routines&)>& on_starpu = {}) {
  const int threads = runtime(cpu_only(given)).threads();
  set_blas_threads(threads);

  std::vector<contender> contenders = with_each_tile(given.tiles, [&](std::size_t tile) {
    runtime rt(cpu_only(given));
    return rate_of(problem, [&] { problem.solve(rt, tile); });
  });
  const std::size_t ours = contenders.size();
  for (const auto& [name, call] : threaded) {
    const auto peer = [&problem, work = call] {
      const double rate = rate_of(problem, work);
      // Its threads spin for a while after a call, and would take cores from the next contender.
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      return rate;
    };
    contenders.push_back({name, peer});
  }

  if (const starpu_routines* const starpu =
          given.without_starpu || !on_starpu ? nullptr : load_starpu()) {
    for (const std::string& scheduler : given.starpu_schedulers) {
      contenders.push_back({"StarPU " + scheduler, [&, starpu] {
                              set_blas_threads(1);
                              problem.reset();
                              starpu->start(scheduler.c_str(), threads);
                              const double seconds = seconds_of([&] { on_starpu(*starpu); });
                              starpu->stop();
                              set_blas_threads(threads);
                              problem.verify();
                              return problem.flops() / seconds / 1e9;
                            }});
    }
  }
  compare_rates(fmt::format("{} {} on {} cores, {} kernels", routine, problem.size(), threads,
                            blas_kernels()),
                contenders, ours, given.rounds.value_or(5));
}

} // namespace

void cpu_dgemm(const settings& given) {
  const product<double> p(given, 4096, 4096, 4096);
  const std::size_t tile_m = automatic_side(given, p.c.rows());
  const std::size_t tile_n = automatic_side(given, p.c.columns());
  const std::size_t tile_k = automatic_side(given, p.a.columns());
  const auto threaded = [&] {
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, p.c.rows(), p.c.columns(), p.a.columns(),
                1, p.a.data(), p.a.rows(), p.b.data(), p.b.rows(), 0, p.c.data(), p.c.rows());
  };
  beside_peers("dgemm", p, given, {{blas_name, threaded}}, [&](const starpu_routines& starpu) {
    starpu.dgemm(p.a.view(), p.b.view(), p.c.view(), tile_m, tile_n, tile_k);
  });
}

void cpu_dpotrf(const settings& given) {
  const factorisation p(given.n.value_or(6144));
  const std::size_t tile = automatic_side(given, p.a.rows());
  const auto threaded = [&] {
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', p.a.rows(), p.a.data(), p.a.rows());
  };
  beside_peers("dpotrf", p, given, {{blas_name, threaded}},
               [&](const starpu_routines& starpu) { starpu.dpotrf(p.a.view(), tile); });
}

void cpu_dgetrf(const settings& given) {
  const elimination p(given.n.value_or(6144));
  const auto threaded = [&] {
    LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, p.a.rows(), p.a.rows(), p.a.data(), p.a.rows(),
                        p.pivots.data());
  };
  beside_peers("dgetrf", p, given, {{blas_name, threaded}});
}

// dgeqrf is held to blocks of 32 columns. dgeqrt takes wider ones, and is the faster peer.
void cpu_dgeqrf(const settings& given) {
  const orthogonalisation p(given.n.value_or(6144));
  const int n = p.a.rows();
  const int block = std::min(n, 192);
  std::vector<double> t(p.a.view().rows() * block);
  std::vector<double> work(t.size());
  const auto dgeqrf = [&] {
    LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, n, n, p.a.data(), n, t.data(), work.data(), n * block);
  };
  const auto dgeqrt = [&] {
    LAPACKE_dgeqrt_work(LAPACK_COL_MAJOR, n, n, block, p.a.data(), n, t.data(), block, work.data());
  };
  beside_peers("dgeqrf", p, given, {{blas_name, dgeqrf}, {blas_name + "'s dgeqrt", dgeqrt}});
}

// LAPACK's reduction in two stages gives no vectors.
void cpu_dsyevd(const settings& given) {
  for (const bool vectors : {true, false}) {
    const decomposition p(given.n.value_or(4096), true, vectors);
    const auto call = [&p](auto routine) {
      return [&p, routine] {
        routine(LAPACK_COL_MAJOR, p.vectors ? 'V' : 'N', 'L', p.a.rows(), p.a.data(), p.a.rows(),
                p.values.data());
      };
    };
    std::map<std::string, std::function<void()>> peers{{blas_name, call(LAPACKE_dsyevd)}};
    if (!vectors) peers[blas_name + "'s dsyevd_2stage"] = call(LAPACKE_dsyevd_2stage);
    beside_peers("dsyevd", p, given, peers);
  }
}

void cpu_dgesdd(const settings& given) {
  for (const bool vectors : {true, false}) {
    const decomposition p(given.n.value_or(3072), false, vectors);
    const int n = p.a.rows();
    const auto dgesdd = [&] {
      LAPACKE_dgesdd(LAPACK_COL_MAJOR, vectors ? 'S' : 'N', n, n, p.a.data(), n, p.values.data(),
                     p.u.data(), n, p.vh.data(), n);
    };
    beside_peers("dgesdd", p, given, {{blas_name, dgesdd}});
  }
}

} // namespace quiesce::bench
