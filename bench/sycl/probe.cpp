// Standard SYCL, which is built once by Quiesce and once by DPC++.
#include "workload.hpp"

#include <sycl/sycl.hpp>

namespace {

using namespace workload;

constexpr int submissions = 20000;

sycl::queue in_order() {
  return sycl::queue(sycl::cpu_selector_v, sycl::property::queue::in_order());
}

template <class T> T* filled(sycl::queue& queue, std::size_t size, T value) {
  T* const values = sycl::malloc_shared<T>(size, queue);
  queue.fill(values, value, size).wait();
  return values;
}

double first_queue() {
  return 1e3 * seconds_of([] { in_order().wait(); });
}

double submit_usm() {
  sycl::queue queue = in_order();
  int* const count = filled(queue, 1, 0);
  const double seconds = typical_seconds([&] {
    for (int i = 0; i < submissions; ++i) queue.single_task([=] { ++*count; });
    queue.wait();
  });
  check(*count == 6 * submissions);
  return 1e9 * seconds / submissions;
}

double submit_buffers() {
  sycl::queue queue(sycl::cpu_selector_v);
  sycl::buffer<int> count(1);
  sycl::host_accessor{count}[0] = 0;
  const double seconds = typical_seconds([&] {
    for (int i = 0; i < submissions; ++i) {
      queue.submit([&](sycl::handler& group) {
        const sycl::accessor value(count, group, sycl::read_write);
        group.single_task([=] { ++value[0]; });
      });
    }
    queue.wait();
  });
  check(sycl::host_accessor{count}[0] == 6 * submissions);
  return 1e9 * seconds / submissions;
}

template <bool InGroups> double triad() {
  sycl::queue queue = in_order();
  double* const a = filled(queue, stream_size, 0.0);
  const double* const b = filled(queue, stream_size, 1.0);
  const double* const c = filled(queue, stream_size, 2.0);
  const double seconds = typical_seconds([&] {
    if constexpr (InGroups) {
      queue.parallel_for(sycl::nd_range<1>(stream_size, group_size), [=](sycl::nd_item<1> item) {
        const std::size_t i = item.get_global_id(0);
        a[i] = b[i] + (3 * c[i]);
      });
    } else {
      queue.parallel_for(stream_size, [=](sycl::id<1> i) { a[i] = b[i] + (3 * c[i]); });
    }
    queue.wait();
  });
  check(std::count(a, a + stream_size, 7.0) == stream_size);
  return stream_rate(3, seconds);
}

double dot() {
  sycl::queue queue = in_order();
  const double* const a = filled(queue, stream_size, 1.0);
  const double* const b = filled(queue, stream_size, 2.0);
  double* const total = filled(queue, 1, 0.0);
  const double seconds = typical_seconds([&] {
    *total = 0;
    queue.parallel_for(sycl::range<1>(stream_size), sycl::reduction(total, sycl::plus<>()),
                       [=](sycl::id<1> i, auto& sum) { sum += a[i] * b[i]; });
    queue.wait();
  });
  check(*total == 2.0 * stream_size);
  return stream_rate(2, seconds);
}

/// One work-group at a time, and so one core.
double barrier() {
  constexpr int launches = 200;
  sycl::queue queue = in_order();
  int* const passed = filled(queue, group_size, 0);
  const double seconds = typical_seconds([&] {
    for (int launch = 0; launch < launches; ++launch) {
      queue.parallel_for(sycl::nd_range<1>(group_size, group_size), [=](sycl::nd_item<1> item) {
        for (int i = 0; i < barriers; ++i) {
          ++passed[item.get_local_id(0)];
          sycl::group_barrier(item.get_group());
        }
      });
    }
    queue.wait();
  });
  check(std::count(passed, passed + group_size, 6 * launches * barriers) == group_size);
  return 1e9 * seconds / (double{launches} * barriers * group_size);
}

double tree() {
  constexpr std::size_t size = std::size_t{1} << 24;
  constexpr std::size_t groups = size / group_size;
  sycl::queue queue = in_order();
  const float* const values = filled(queue, size, 1.0F);
  float* const sums = filled(queue, groups, 0.0F);
  const double seconds = typical_seconds([&] {
    queue.submit([&](sycl::handler& group) {
      const sycl::local_accessor<float> shared(group_size, group);
      group.parallel_for(sycl::nd_range<1>(size, group_size), [=](sycl::nd_item<1> item) {
        const std::size_t own = item.get_local_id(0);
        shared[own] = values[item.get_global_id(0)];
        for (std::size_t half = group_size / 2; half > 0; half /= 2) {
          sycl::group_barrier(item.get_group());
          if (own < half) shared[own] += shared[own + half];
        }
        if (own == 0) sums[item.get_group(0)] = shared[0];
      });
    });
    queue.wait();
  });
  check(std::count(sums, sums + groups, float{group_size}) == groups);
  return 1e3 * seconds;
}

double tiled() {
  constexpr std::size_t n = 1024;
  constexpr std::size_t tile = 16;
  sycl::queue queue = in_order();
  const float* const a = filled(queue, n * n, 1.0F);
  const float* const b = filled(queue, n * n, 2.0F);
  float* const c = filled(queue, n * n, 0.0F);
  const double seconds = typical_seconds([&] {
    queue.submit([&](sycl::handler& group) {
      const sycl::local_accessor<float, 2> left({tile, tile}, group);
      const sycl::local_accessor<float, 2> right({tile, tile}, group);
      group.parallel_for(sycl::nd_range<2>({n, n}, {tile, tile}), [=](sycl::nd_item<2> item) {
        const std::size_t i = item.get_local_id(0);
        const std::size_t j = item.get_local_id(1);
        const std::size_t row = item.get_global_id(0);
        const std::size_t column = item.get_global_id(1);
        float sum = 0;
        for (std::size_t start = 0; start < n; start += tile) {
          left[i][j] = a[(row * n) + start + j];
          right[i][j] = b[((start + i) * n) + column];
          sycl::group_barrier(item.get_group());
          for (std::size_t k = 0; k < tile; ++k) sum += left[i][k] * right[k][j];
          sycl::group_barrier(item.get_group());
        }
        c[(row * n) + column] = sum;
      });
    });
    queue.wait();
  });
  check(std::count(c, c + (n * n), 2.0F * n) == n * n);
  return 1e3 * seconds;
}

} // namespace

int main(int argc, char** argv) {
  return run(argc, argv,
             {{"first-queue", first_queue},
              {"submit-usm", submit_usm},
              {"submit-buffers", submit_buffers},
              {"triad", triad<false>},
              {"nd-range", triad<true>},
              {"dot", dot},
              {"barrier", barrier},
              {"tree", tree},
              {"tiled", tiled}});
}
