// Standard SYCL: a kernel fills a buffer, and a second one sums its squares into shared USM.
//   quiesce-c++ sycl_dot.cpp && ./a.out
#include <sycl/sycl.hpp>

#include <iostream>

int main() try {
  constexpr std::size_t size = 100'000;
  sycl::queue queue;
  sycl::buffer<double> x(size);
  double* const dot = sycl::malloc_shared<double>(1, queue);
  *dot = 0;

  queue.submit([&](sycl::handler& group) {
    const sycl::accessor out(x, group, sycl::write_only, sycl::no_init);
    group.parallel_for(size, [=](std::size_t i) { out[i] = static_cast<double>(i); });
  });
  queue.submit([&](sycl::handler& group) {
    const sycl::accessor in(x, group, sycl::read_only);
    group.parallel_for(size, sycl::reduction(dot, sycl::plus<>()),
                       [=](std::size_t i, auto& sum) { sum += in[i] * in[i]; });
  });
  queue.wait_and_throw();

  const auto result = static_cast<std::size_t>(*dot);
  sycl::free(dot, queue);
  std::cout << result << " on " << queue.get_device().get_info<sycl::info::device::name>() << '\n';
  return result == (size - 1) * size * ((2 * size) - 1) / 6 ? 0 : 1;
} catch (const sycl::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
