// What the same work costs without SYCL: OpenMP loops, and bare context switches.
#include "workload.hpp"

#include <boost/context/detail/fcontext.hpp>

#include <memory>
#include <vector>

namespace {

using namespace workload;
namespace fibers = boost::context::detail;

/// Each thread is the first to touch the part that it will use.
std::unique_ptr<double[]> filled(double value) {
  auto values = std::make_unique_for_overwrite<double[]>(stream_size);
  double* const first = values.get();
#pragma omp parallel for schedule(static)
  for (std::size_t i = 0; i < stream_size; ++i) first[i] = value;
  return values;
}

double triad() {
  const std::array arrays{filled(0), filled(1), filled(2)};
  double* const a = arrays[0].get();
  const double* const b = arrays[1].get();
  const double* const c = arrays[2].get();
  const double seconds = typical_seconds([&] {
#pragma omp parallel for simd schedule(static)
    for (std::size_t i = 0; i < stream_size; ++i) a[i] = b[i] + (3 * c[i]);
  });
  check(std::count(a, a + stream_size, 7.0) == stream_size);
  return stream_rate(3, seconds);
}

double dot() {
  const std::array arrays{filled(1), filled(2)};
  const double* const a = arrays[0].get();
  const double* const b = arrays[1].get();
  return stream_rate(2, typical_seconds([&] {
                       double sum = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : sum)
                       for (std::size_t i = 0; i < stream_size; ++i) sum += a[i] * b[i];
                       check(sum == 2.0 * stream_size);
                     }));
}

std::array<fibers::fcontext_t, group_size> ring;
std::size_t current = 0;

void pass_on() {
  fibers::fcontext_t* const own = &ring[current];
  current = (current + 1) % group_size;
  const fibers::transfer_t from = fibers::jump_fcontext(ring[current], static_cast<void*>(own));
  *static_cast<fibers::fcontext_t*>(from.data) = from.fctx;
}

[[gnu::flatten]] void go_round(fibers::transfer_t from) {
  *static_cast<fibers::fcontext_t*>(from.data) = from.fctx;
  for (;;) pass_on();
}

/// A ring of as many fibers as a work-group has, with stacks that do not collide in the cache.
double context_switch() {
  constexpr std::size_t stack = 8192 + 320;
  constexpr int rounds = 200 * barriers;
  std::vector<std::byte> stacks(group_size * stack);
  for (std::size_t i = 1; i < group_size; ++i)
    ring[i] = fibers::make_fcontext(stacks.data() + ((i + 1) * stack), stack, go_round);
  const double seconds = typical_seconds([] {
    for (int round = 0; round < rounds; ++round) pass_on();
  });
  return 1e9 * seconds / (double{rounds} * group_size);
}

} // namespace

int main(int argc, char** argv) {
  return run(argc, argv,
             {{"triad", triad}, {"nd-range", triad}, {"dot", dot}, {"barrier", context_switch}});
}
