// SYCL on a GPU beside plain CUDA, on the same memory. Every time is the host's, and includes a
// wait.
#include "compare.hpp"
#include "plain_cuda.hpp"

#include <sycl/sycl.hpp>

#include <map>

namespace quiesce::bench {
namespace {

constexpr int rounds = 9;

sycl::queue gpu_queue() {
  return sycl::queue(sycl::gpu_selector_v, sycl::property::queue::in_order());
}

/// `figure` turns the seconds of one call into what is printed.
template <class Ours, class Theirs, class Figure>
void race(const std::string& title, const char* unit, int calls, Ours ours, Theirs theirs,
          Figure figure) {
  const auto measure = [&](auto& call) {
    return figure(seconds_of([&] {
                    for (int i = 0; i < calls; ++i) call();
                  }) /
                  calls);
  };
  compare(title, unit,
          {{"Quiesce", [&] { return measure(ours); }}, {"CUDA", [&] { return measure(theirs); }}},
          rounds);
}

void expect_close(double ours, double theirs) {
  if (!(std::abs(ours - theirs) <= 1e-6 * std::abs(theirs)))
    throw std::runtime_error("SYCL gave " + std::to_string(ours) + " and CUDA " +
                             std::to_string(theirs));
}

double sycl_stream_kernel(sycl::queue& queue, stream_kernel which, stream_arrays s, double* sum) {
  using enum stream_kernel;
  using index = sycl::id<1>;
  if (which == copy) queue.parallel_for(s.size, [=](index i) { s.c[i] = s.a[i]; });
  if (which == mul) queue.parallel_for(s.size, [=](index i) { s.b[i] = stream_scalar * s.c[i]; });
  if (which == add) queue.parallel_for(s.size, [=](index i) { s.c[i] = s.a[i] + s.b[i]; });
  if (which == triad)
    queue.parallel_for(s.size, [=](index i) { s.a[i] = s.b[i] + (stream_scalar * s.c[i]); });
  if (which == dot) {
    queue.parallel_for(
        s.size,
        sycl::reduction(sum, sycl::plus<>(), sycl::property::reduction::initialize_to_identity()),
        [=](index i, auto& total) { total += s.a[i] * s.b[i]; });
  }
  queue.wait();
  return which == dot ? *sum : 0;
}

void stream() {
  using enum stream_kernel;
  sycl::queue queue = gpu_queue();
  double* const sum = sycl::malloc_host<double>(1, queue);
  // The first size is BabelStream's default.
  for (const int power : {25, 28}) {
    const std::size_t size = std::size_t{1} << power;
    double* const all = sycl::malloc_device<double>(3 * size, queue);
    const stream_arrays s{all, all + size, all + (2 * size), size};
    const auto one_pass = [&](auto run) {
      queue
          .parallel_for(3 * size,
                        [=](std::size_t i) { all[i] = 1 + sycl::sin(static_cast<double>(i)); })
          .wait();
      for (const stream_kernel each : {copy, mul, add, triad}) run(each);
      return run(dot);
    };
    const auto ours = [&](stream_kernel which) { return sycl_stream_kernel(queue, which, s, sum); };
    const auto theirs = [&](stream_kernel which) { return cuda_stream_kernel(which, s); };
    expect_close(one_pass(ours), one_pass(theirs));
    for (const auto& row : {std::tuple("copy", copy, 2),
                            {"mul", mul, 2},
                            {"add", add, 3},
                            {"triad", triad, 3},
                            {"dot", dot, 2}}) {
      const double bytes = 8.0 * std::get<2>(row) * static_cast<double>(size);
      race(
          std::get<0>(row) + (" of 2^" + std::to_string(power)) + " doubles", "GB/s", 20,
          [&] { ours(std::get<1>(row)); }, [&] { theirs(std::get<1>(row)); },
          [=](double seconds) { return bytes / seconds / 1e9; });
    }
    sycl::free(all, queue);
  }
  sycl::free(sum, queue);
}

constexpr int order = 4096;

/// With a flat accessor the compiler knows the tile's width, as CUDA's does; with a square one it
/// cannot.
template <int Dimensions>
void sycl_tiled_product(sycl::queue& queue, const float* a, const float* b, float* c) {
  queue
      .submit([&](sycl::handler& h) {
        const sycl::range<Dimensions> tile =
            sycl::range<Dimensions>() +
            (Dimensions == 2 ? product_tile : product_tile * product_tile);
        const sycl::local_accessor<float, Dimensions> left(tile, h);
        const sycl::local_accessor<float, Dimensions> right(tile, h);
        h.parallel_for(sycl::nd_range<2>({order, order}, {product_tile, product_tile}),
                       [=](sycl::nd_item<2> item) {
                         const auto at = [](const auto& local, int row, int column) -> float& {
                           if constexpr (Dimensions == 2) {
                             return local[row][column];
                           } else {
                             return local[(row * product_tile) + column];
                           }
                         };
                         const auto x = static_cast<int>(item.get_local_id(1));
                         const auto y = static_cast<int>(item.get_local_id(0));
                         const auto row = static_cast<int>(item.get_global_id(0));
                         const auto column = static_cast<int>(item.get_global_id(1));
                         float sum = 0;
                         for (int start = 0; start < order; start += product_tile) {
                           at(left, y, x) = a[(row * order) + start + x];
                           at(right, y, x) = b[((start + y) * order) + column];
                           sycl::group_barrier(item.get_group());
                           for (int k = 0; k < product_tile; ++k)
                             sum += at(left, y, k) * at(right, k, x);
                           sycl::group_barrier(item.get_group());
                         }
                         c[(row * order) + column] = sum;
                       });
      })
      .wait();
}

void tiled() {
  constexpr std::size_t size = std::size_t{order} * order;
  sycl::queue queue = gpu_queue();
  float* const a = sycl::malloc_device<float>(4 * size, queue);
  const float* const b = a + size;
  float* const c = a + (2 * size);
  for (const auto& row :
       {std::pair("flat", &sycl_tiled_product<1>), {"square", &sycl_tiled_product<2>}}) {
    queue
        .parallel_for(4 * size, [=](std::size_t i) { a[i] = 1 + sycl::sin(static_cast<float>(i)); })
        .wait();
    race(
        std::string("tiled product of order 4096, ") + row.first + " accessors", "GFLOP/s", 3,
        [&] { row.second(queue, a, b, c); }, [&] { cuda_tiled_product(a, b, c + size, order); },
        [](double seconds) { return 2.0 * order * size / seconds / 1e9; });
    std::vector<float> results(2 * size);
    queue.copy(c, results.data(), 2 * size).wait();
    for (std::size_t i = 0; i < size; ++i) expect_close(results[i], results[size + i]);
  }
  sycl::free(a, queue);
}

void submit() {
  constexpr int count = 50'000;
  sycl::queue queue = gpu_queue();
  race(
      "empty kernels in order", "us each", 1,
      [&] {
        for (int i = 0; i < count; ++i) queue.single_task([] {});
        queue.wait();
      },
      [] { cuda_launches(count); }, [](double seconds) { return seconds * 1e6 / count; });
}

void short_lived_queue() {
  const sycl::device gpu(sycl::gpu_selector_v);
  race(
      "a queue made, used, waited for and dropped", "us", 2000,
      [&] { sycl::queue(gpu, sycl::property::queue::in_order()).single_task([] {}).wait(); },
      [] { cuda_short_lived_streams(1); }, [](double seconds) { return seconds * 1e6; });
  constexpr int count = 5000;
  race(
      "queues dropped with their work in flight", "us each", 1,
      [&] {
        std::vector<sycl::event> all;
        all.reserve(count);
        for (int i = 0; i < count; ++i)
          all.push_back(sycl::queue(gpu, sycl::property::queue::in_order()).single_task([] {}));
        sycl::event::wait(all);
      },
      [] { cuda_short_lived_streams(count); },
      [](double seconds) { return seconds * 1e6 / count; });
}

} // namespace
} // namespace quiesce::bench

int main(int count, char** words) try {
  using namespace quiesce::bench;
  const std::map<std::string, void (*)()> rows{{"sycl-gpu-stream", stream},
                                               {"sycl-gpu-tiled", tiled},
                                               {"sycl-gpu-submit", submit},
                                               {"sycl-gpu-queue", short_lived_queue}};
  if (count != 2 || !rows.contains(words[1]))
    throw std::runtime_error(
        "name one row: sycl-gpu-stream, sycl-gpu-tiled, sycl-gpu-submit or sycl-gpu-queue");
  rows.at(words[1])();
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_sycl_gpu: %s\n", error.what());
  return 1;
}
