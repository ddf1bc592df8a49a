// The program whose compilation is timed.
#include <sycl/sycl.hpp>

int main() {
  sycl::queue queue;
  queue.submit([](sycl::handler& group) {
    sycl::stream out(1024, 80, group);
    group.single_task([=] { out << "Hello, world" << sycl::endl; });
  });
  queue.wait();
}
