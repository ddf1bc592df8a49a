// A plug-in that waits for kernels in its constructor and its destructor, and that leaves commands
// and an error pending. With PLUG_IN_LATE set, only its destructor submits. With PLUG_IN_STUCK set,
// its last command never ends.
#include "support/waits.hpp"

#include <sycl/sycl.hpp>

#include <unistd.h>

namespace {

using quiesce::testing::until;
using quiesce::testing::until_waiting;

struct own_error : std::exception {
  const char* what() const noexcept override { return "planted"; }
};

/// A barrier, local memory and a stream each need state on the thread that runs them.
void print_a_sum(sycl::queue& queue) {
  queue.submit([](sycl::handler& h) {
    const sycl::stream out(64, 64, h);
    const sycl::local_accessor<int> one(1, h);
    h.parallel_for(sycl::nd_range<1>(4, 4), [=](sycl::nd_item<1> item) {
      if (item.get_local_id(0) == 3) one[0] = 1;
      sycl::group_barrier(item.get_group());
      const int sum = sycl::reduce_over_group(item.get_group(), one[0], sycl::plus<>());
      if (item.get_local_id(0) == 0) out << sum << sycl::endl;
    });
  });
  // A wait might run the kernel on this thread, which has the loader's lock already.
  const sycl::event end = queue.ext_oneapi_submit_barrier();
  until([&end] {
    return end.get_info<sycl::info::event::command_execution_status>() ==
           sycl::info::event_command_status::complete;
  });
}

struct state {
  sycl::queue queue{sycl::cpu_selector_v};
  std::string word = "a-word-that-is-long-enough-for-the-heap";

  state() {
    if (std::getenv("PLUG_IN_LATE")) return;
    print_a_sum(queue);
    queue.submit([this](sycl::handler& h) {
      h.host_task([this] {
        until_waiting(quiesce::default_runtime(), "exit"); // It outlasts `dlclose`.
        std::fprintf(stderr, "%s\n", word.c_str());
      });
    });
    if (std::getenv("PLUG_IN_STUCK"))
      queue.submit([](sycl::handler& h) { h.host_task([] { pause(); }); });
  }
  state(const state&) = delete;
  ~state() {
    if (std::getenv("PLUG_IN_STUCK")) return;
    print_a_sum(queue);
    queue.submit([](sycl::handler& h) {
      h.host_task([] {
        until_waiting(quiesce::default_runtime()); // It outlasts the destructor.
        std::puts("pending");
        throw own_error();
      });
    });
  }
};

state only;

} // namespace
