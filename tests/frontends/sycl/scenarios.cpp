// SYCL programs whose point is their output, their exit or their environment. test_programs.py runs
// the one that the argument names.
#include "support/waits.hpp"

#include <sycl/sycl.hpp>

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <map>
#include <thread>

namespace {

void say(int value) { std::printf("%d\n", value); }

sycl::event fail_in(sycl::queue& queue, const sycl::event& after = {}) {
  return queue.submit([&](sycl::handler& h) {
    h.depends_on(after);
    h.host_task([] { throw std::runtime_error("planted"); });
  });
}

sycl::event add_one(sycl::queue& queue, sycl::buffer<int>& value) {
  return queue.submit([&](sycl::handler& h) {
    h.single_task<class add_one_kernel>([x = sycl::accessor(value, h)] { ++x[0]; });
  });
}

sycl::buffer<int> zero() {
  static constexpr int initial = 0;
  return {&initial, 1};
}

void kernel_and_host_task() {
  sycl::queue queue;
  std::atomic<int> released{0};
  for (int turn = 0; turn < 18000; ++turn) {
    int* const values = sycl::malloc_shared<int>(100, queue);
    const sycl::event set = queue.fill(values, turn, 100);
    const sycl::event used =
        queue.parallel_for(100, set, [=](std::size_t i) { values[i] ^= turn; });
    queue.submit([&](sycl::handler& h) {
      h.depends_on(used);
      h.host_task([=, &released] {
        used.wait();
        released += values[99] == 0 ? 1 : 0;
        sycl::free(values, queue);
      });
    });
    queue.single_task([] {}).wait();
  }
  queue.wait();
  say(released);
}

/// Made before the runtime, and so destroyed after any that is not kept alive.
struct late_user {
  std::optional<sycl::queue> queue;
  std::optional<sycl::buffer<int>> value;
  sycl::event last;
  int* memory = nullptr;

  void start() {
    last = add_one(queue.emplace(), value.emplace(zero()));
    memory = sycl::malloc_host<int>(1, *queue);
  }
  ~late_user() {
    if (!queue) return;
    sycl::queue cpu(sycl::cpu_selector_v); // By now a GPU may have been closed.
    add_one(cpu, *value);
    add_one(queue->get_device().is_cpu() ? *queue : cpu, *value);
    say(value->get_host_access()[0]);
    sycl::free(memory, *queue);
  }
} global;

void globals() {
  global.start();
  thread_local late_user of_main;
  of_main.start();
  std::thread([] {
    thread_local late_user of_thread;
    of_thread.start();
  }).join();
}

void until_exit_waits() { quiesce::testing::until_waiting(quiesce::default_runtime(), "exit"); }

void pending_at_exit() {
  sycl::queue().submit([](sycl::handler& h) {
    h.host_task([] {
      until_exit_waits();
      say(1);
    });
  });
}

void kernels_pending_at_exit() {
  sycl::queue queue{sycl::property::queue::in_order()};
  queue.submit([](sycl::handler& h) { h.host_task([] { until_exit_waits(); }); });
  queue.single_task([] { sycl::ext::oneapi::experimental::printf("kernel %d\n", 1); });
  queue.submit([](sycl::handler& h) {
    h.single_task([out = sycl::stream(16, 16, h)] { out << "kernel " << 2 << sycl::endl; });
  });
}

void no_handler() {
  sycl::queue queue;
  fail_in(queue);
  queue.wait_and_throw();
}

void unread_errors() {
  sycl::queue dropped;
  fail_in(dropped).wait();
  sycl::queue rethrowing(
      [](const sycl::exception_list& all) { std::rethrow_exception(*all.begin()); });
  fail_in(rethrowing).wait();
  static auto* const leaked = new sycl::queue;
  fail_in(*leaked);
  sycl::buffer<int> gate = zero();
  const sycl::host_accessor closed(gate);
  sycl::queue early;
  fail_in(early, add_one(early, gate));
}

/// The other thread drops its copy, and the first, once a line arrives on standard input.
void accessor_elsewhere() {
  sycl::queue queue;
  sycl::buffer<int> value = zero();
  std::optional held(value.get_host_access());
  std::thread other([&held, copy = *held]() mutable {
    std::getchar();
    held.reset();
    copy = {};
  });
  add_one(queue, value).wait();
  other.join();
  say(value.get_host_access()[0]);
}

void deadlock_in_destructor() {
  sycl::queue queue{sycl::property::queue::in_order()};
  sycl::buffer<int> first = zero();
  const sycl::host_accessor held(first);
  int host = 0;
  sycl::buffer<int> second(&host, 1);
  add_one(queue, first);
  add_one(queue, second);
}

void forked() {
  std::optional<sycl::queue> queue(std::in_place);
  std::optional value(zero());
  add_one(*queue, *value).wait();
  if (const pid_t child = fork(); child != 0) {
    int status = 1;
    waitpid(child, &status, 0);
    return say(status);
  }
  try {
    add_one(*queue, *value);
  } catch (const sycl::exception& error) {
    std::puts(error.what());
  }
  queue.emplace();
  value.emplace(zero());
  add_one(*queue, *value);
  say(value->get_host_access()[0]);
}

template <bool Ordered> void two_steps() {
  sycl::queue queue;
  int* const value = sycl::malloc_shared<int>(1, queue);
  *value = 0;
  const sycl::event first = queue.single_task([=] { *value = 1; });
  queue.single_task(Ordered ? first : sycl::event(), [=] { *value *= 2; });
  queue.wait();
  if (*value != 2) std::exit(1);
}

struct functor_kernel {
  void operator()(sycl::id<1> /*at*/) const {}
};

void named_kernels() {
  sycl::queue queue;
  sycl::buffer<int> value = zero();
  add_one(queue, value);
  queue.parallel_for(4, functor_kernel());
  queue.submit([](sycl::handler& h) { h.parallel_for(4, [](auto) {}); });
  queue.wait();
}

void plug_in() {
  const char* const file = std::getenv("PLUG_IN");
  for (int round = 0; round < 2; ++round) {
    void* const loaded = dlopen(file, RTLD_LAZY);
    if (!loaded) throw std::runtime_error(dlerror());
    dlclose(loaded);
    std::puts(dlopen(file, RTLD_LAZY | RTLD_NOLOAD) ? "kept" : "unloaded");
  }
}

void cpu_alone() {
  sycl::queue queue(sycl::cpu_selector_v);
  sycl::buffer<int> value = zero();
  add_one(queue, value);
  int copy = 0;
  queue.copy(sycl::accessor(value), &copy).wait();
  say(copy);
  // The runtime may load the driver, to see whether there is one. That starts nothing.
  constexpr int not_initialized = 3;
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  const auto count_gpus =
      reinterpret_cast<int (*)(int*)>(driver ? dlsym(driver, "cuDeviceGetCount") : nullptr);
  int gpus = 0;
  say(count_gpus && count_gpus(&gpus) != not_initialized ? 1 : 0);
}

/// Prints the most buffers, and then the most blocks of USM, that waited for a slow consumer.
void temporaries() {
  constexpr std::size_t size = std::size_t{4} << 20;
  sycl::queue queue(sycl::cpu_selector_v);
  sycl::buffer<int> total = zero();
  for (const bool with_usm : {false, true}) {
    std::atomic<int> consumed{0};
    int most = 0;
    for (int step = 0; step < 60; ++step) {
      sycl::buffer<char> buffer(with_usm ? 1 : size);
      char* const block = sycl::malloc_shared<char>(with_usm ? size : 1, queue);
      queue.submit([&](sycl::handler& h) {
        h.host_task(
            [&consumed, block, in = sycl::accessor(buffer, h), sum = sycl::accessor(total, h)] {
              quiesce::testing::take_time(std::chrono::milliseconds(2));
              sum[0] += in[0] = block[0] = 1;
              ++consumed;
            });
      });
      sycl::free(block, queue);
      most = std::max(most, step - consumed);
    }
    queue.wait();
    say(most);
  }
}

void devices() {
  try {
    say(static_cast<int>(sycl::device::get_devices().size()));
    say(sycl::queue().get_device().is_cpu() ? 1 : 0);
  } catch (const sycl::exception& error) {
    std::puts(error.what());
  }
}

} // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> scenarios{
      {"kernel-and-host-task", kernel_and_host_task},
      {"globals", globals},
      {"temporaries", temporaries},
      {"pending-at-exit", pending_at_exit},
      {"kernels-pending-at-exit", kernels_pending_at_exit},
      {"no-handler", no_handler},
      {"unread-errors", unread_errors},
      {"accessor-elsewhere", accessor_elsewhere},
      {"deadlock-in-destructor", deadlock_in_destructor},
      {"forked", forked},
      {"ordered", two_steps<true>},
      {"unordered", two_steps<false>},
      {"named-kernels", named_kernels},
      {"plug-in", plug_in},
      {"failing", [] { std::exit(3); }},
      {"cpu-alone", cpu_alone},
      {"devices", devices}};
  if (argc != 2) return 2;
  scenarios.at(argv[1])();
}
